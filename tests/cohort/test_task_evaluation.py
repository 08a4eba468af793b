from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from clinexplore.cohort.evaluation_set import UNKNOWN, ObservedOutcomes, number_patients, select_rows
from clinexplore.cohort.slices import group_by_length, group_rows, slice_task
from clinexplore.cohort.task_evaluation import evaluate_task
from clinexplore.stats.calibration import calibration_curve
from clinexplore.stats.curves import operating_point
from tests.cohorts import drawn, predicted

MORTALITY, STAY = "mortality", "length_of_stay"


def near(value):
    return pytest.approx(value, abs=1e-4)


def judge(task, labels, *ensembles, patients=None, **others):
    observed = ObservedOutcomes({task: labels, **others}, np.arange(len(labels)) if patients is None else patients)
    return evaluate_task(*select_rows(task, observed, ensembles), ensembles)


def test_mortality_agrees_with_scikit_learn():
    died, scores = drawn(600, [0, -2])
    risks, own = scores[:, 1], judge(MORTALITY, died, predicted(scores)).ensembles[0]
    assert own.auroc.low < own.auroc.value == near(metrics.roc_auc_score(died, risks))
    assert own.auprc.value == near(metrics.average_precision_score(died, risks))
    assert own.brier.value == near(metrics.brier_score_loss(died, risks))
    assert metrics.auc(*zip(*own.roc, strict=True)) == pytest.approx(own.auroc.value, abs=1e-3)
    assert own.precision_recall[-1] == near((1, died.mean()))
    line = LogisticRegression(C=np.inf, tol=1e-8).fit(logit(risks)[:, None], died)
    assert own.calibration.slope.value == near(line.coef_[0, 0])
    assert expit(logit(risks) + own.calibration.intercept.value).mean() == near(died.mean())
    assert sum(group.notes * group.observed.value for group in own.calibration.bins) == pytest.approx(died.sum(), 1e-3)

    at, flagged = own.thresholds[39], risks >= 0.4
    cleared, alarms, missed, hits = metrics.confusion_matrix(died, flagged).ravel()
    assert (at.true_negatives, at.false_positives, at.false_negatives) == (cleared, alarms, missed)
    precision, recall, *_ = metrics.precision_recall_fscore_support(died, flagged)
    assert [at.specificity, at.sensitivity] == near(recall)
    assert [at.negative_predictive_value, at.positive_predictive_value] == near(precision)
    assert at.net_benefit == near((hits - alarms * 0.4 / 0.6) / 600)
    assert at.net_benefit_of_flagging_all == near(died.mean() - (1 - died.mean()) * 0.4 / 0.6)


def test_a_threshold_that_flags_nobody_has_no_predictive_value():
    assert operating_point(np.array([0, 1]), np.array([0.1, 0.2]), 0.9).positive_predictive_value is None


def test_stay_is_judged_on_survivors_and_every_other_row_is_accounted_for():
    stay, scores = drawn(300, [0, 0, 0, 0])
    died = np.zeros(300, dtype=int)
    scores[:7], died[5:20], died[20:23], stay[10:25] = np.nan, 1, UNKNOWN, UNKNOWN
    result = judge(STAY, stay, predicted(scores), mortality=died)
    assert result.left_out == {"not scored": 7, "died": 13, "not known to have survived": 3, "without an outcome": 2}
    assert result.notes == 275
    assert result.ensembles[0].auroc.value == near(metrics.roc_auc_score(stay[25:], scores[25:], multi_class="ovr"))
    assert result.confusion == metrics.confusion_matrix(stay[25:], scores[25:].argmax(1)).tolist()


def test_ensembles_members_and_first_windows_are_paired_on_the_same_rows():
    died, scores = drawn(400, [0, -1])
    noise = np.random.default_rng(1).normal(size=400)
    risks = expit(logit(scores[:, 1]) + 0.1 * noise)
    worse = np.stack([1 - risks, risks], axis=1)
    main = replace(predicted(scores), members={"a": scores, "b": worse}, first_window=worse)
    partial = worse.copy()
    partial[:10] = np.nan
    result = judge(MORTALITY, died, main, predicted(partial, "other"))
    first, second = result.ensembles
    assert (result.notes, first.auroc.value) == (390, near(metrics.roc_auc_score(died[10:], scores[10:, 1])))
    assert second.difference.value == pytest.approx(second.auroc.value - first.auroc.value, abs=2e-4)
    assert second.difference.high - second.difference.low < (first.auroc.high - first.auroc.low) / 2
    assert first.members["b"].difference == first.first_window.difference == second.difference
    assert (second.members, second.first_window) == ({}, None)


