import csv
import json
import shlex
import shutil
import threading
from pathlib import Path

import pytest

from clinexplore import load_ensemble
from clinexplore.cli import main
from clinexplore.cohort import scoring
from clinexplore.limits import Limits
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.tables.columns import find_columns
from clinexplore.tables.reading import open_table
from tests import tiny
from tests.samples import SAMPLES

EXAMPLE = "clinexplore score notes.csv --output scores.csv"
NOTES = [f'HPI: Quimby, "{tiny.filler(5 + 7 * i, i)}"\nHe is DNR.\nHospital Course: septic shock' for i in range(9)]
OUTPUT = Path("scores.csv")


def write_notes(notes, header=("id", "text")):
    with open("notes.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *([f"00{i}", note] for i, note in enumerate(notes))])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scoring, "_MOST_ROWS", 3)
    write_notes([*NOTES[:2], "", *NOTES[2:]])


def score(ensemble, *options):
    return main([*shlex.split(EXAMPLE)[1:], "--ensemble", str(ensemble), *options])


def scores():
    with open(OUTPUT, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def files():
    return sorted(path.name for path in Path().iterdir())


def watch(monkeypatch, before):
    predict = Ensemble.predicting_notes
    monkeypatch.setattr(Ensemble, "predicting_notes", lambda self, notes: (before(notes), predict(self, notes))[1])


def stop_after_two_steps(ensemble, *options):
    steps = []

    def interrupt(notes):
        steps.append(notes)
        if len(steps) > 2:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        watch(patch, interrupt)
        assert score(ensemble, *options) == 130


@pytest.mark.parametrize("sections", ["admission", "all"])
def test_each_row_is_what_predict_gives(run, sections, capsys):
    write_notes(NOTES)
    assert score(run, "--sections", sections) == 0
    ensemble = load_ensemble(run)
    for i, (row, note) in enumerate(zip(scores(), NOTES, strict=True)):
        prediction = ensemble.predict(note, sections)
        expected = [prediction.tasks["mortality"].probabilities[1], *prediction.tasks["length_of_stay"].probabilities]
        assert [float(cell) for cell in list(row.values())[2:7]] == pytest.approx(expected, abs=1e-5)
        assert (row["id"], row["status"], row["calibrated"]) == (f"00{i}", "ok", "mortality length_of_stay")
        assert set(row["warnings"].split()) == {warning.code for warning in prediction.warnings} >= {"care_limited"}
    printed = capsys.readouterr()
    assert printed.out == "" and "9/9" in printed.err
    assert "Quimby" not in printed.err + OUTPUT.read_text()
    assert files() == ["notes.csv", "scores.csv"]


def test_bad_rows_have_their_reason_and_a_missing_task_is_empty(classifier, capsys):
    texts = ["", "a " * 100_001, "Hospital Course: well", ["a"], "cough"]
    Path("t.jsonl").write_text("\n".join(["{", "", *(json.dumps({"Body": text, "ward": 4}) for text in texts)]))
    options = ["--ensemble", str(classifier), "--text-column", "body"]
    assert main(["score", "t.jsonl", "--output", "scores.csv", *options]) == 0
    causes = ["not a JSON object", "empty", "limit is 200,000", "after admission", "a list", "ok"]
    for number, (row, cause) in enumerate(zip(scores(), causes, strict=True), 1):
        assert cause in row["status"]
        assert (row["id"], bool(row["p_died"]), row["p_stay_0"]) == (str(number), cause == "ok", "")
    assert "Not scored: 5" in capsys.readouterr().err


def test_a_note_that_slips_into_the_place_of_an_id_is_withheld(classifier):
    Path("notes.csv").write_text("id,text\nA1,fever, cough\nMrs Quimby is 70\nA2,well\n")
    assert score(classifier) == 0
    assert [(row["id"], row["status"] == "ok") for row in scores()] == [("A1", False), ("", False), ("A2", True)]


@pytest.mark.parametrize("options", [[], ["--include-text"]])
def test_a_run_carries_on_wherever_it_was_cut(classifier, options, monkeypatch, capsys):
    assert score(classifier, *options) == 0
    whole = OUTPUT.read_bytes()
    assert [row.get("text") for row in scores()[:2]] == (NOTES[:2] if options else [None, None])
    stop_after_two_steps(classifier, *options)
    assert len(scores()) == 6 and "Stopped after 6 of 10" in capsys.readouterr().err
    kept, mark = OUTPUT.read_bytes(), Path("scores.csv.unfinished").read_bytes()
    assert b"Quimby" not in mark
    read = []
    watch(monkeypatch, read.extend)
    inside_a_note = kept.rindex(b"\n", 0, -1) + 1
    for size, notes in ((0, 9), (20, 9), (len(kept) - 1, 7), (inside_a_note, 7), (len(kept), 4), (len(kept) + 9, 4)):
        OUTPUT.write_bytes(whole[:size])
        Path("scores.csv.unfinished").write_bytes(mark)
        read.clear()
        assert score(classifier, *options) == 0
        assert (OUTPUT.read_bytes(), len(read), files()) == (whole, notes, ["notes.csv", "scores.csv"])
        assert "Not scored: 1" in capsys.readouterr().err


@pytest.mark.parametrize("change", ["table", "ensemble", "--sections", "--include-text", "changed after"])
def test_another_run_is_never_carried_on(classifier, change, capsys):
    model = shutil.copytree(classifier, Path("model").absolute())
    stop_after_two_steps(model)
    if change == "table":
        write_notes([*NOTES[:2], "", *NOTES[2:-1], "another"])
    if change == "ensemble":
        tiny.bert(model, seed=1)
    if change == "changed after":
        OUTPUT.write_bytes(OUTPUT.read_bytes().replace(b"\n001,", b"\n1,"))
    kept = OUTPUT.read_bytes()
    options = {"--sections": [change, "all"], "--include-text": [change]}.get(change, [])
    assert score(model, *options) == 2
    assert change in capsys.readouterr().err.splitlines()[-1]
    assert OUTPUT.read_bytes() == kept
    OUTPUT.unlink()
    assert score(model, *options) == 0
    assert len(scores()) == 10


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("none.csv --output scores.csv", "No such file"),
        ("header.csv --output scores.csv", "no rows"),
        ("notes.csv --output ./notes.csv", "overwrite the input"),
        ("notes.csv --output link.csv", "overwrite the input"),
        (". --output a.txt", "among the notes"),
        ("notes.csv --output none/scores.csv", "no folder"),
        ("notes.csv --output .", "ordinary file"),
        ("notes.csv --output scores.xlsx", "ends in .csv"),
        ("notes.csv --output scores.csv --id-column case", "no column named 'case'"),
        ("notes.csv --output scores.csv --ensemble none", "Cannot find 'none'"),
    ],
)
def test_bad_input_is_refused_before_a_model_loads_or_a_file_changes(arguments, cause, monkeypatch, capsys):
    monkeypatch.delattr(Ensemble, "__init__")
    Path("header.csv").write_text("id,text\n")
    Path("link.csv").hardlink_to("notes.csv")
    OUTPUT.write_text("earlier results")
    before = {name: Path(name).read_bytes() for name in files()}
    assert main(["score", *arguments.split()]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert {name: Path(name).read_bytes() for name in files()} == before


def test_the_models_are_held_only_within_a_step_and_rows_are_read_as_they_are_needed(run, monkeypatch):
    ensemble, table, lock, held = load_ensemble(run), open_table(Path("notes.csv")), threading.Lock(), []
    watch(monkeypatch, lambda notes: held.append(("cutting", lock.locked())))
    run_chunks = TransformerMember.predict
    monkeypatch.setattr(
        TransformerMember, "predict", lambda *a: held.append(("running", lock.locked())) or run_chunks(*a)
    )
    rows, limits = scoring.note_rows(table, find_columns(table)), Limits(characters=len(NOTES[0]))
    steps = scoring.score_rows(ensemble, rows, lock=lock, limits=limits)
    first, long, empty = next(filter(None, steps))
    assert (set(held), lock.locked(), len(list(rows))) == ({("cutting", False), ("running", True)}, False, 7)
    assert "the limit is" in long.status and not empty.ok and not empty.tasks
    kept, whole = first.tasks["mortality"], ensemble.predict(NOTES[0]).tasks["mortality"]
    assert first.characters == len(NOTES[0])
    assert kept.raw_probabilities == pytest.approx(whole.raw_probabilities)
    assert kept.first_window == pytest.approx(whole.first_window)
    assert kept.members == {member.name: pytest.approx(member.probabilities) for member in whole.members}


def test_cells_of_markup_are_scored_as_their_text(run, capsys):
    shutil.copy(SAMPLES / "markup-in-cells.synthetic.csv", "notes.csv")
    assert score(run, "--include-text") == 0
    plain, rtf, html, base64 = scores()
    assert {row["status"] for row in (plain, rtf, html, base64)} == {"ok"}
    assert float(base64["p_died"]) == pytest.approx(float(plain["p_died"]), abs=1e-4)
    assert rtf["text"].split() == html["text"].split() == plain["text"].replace(":", "").split()
    assert "RTF, 1; HTML, 1; base64, 1" in capsys.readouterr().err
