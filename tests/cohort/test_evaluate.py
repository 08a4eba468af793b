import json
import re
import shlex
from pathlib import Path

import pytest
from sklearn.metrics import brier_score_loss, confusion_matrix, roc_auc_score

from clinexplore import load_ensemble
from clinexplore.cli import main
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.tables.labels import los_class
from clinexplore.views.models.cards import ensemble_card
from tests.cohorts import labelled_rows, write_table

ROWS = labelled_rows()
DIED = [row["died"] == "yes" for row in ROWS]
PAGE = Path(__file__).parents[2] / "docs" / "guide.md"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "notes.csv", ROWS)


def evaluate(ensemble, *options):
    return main(["evaluate", "notes.csv", "--ensemble", str(ensemble), *map(str, options)])


def one_by_one(ensemble, task):
    models = load_ensemble(ensemble)
    return [models.predict(row["text"]).to_dict()["tasks"][task]["probabilities"] for row in ROWS]


def test_missing_notes_and_a_repeated_header_are_not_judged_and_doubts_are_voiced(run, capsys):
    rows = [{"text": row["text"], "left alive": 1 - died} for row, died in zip(ROWS, DIED, strict=True)]
    write_table(Path("notes.csv"), [*rows, *({"text": t, "left alive": 0} for t in ("NA", "#NAME?", "text")), rows[0]])
    assert evaluate(run, "--json", "--died-column", "left alive") == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["rows"], result["scored"]) == (154, 151)
    assert result["tasks"]["mortality"]["counts"][1] == sum(DIED) + DIED[0]
    assert re.search("1 = survived.* repeated in", " ".join(result["remarks"]))


def test_the_figures_are_scikit_learns_on_single_predictions(run, capsys):
    assert evaluate(run, "--json", "--slice", "WARD") == 0
    result = json.loads(capsys.readouterr().out)
    risks, death = [died for _, died in one_by_one(run, "mortality")], result["tasks"]["mortality"]
    assert (result["rows"], result["scored"], death["patients"]) == (150, 150, 140)
    assert death["ensembles"][0]["auroc"]["value"] == pytest.approx(roc_auc_score(DIED, risks), abs=1e-3)
    assert death["ensembles"][0]["brier"]["value"] == pytest.approx(brier_score_loss(DIED, risks), abs=1e-3)

    stays = zip(ROWS, one_by_one(run, "length_of_stay"), DIED, strict=True)
    pairs = [(los_class(row["stay_days"]), own.index(max(own))) for row, own, died in stays if not died]
    assert result["tasks"]["length_of_stay"]["confusion"] == confusion_matrix(*zip(*pairs, strict=True)).tolist()
    by_ward, by_length = result["slices"]
    east = by_ward["tasks"]["mortality"][0]
    assert east["auroc"]["value"] == pytest.approx(roc_auc_score(DIED[::2], risks[::2]), abs=1e-3)
    assert sum(band["notes"] for band in by_length["tasks"]["mortality"]) == 150


def test_ensembles_are_compared_on_the_same_resamples(run, classifier, capsys):
    assert evaluate(run, "--ensemble", classifier, "--ensemble", run, "--json") == 0
    result = json.loads(capsys.readouterr().out)
    first, other, again = result["tasks"]["mortality"]["ensembles"]
    assert other["difference"]["value"] == pytest.approx(other["auroc"]["value"] - first["auroc"]["value"], abs=2e-3)
    assert again["difference"] == {"value": 0, "low": 0, "high": 0}
    assert "first does not predict length of stay." in result["remarks"]


def test_a_recalibrated_file_opens_and_its_card_names_the_new_base_rate(run):
    assert evaluate(run, "--recalibrate", "ours.toml") == 0
    risks, rate = [died for _, died in one_by_one("ours.toml", "mortality")], sum(DIED) / len(DIED)
    assert sum(risks) / len(risks) == pytest.approx(rate, abs=0.02)
    card = ensemble_card(read_card(find_ensemble("ours.toml")))
    assert f"{rate:.0%}" in card and "150 notes of a local cohort" in card


def test_nothing_that_it_prints_or_writes_holds_an_id_or_a_note(run, capsys):
    assert evaluate(run, "--report", "report.html", "--recalibrate", "ours.toml", "--slice", "age") == 0
    for text in (
        "".join(capsys.readouterr()),
        *(Path(name).read_text("utf-8") for name in ("report.html", "ours.toml")),
    ):
        assert text and not re.search("mrn-|person-", text) and ROWS[0]["text"][:30] not in text


def test_too_few_outcomes_give_no_figure_and_no_recalibration(run, capsys):
    write_table(Path("notes.csv"), ROWS[:8])
    assert evaluate(run, "--json", "--recalibrate", "ours.toml") == 2
    printed, said = capsys.readouterr()
    death = json.loads(printed)["tasks"]["mortality"]
    assert death["ensembles"] == [] and "it takes 5" in death["not_judged"]
    assert "Too few to recalibrate" in said and not Path("ours.toml").exists()


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({}, [], "no outcome that can be read"),
        ({"label": 1}, [], "--died-column"),
        ({"died": 1}, ["--died-value", "2"], "has the outcome '2'"),
        ({"died": 1}, ["--died-value", "1", "--survived-value", "1.0"], "named by both"),
        ({"died": 1}, ["--sheet", "Data"], "not a workbook"),
        ({"died": 1}, ["--header-row", "7"], "cannot be the header"),
        ({"died": 1}, ["--header-row", "-1"], "a whole number"),
        ({"los": 2}, [], "--stay-unit"),
        ({"died": 1}, ["--slice", "ward"], "no column named 'ward'"),
        ({"died": 1, "note_id": 1, "hadm_id": 7}, ["--slice", "hadm_id"], "cannot be sliced by"),
        ({"died": 1, "mrn": 7}, ["--slice", "mrn"], "cannot be sliced by"),
        ({"died": 1}, ["--threshold", "20"], "from 0.01 to 0.99"),
        ({"died": 1}, ["--report", "notes.csv"], "named twice"),
        ({"died": 1}, ["--report", "nowhere/report.html"], "Cannot write"),
    ],
)
def test_bad_input_is_refused_before_any_model_loads(run, capsys, monkeypatch, columns, options, cause):
    monkeypatch.delattr(Ensemble, "__init__")
    write_table(Path("notes.csv"), [{"text": "mild cough"} | columns])
    assert evaluate(run, *options) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line


def test_the_documented_commands(run):
    commands = re.findall(r"^clinexplore (.+)$", PAGE.read_text(encoding="utf-8"), re.M)
    assert len(commands) >= 3
    for command in map(shlex.split, commands):
        assert main(command if "--ensemble" in command else [*command, "--ensemble", str(run)]) == 0
    assert all(Path(name).stat().st_size for name in ("scores.csv", "report.html", "ours.toml"))