def test_repeated_notes_narrow_the_intervals_only_if_no_patient_is_named():
    died, scores = drawn(200, [0, -1])
    repeated = np.tile(died, 4), predicted(np.tile(scores, (4, 1)))
    once = judge(MORTALITY, died, predicted(scores)).ensembles[0]
    named = judge(MORTALITY, *repeated, patients=np.tile(np.arange(200), 4)).ensembles[0]
    unnamed = judge(MORTALITY, *repeated).ensembles[0]
    assert (named.auroc, named.calibration.slope) == (once.auroc, once.calibration.slope)
    assert unnamed.auroc.low > once.auroc.low
    assert unnamed.calibration.slope.low > once.calibration.slope.low
    assert len(set(number_patients(["7", " 7", "007", "", " "]))) == 4


def test_the_slopes_interval_covers_the_truth():
    slopes = []
    for seed in range(60):
        died, scores = drawn(400, [0, -1], seed)
        slopes.append(calibration_curve(died, scores[:, 1], np.arange(400)).slope)
    assert 52 <= sum(slope.low < 2 < slope.high for slope in slopes) < 60


@pytest.mark.parametrize(
    ("labels", "reason"),
    [([0] * 40, "no patient died"), ([1] * 40, "no patient survived"), ([1] * 4 + [0] * 36, "only 4 patients died")],
)
def test_too_few_outcomes_give_a_reason_in_place_of_a_number(labels, reason):
    result = judge(MORTALITY, np.array(labels), predicted(drawn(40, [0, 0])[1]))
    assert result.ensembles == []
    assert result.not_judged.startswith(reason)


@pytest.mark.parametrize("risks", [[0.3] * 20, [0.0] * 10 + [1.0] * 10])
def test_constant_or_perfect_scores_have_no_slope(risks):
    scores = np.stack([1 - np.array(risks), risks], axis=1)
    own = judge(MORTALITY, np.repeat([0, 1], 10), predicted(scores)).ensembles[0]
    assert own.calibration.slope is None
    assert np.isfinite(own.calibration.intercept.high)


def sizes(cells, patients=None):
    groups = group_rows(cells, np.arange(len(cells)) if patients is None else np.array(patients))
    assert sorted(row for rows in groups.values() for row in rows) == list(range(len(cells)))
    return {name: len(rows) for name, rows in groups.items()}


def test_numbers_are_banded_and_words_are_grouped():
    ages = [str(age) for age in range(20, 60)]
    bands = {"20 to 29": 10, "30 to 39": 10, "40 to 49": 10, "50 to 59": 10}
    assert sizes([*ages, *[">89"] * 5, ""]) == bands | {">89": 5, "(empty)": 1}
    assert list(sizes([f"{n / 8:.3f}".replace(".", ",") for n in range(16)]))[-1] == "1.5 to 1.875"
    assert list(sizes([f"{n * 100:,}" for n in range(16)]))[-1] == "1200 to 1500"
    assert sizes(["ICU", "icu ", "Icu"] * 2 + ["10"] * 5 + ["2"] * 5) == {"2": 5, "10": 5, "ICU": 6}
    assert list(group_by_length(["a"] * 6 + ["a b c"] * 2)) == ["1 word", "3 words"]


def test_a_value_that_could_identify_a_patient_is_not_named():
    cells = ["Ann Lee"] * 6 + ["long text " * 9] * 5 + [f"id-{n}" for n in range(30)]
    assert sizes(cells, [0] * 6 + list(range(1, 36))) == {"(rarer values)": 41}


def test_a_slice_is_judged_on_its_own_rows_or_says_that_it_is_too_small():
    died, scores = drawn(200, [0, -1])
    judged, _ = select_rows(MORTALITY, ObservedOutcomes({MORTALITY: died}, np.arange(200)), [predicted(scores)])
    large, small = slice_task(judged, predicted(scores), {"large": list(range(194)), "small": list(range(194, 200))})
    assert large.auroc.value == near(metrics.roc_auc_score(died[:194], scores[:194, 1]))
    assert (small.notes, small.auroc) == (6, None)
    assert "it takes 5" in small.not_judged
