import tomllib

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from clinexplore.assets import asset
from clinexplore.cohort.evaluation_set import EvaluationSet
from clinexplore.cohort.recalibration import (
    FOLDS,
    Recalibration,
    folds,
    own_folders,
    recalibrate_task,
    recalibrated_file,
)
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.outcomes.tasks import define_task
from clinexplore.views.models.cards import ensemble_card
from tests.cohorts import drawn, predicted


def set_of(labels, patients=None):
    rows = np.arange(len(labels))
    return EvaluationSet(define_task("mortality"), rows, labels, rows if patients is None else patients)


@pytest.fixture(scope="module")
def recalibration():
    died, scores = drawn(400, [0, -2])
    return Recalibration({"mortality": recalibrate_task(set_of(died), predicted(scores), "400 notes")}, {})


def test_the_fit_agrees_with_scikit_learn_and_mends_the_calibration(recalibration):
    (died, scores), fit = drawn(400, [0, -2]), recalibration.fits["mortality"]
    line = LogisticRegression(C=np.inf, tol=1e-8).fit(np.diff(np.log(scores)), died)
    ours = [fit.calibration.scale, fit.calibration.offsets[1]]
    assert ours == pytest.approx([line.coef_[0, 0], line.intercept_[0]], abs=0.01)
    assert fit.before.curve.intercept.high < fit.after.curve.intercept.low < 0 < fit.after.curve.intercept.high
    assert fit.brier_change.high < 0


def test_after_is_measured_on_patients_whom_the_fit_did_not_see():
    died, scores = drawn(200, [0, -1])
    judged = set_of(died, np.arange(200) // 2)
    fold, logits, held_out = folds(judged), np.diff(np.log(scores)), np.empty(200)
    assert (fold[::2] == fold[1::2]).all()
    assert np.ptp(np.bincount(fold[::2], died.reshape(-1, 2).max(1))) <= 1
    for own in (fold == number for number in range(FOLDS)):
        held_out[own] = LogisticRegression(C=np.inf).fit(logits[~own], died[~own]).predict_proba(logits[own])[:, 1]
    after = recalibrate_task(judged, predicted(scores), "").after
    assert after.brier.value == pytest.approx(((held_out - died) ** 2).mean(), abs=2e-4)


def test_scores_that_rank_the_wrong_way_are_not_turned_round():
    died, scores = drawn(200, [0, -1])
    assert recalibrate_task(set_of(died), predicted(scores[:, ::-1]), "").uninformative


@pytest.mark.parametrize("name", ["open", "clinical"])
def test_a_shipped_ensembles_file_holds_no_path_and_its_card_names_the_base_rate(name, recalibration, tmp_path):
    shipped = find_ensemble(name)
    text = recalibrated_file(shipped, recalibration, with_paths=True)
    assert str(asset()) not in text
    (tmp_path / "anywhere.toml").write_text(text, encoding="utf-8")
    file = find_ensemble(tmp_path / "anywhere.toml")
    assert [(m.title, m.model, m.tasks) for m in file.members] == [(m.title, m.model, m.tasks) for m in shipped.members]
    assert file.tasks["mortality"].calibration == recalibration.fits["mortality"].calibration
    assert file.tasks["length_of_stay"] == shipped.tasks["length_of_stay"]
    card = ensemble_card(read_card(file))
    assert f"Calibrated on 400 notes; base rate {drawn(400, [0, -2])[0].mean():.0%}" in card
    assert "recalibrated to one cohort" in card and file.limits[1:] == shipped.limits
    assert own_folders(shipped) == []


def test_a_server_keeps_its_folders_to_itself(classifier, recalibration):
    file = find_ensemble(classifier)
    models = [
        tomllib.loads(recalibrated_file(file, recalibration, own))["members"][0]["model"] for own in (True, False)
    ]
    assert models == [str(classifier), "./first"]
    assert own_folders(file) == ["first"]
