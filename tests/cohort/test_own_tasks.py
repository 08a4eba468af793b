"""`score` and `evaluate`, for outcomes of the user's own."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from clinexplore import load_ensemble
from clinexplore.cli import main
from tests import tiny
from tests.cohorts import write_table

ROWS = tiny.transfers(120, seed=1)
UNITS = sorted(tiny.UNITS.values(), key=str.casefold)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "notes.csv", ROWS)


@pytest.fixture(scope="module")
def expected(own_run):
    ensemble = load_ensemble(own_run)
    results = [ensemble.predict(row["text"]).tasks for row in ROWS]
    return {task: np.array([own[task].probabilities for own in results]) for task in ensemble.tasks}


def evaluate(ensemble, *options):
    return main(["evaluate", "notes.csv", "--ensemble", str(ensemble), *map(str, options)])


def test_scores_gain_a_column_for_the_event_or_for_each_class(own_run, expected):
    assert main(["score", "notes.csv", "--ensemble", str(own_run), "--output", "scores.csv"]) == 0
    rows = list(csv.DictReader(Path("scores.csv").read_text(encoding="utf-8").splitlines()))
    columns = [*(f"p_{tiny.UNIT}_{unit}" for unit in UNITS), "p_label_yes"]
    assert list(rows[0])[-4:] == columns and rows[0]["p_died"] == ""
    found = np.array([[float(row[column]) for column in columns] for row in rows])
    assert found == pytest.approx(np.column_stack([expected[tiny.UNIT], expected["label"][:, 1]]), abs=1e-4)


def test_each_is_judged_from_the_column_of_its_name(own_run, run, expected, capsys):
    assert evaluate(own_run, "--json", "--ensemble", run) == 0
    result = json.loads(capsys.readouterr().out)
    unit, label = result["tasks"].values()
    areas = [
        roc_auc_score([UNITS.index(row[tiny.UNIT]) for row in ROWS], expected[tiny.UNIT], multi_class="ovr"),
        roc_auc_score([row["label"] == "yes" for row in ROWS], expected["label"][:, 1]),
    ]
    assert [own["ensembles"][0]["auroc"]["value"] for own in (unit, label)] == pytest.approx(areas, abs=1e-3)
    assert unit["labels"] == UNITS and len(unit["confusion"]) == 3 and "definition" not in unit
    assert label["ensembles"][0]["thresholds"] and "tiny does not predict label." in result["remarks"]


def test_a_bare_checkpoint_is_recalibrated_and_reported_in_its_own_words(own_run, capsys):
    assert evaluate(own_run / "frozen", "--recalibrate", "ours.toml", "--report", "report.html") == 0
    printed, report = capsys.readouterr().out, Path("report.html").read_text(encoding="utf-8")
    assert "who had “label = yes” are flagged" in printed and "who had “label = yes” are flagged" in report
    assert not any(word in printed for word in ("died", "death", "surviv", "stay"))
    assert "&lt;i&gt;ward" in report and "<i>ward" not in report and "unit <b>" not in report
    rates = load_ensemble("ours.toml").predict("burns").tasks[tiny.UNIT].calibration.base_rates
    assert rates == pytest.approx([np.mean([row[tiny.UNIT] == unit for row in ROWS]) for unit in UNITS], abs=1e-3)


def test_other_values_and_a_missing_column_are_reported(own_run, capsys):
    rows = [{"text": row["text"], "Label": int(row["label"] == "yes")} for row in ROWS]
    write_table(Path("notes.csv"), [*rows, {"text": "cough", "Label": "Quimby"}])
    assert evaluate(own_run, "--json") == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["tasks"]["label"]["left_out"] == {"without an outcome": 1}
    assert "none of no, yes" in printed.out and f"No column is named {tiny.UNIT}" in printed.out
    assert "Quimby" not in printed.out + printed.err

    write_table(Path("notes.csv"), [{"text": row["text"], "id": row["id"]} for row in ROWS])
    assert evaluate(own_run) == 2
    assert f"needs a column named {tiny.UNIT!r} or 'label'" in capsys.readouterr().err
