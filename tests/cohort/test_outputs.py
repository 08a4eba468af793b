"""No command loses what a file held: an input, another table, or another run's rows."""

import shutil
from pathlib import Path

import pytest
from transformers import BertModel

from clinexplore import InputError
from clinexplore.cli import main
from clinexplore.cohort import scoring
from clinexplore.cohort.fitting.run import write_run
from clinexplore.outcomes.ensemble import Ensemble
from tests.cohorts import labelled_rows, write_table

STORED = Path(__file__).parents[1] / "data" / "format-1"
SCORE = ["score", "notes.csv", "--ensemble", "model", "--output", "scores.csv"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scoring, "_MOST_ROWS", 3)
    write_table(Path("notes.csv"), labelled_rows(9))
    write_table(Path("other.csv"), labelled_rows(4))
    shutil.copytree(STORED, "model")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def in_second_step(monkeypatch, act):
    usual, steps = Ensemble.predicting_notes, []

    def predicting_notes(ensemble, notes):
        steps.append(notes)
        if len(steps) == 2:
            act()
        return usual(ensemble, notes)

    monkeypatch.setattr(Ensemble, "predicting_notes", predicting_notes)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("score --output other.csv", "other than scores"),
        ("score --output model/ensemble.toml", "part of the ensemble"),
        ("score --output notes.csv --overwrite", "overwrite the input"),
        ("evaluate --recalibrate model/ensemble.toml", "part of the ensemble"),
        ("evaluate --recalibrate link.toml", "part of the ensemble"),
        ("evaluate --report model/tuned/heads.safetensors", "part of the ensemble"),
        ("evaluate --report other.csv", "holds a table"),
        ("evaluate --report notes.csv --overwrite", "overwrite the input"),
        ("evaluate --report new --recalibrate ./new", "named twice"),
    ],
)
def test_an_output_replaces_no_input_and_no_other_table(command, cause, capsys):
    Path("link.toml").hardlink_to("model/ensemble.toml")
    name, *options = command.split()
    before = contents()
    assert main([name, "notes.csv", "--ensemble", "model", *options]) == 2
    assert cause in capsys.readouterr().err
    assert contents() == before


def test_earlier_scores_are_replaced_and_another_table_only_on_request():
    assert main([*SCORE, "--include-text"]) == main(SCORE) == main([*SCORE[:-1], "other.csv", "--overwrite"]) == 0
    assert Path("other.csv").read_bytes() == Path("scores.csv").read_bytes()


def test_a_second_run_to_one_output_is_refused_under_any_name(monkeypatch, capsys):
    Path("link.csv").symlink_to("scores.csv")
    codes = []
    in_second_step(monkeypatch, lambda: codes.extend(map(main, (SCORE, [*SCORE[:-1], "link.csv", "--overwrite"]))))
    assert (main(SCORE), codes) == (0, [2, 2])
    assert capsys.readouterr().err.count("Another run is writing") == 2
    assert len(Path("scores.csv").read_bytes().splitlines()) == 10
    assert not list(Path().glob("scores.csv.*"))


@pytest.mark.parametrize("changed", ["model.safetensors", "tokenizer.json"])
def test_a_run_is_not_carried_on_once_a_base_has_changed(changed, monkeypatch, capsys):
    def interrupt():
        raise KeyboardInterrupt

    Path("model/ensemble.toml").write_text('[[members]]\nmodel = "tuned"')
    in_second_step(monkeypatch, interrupt)
    assert main(SCORE) == 130
    path = Path("model/base", changed)
    if changed == "tokenizer.json":
        path.write_text(path.read_text(encoding="utf-8").replace('"cough"', '"wheeze"'), encoding="utf-8")
    else:
        model = BertModel.from_pretrained("model/base")
        model.get_input_embeddings().weight.data *= 2
        model.save_pretrained("changed")
        shutil.copy(Path("changed", changed), path)
    assert main(SCORE) == 2
    assert "unfinished run with another ensemble" in capsys.readouterr().err


def test_training_leaves_a_run_that_finished_in_its_folder_meanwhile():
    before = contents()
    with pytest.raises(InputError, match="Another run has finished"):
        write_run(Path("model"), None, "")
    assert contents() == before
