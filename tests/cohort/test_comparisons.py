import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from clinexplore import load_ensemble
from clinexplore.cli import main
from clinexplore.cohort.comparators import Comparator, compare
from clinexplore.cohort.evaluation_set import EvaluationSet
from clinexplore.cohort.pooling import pool_otherwise
from clinexplore.cohort.recalibration import folds
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.outcomes.tasks import define_task
from clinexplore.views.cohort.comparisons import comparison_lines
from tests import tiny
from tests.cohorts import labelled_rows, predicted, write_table

ROWS = labelled_rows()
DIED = np.array([row["died"] == "yes" for row in ROWS])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evaluate(run, rows, *options):
    return main(["evaluate", str(write_table(Path("notes.csv"), rows)), "--ensemble", str(run), *options])


def drawn(count=600):
    """An outcome that two independent signals raise."""
    random = np.random.default_rng(0)
    first, second = random.normal(size=(2, count))
    labels = (random.random(count) < expit(first + second - 1)).astype(int)
    return EvaluationSet(define_task("mortality"), np.arange(count), labels, np.arange(count) // 2), first, second


def compared(judged, log_odds, values):
    scores = np.column_stack([expit(-log_odds), expit(log_odds)])
    return compare(judged, predicted(scores), Comparator("SOFA", list(values)))


def test_the_gain_is_scikit_learns_on_the_same_folds():
    judged, text, score = drawn()
    result, fold, areas = compared(judged, text, score), folds(judged), []
    for inputs in (score[:, None], np.column_stack([score, text])):
        inputs, risks = StandardScaler().fit_transform(inputs), np.empty(len(fold))
        for own in (fold == number for number in set(fold)):
            risks[own] = LogisticRegression().fit(inputs[~own], judged.labels[~own]).predict_proba(inputs[own])[:, 1]
        areas.append(np.mean([roc_auc_score(judged.labels[fold == k], risks[fold == k]) for k in set(fold)]))
    assert result.added.gain.value == pytest.approx(areas[1] - areas[0], abs=1e-3)
    assert "raises the AUROC" in next(comparison_lines(result))
    benefit = np.mean((risks >= 0.5) * (2 * judged.labels - 1))
    assert result.added.net_benefits["both"][49] == pytest.approx(benefit, abs=4e-3)


def test_text_that_only_repeats_the_score_adds_nothing_whichever_way_the_score_runs():
    judged, text, _ = drawn()
    result = compared(judged, text, 15 - 3 * text)
    assert result.reversed and result.difference.model_dump() == {"value": 0, "low": 0, "high": 0}
    assert "no clear change" in next(comparison_lines(result))


@pytest.mark.parametrize(
    ("count", "verdict"), [(0, "Too few to judge SOFA: no note has it"), (40, "Too few to fit a combination")]
)
def test_too_few_values_give_a_reason_and_no_gain(count, verdict):
    judged, text, score = drawn()
    result = compared(judged, text, [*score[:count], *["without a value"] * (600 - count)])
    assert result.added is None and next(comparison_lines(result)).startswith(verdict)


def test_a_constant_comparator_is_chance():
    judged, text, _ = drawn()
    assert compared(judged, text, np.full(600, 3.0)).auroc.value == 0.5


def test_a_column_is_compared_on_the_rows_that_have_it(run, capsys):
    cells = ["", "NA", "Quimby", *(f"{row['age']},5" for row in ROWS[3:])]
    rows = [row | {"<b>APACHE</b>": cell} for row, cell in zip(ROWS, cells, strict=True)]
    assert evaluate(run, rows, "--comparator", "<b>apache</b>", "--json", "--report", "report.html") == 0
    comparisons = json.loads(capsys.readouterr().out)["comparisons"]
    (result,), ensemble = comparisons["mortality"], load_ensemble(run)
    assert list(comparisons) == ["mortality"]
    assert (result["notes"], result["left_out"]) == (147, {"without a value": 2, "whose value is not a number": 1})
    risks = [ensemble.predict(row["text"]).tasks["mortality"].probabilities[1] for row in ROWS[3:]]
    by_age, by_text = (roc_auc_score(DIED[3:], own) for own in ([row["age"] for row in ROWS[3:]], risks))
    assert result["difference"]["value"] == pytest.approx(by_text - max(by_age, 1 - by_age), abs=1e-3)
    report = Path("report.html").read_text(encoding="utf-8")
    assert "Left out: 2 without a value" in report and "Decision curves" in report and "highest chunk" in report
    assert "<b>APACHE" not in report and "Quimby" not in report


def test_bedside_scores_are_read_from_the_sections_that_the_models_read(run, capsys):
    vitals = ["HR 70, BP 130/80, RR 14.", "HR 135, BP 80/50, RR 30."]
    texts = [f"Exam: {vitals[int(died)]}\nHospital course: {vitals[1]}" for died in DIED]
    texts[:2] = ["HPI: cough", f"HPI: 4-year-old boy. {vitals[1]}"]
    assert evaluate(run, [row | {"text": text} for row, text in zip(ROWS, texts, strict=True)], "--bedside-scores") == 0
    printed = capsys.readouterr().out
    assert "Left out: 1 with too few vital signs, 1 of children. In 148, a missing input counts as normal." in printed
    rows = [line.split(" from the notes ") for line in printed.splitlines() if "from the notes  " in line]
    assert {name.strip(): area.split()[0] for name, area in rows} == dict.fromkeys(
        ["NEWS2", "qSOFA", "shock index"], "1.000"
    )


@pytest.mark.parametrize(
    ("column", "cause"),
    [("sofa", "no column named"), ("ward", "must hold numbers"), ("stay_days", "other than"), ("", "other than")],
)
def test_a_bad_comparator_is_refused_before_any_model_loads(column, cause, capsys):
    assert evaluate("owner/absent", ROWS, "--comparator", column) == 2
    assert cause in capsys.readouterr().err


def test_a_comparator_without_a_binary_outcome_gets_a_remark(run, capsys):
    assert evaluate(run, ROWS, "--comparator", "age", "--died-column", "") == 0
    assert "No comparator was judged" in capsys.readouterr().out


@pytest.mark.parametrize("average", ["logits", "probabilities"])
@pytest.mark.parametrize(("way", "setting"), [("mean", "equal"), ("new_tokens", "new_tokens")])
def test_a_way_of_pooling_gives_what_an_ensemble_set_up_so_would(distilled, way, setting, average):
    file, text = find_ensemble(distilled).model_copy(update={"average": average}), tiny.filler(130) + " Lactate 9."
    members = [member.model_copy(update={"weight": 1}) if way == "mean" else member for member in file.members]
    files = file, file.model_copy(update={"chunk_weights": setting, "members": members})
    own, other = (Ensemble(one).predict_texts([text], ["mortality"])[0]["mortality"] for one in files)
    assert pool_otherwise(own)[way] == pytest.approx(other.raw_probabilities, abs=1e-9)
    assert other.raw_probabilities != pytest.approx(own.raw_probabilities, abs=1e-6)


def test_pooling_is_judged_only_where_it_matters(run, capsys):
    assert evaluate(run, ROWS, "--json") == 0
    pooling, ensemble = json.loads(capsys.readouterr().out)["pooling"], load_ensemble(run)
    results = [ensemble.predict(row["text"]).tasks["mortality"] for row in ROWS]
    highest = [sum(logit(max(c.probabilities[1] for c in m.chunks)) for m in own.members) for own in results]
    ways = pooling["mortality"]["ways"]
    assert ways["maximum"]["auroc"]["value"] == pytest.approx(roc_auc_score(DIED, highest), abs=1e-3)
    assert ways["new_tokens"]["difference"]["value"] == 0 and "maximum" not in pooling["length_of_stay"]["ways"]
    assert pooling["mortality"]["long_notes"] == sum(own.has_several_chunks for own in results) > 0
    assert evaluate(run, [row | {"text": " ".join(row["text"].split()[-3:])} for row in ROWS], "--json") == 0
    assert json.loads(capsys.readouterr().out)["pooling"] == {}


def test_fitting_costs_a_coarse_score_nothing_so_noise_cannot_seem_to_add_to_it():
    judged, _, score = drawn()
    result = compared(judged, np.random.default_rng(1).normal(size=600), (score > np.median(score)).astype(float))
    assert result.added.gain.low < 0 < result.added.gain.high
    assert result.added.aurocs["comparator"].value == pytest.approx(result.auroc.value, abs=2e-3)
