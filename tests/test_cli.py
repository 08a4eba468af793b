import json
import subprocess
import sys

import pytest

from clinexplore import load_encoder, load_ensemble
from clinexplore.cli import main
from clinexplore.files import read_text
from tests.samples import CONTROL, SAMPLES

NOTE = "HPI: 70M with a cough, temp 39 °C.\r\nHe is DNR.\r\nHospital Course: well"


@pytest.fixture
def note(tmp_path):
    (tmp_path / "note.txt").write_bytes(NOTE.encode("utf-8-sig"))
    return str(tmp_path / "note.txt")


def test_json_is_what_the_python_call_gives(note, run, base, capsys):
    assert main(["predict", note, "--ensemble", str(run), "--sections", "all", "--explain", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == load_ensemble(run).predict(NOTE, "all", explain=True).to_dict()
    assert main(["similarity", note, "--encoder", str(base), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == load_encoder(base).compare(NOTE).to_dict()


def test_of_several_ensembles_the_last_is_used_and_named(note, run, capsys):
    assert main(["predict", note, "--ensemble", "clinical", "--ensemble", str(run), "--json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out) == load_ensemble(run).predict(NOTE).to_dict()
    assert err == f"clinexplore: This command takes one --ensemble, so only the last was used: {run}\n"


def test_a_document_gives_its_texts_result_with_the_text_and_says_its_format(run, base, capsys):
    path, text = str(SAMPLES / "libreoffice.synthetic.docx"), CONTROL.strip()
    for arguments, result in (
        (["predict", "--ensemble", str(run), "--explain"], load_ensemble(run).predict(text, explain=True)),
        (["similarity", "--encoder", str(base)], load_encoder(base).compare(text)),
    ):
        assert main([*arguments, path, "--json"]) == 0
        out, error = capsys.readouterr()
        assert "text" not in result.to_dict()
        assert json.loads(out) == result.to_dict() | {"text": text}
        assert "Read as Word." in error


def test_a_real_process_reads_standard_input_and_keeps_standard_error_quiet(run):
    command = [sys.executable, "-m", "clinexplore", "predict", "-", "--ensemble", run]
    done = subprocess.run(command, input=NOTE.encode(), capture_output=True, check=True)
    for words in (
        "not for patient care",
        '(care_limited): "DNR"',
        "Left out: Hospital Course",
        "base rate",
        ">14 days",
    ):
        assert words in done.stdout.decode()
    assert done.stderr == b""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [NOTE, "é", "K 6.1 ± 0.2, 50 µg\n=====\n[**1**] |||| ••••"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "note.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "note.txt") == text


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (b"", [], "empty"),
        (b"\x7fELF\x02\x01\x01\0\0\0\0\0" + bytes(range(256)), [], "binary"),
        (b"%PDF-1.4\n1 0 obj\n<<>>", [], "PDF"),
        (b"{\\rtf1\\ansi cough", [], "RTF"),
        (b"a" * 1_000_001, [], "limit"),
        (None, [], "No such file"),
        (b"Hospital Course: well", [], "after admission"),
        (b"cough", ["--sections", "some"], "invalid choice"),
        (b"cough", ["--ensemble", "opne"], "open, clinical"),
        (b"cough", ["--ensemble", "owner/absent"], "could not be downloaded"),
    ],
    ids=range(10),
)
def test_bad_input_exits_with_2_and_one_line(tmp_path, capsys, content, arguments, cause):
    if content is not None:
        (tmp_path / "note.txt").write_bytes(content)
    assert main(["predict", str(tmp_path / "note.txt"), *arguments]) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error


@pytest.mark.parametrize(
    "arguments", [[NOTE], NOTE.split(), [__file__, "--ensemble", NOTE], [__file__, "--ensemble", "~x9/" * 99]]
)
def test_a_note_given_in_place_of_a_name_is_not_echoed(arguments, capsys):
    assert main(["predict", *arguments]) == 2
    assert "cough" not in capsys.readouterr().err


def test_an_unforeseen_error_does_not_quote_the_note(note, run, capsys, monkeypatch):
    def fail(note):
        raise RuntimeError(note.text)

    monkeypatch.setattr("clinexplore.outcomes.ensemble.find_warnings", fail)
    assert main(["predict", note, "--ensemble", str(run)]) == 1
    error = capsys.readouterr().err
    assert "RuntimeError" in error
    assert "cough" not in error


@pytest.mark.parametrize("foreign", ["茨脆廉橙", "Нила", "🙂"])
def test_utf_8_is_not_taken_for_windows_1252(tmp_path, foreign):
    text = f"{NOTE}\n{foreign}\n{NOTE}"
    (tmp_path / "note.txt").write_bytes(text.encode())
    assert read_text(tmp_path / "note.txt") == text
