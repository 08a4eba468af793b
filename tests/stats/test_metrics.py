import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from clinexplore.stats.calibration import calibration_error, fit_calibration
from clinexplore.stats.metrics import (
    auprcs,
    auroc,
    aurocs,
    brier_score,
    brier_scores,
    resampled,
    resampled_auprcs,
    resampled_aurocs,
    resamples,
)

RANDOM = np.random.default_rng(0)
LOGITS = RANDOM.normal(size=(8000, 4))
LABELS = (2 * LOGITS + [0, 1, 0, -1] + RANDOM.gumbel(size=LOGITS.shape)).argmax(1)
SCORES = softmax(LOGITS, axis=1)


def test_auroc_agrees_with_scikit_learn():
    assert auroc(LABELS, SCORES) == pytest.approx(roc_auc_score(LABELS, SCORES, multi_class="ovr"))
    tied = SCORES.round(1)
    assert auroc(LABELS, tied) == pytest.approx(np.mean([roc_auc_score(k == LABELS, tied[:, k]) for k in range(4)]))


def test_auprc_and_brier_agree_with_scikit_learn():
    labels, tied, patients = LABELS[:300], SCORES[:300].round(1), list(map(str, range(300)))
    macro = np.mean([average_precision_score(labels == k, tied[:, k]) for k in range(4)])
    assert resampled_auprcs(labels, tied, patients)[0] == pytest.approx(macro)
    died, risks = (labels == 0).astype(int), np.stack([1 - tied[:, 0], tied[:, 0]], axis=1)
    assert resampled_auprcs(died, risks, patients)[0] == pytest.approx(average_precision_score(died, risks[:, 1]))
    assert brier_score(died, risks) == pytest.approx(brier_score_loss(died, risks[:, 1]))


def test_a_patients_repeated_notes_do_not_narrow_the_interval():
    labels, scores, patients = LABELS[:200], SCORES[:200], list(map(str, range(200)))
    thrice = resampled_aurocs(np.tile(labels, 3), np.tile(scores, (3, 1)), patients * 3)
    assert thrice == pytest.approx(resampled_aurocs(labels, scores, patients))


def test_a_known_calibration_is_recovered_and_lowers_the_error():
    scale, offsets = fit_calibration(LABELS, LOGITS)
    assert [scale, *offsets] == pytest.approx([2, 0, 1, 0, -1], abs=0.15)
    assert (
        calibration_error(LABELS, softmax(scale * LOGITS + offsets, axis=1)) < 0.02 < calibration_error(LABELS, SCORES)
    )
    assert calibration_error(np.array([0, 0, 0, 1]), np.full((4, 2), 0.5)) == 0.25


def test_each_resample_agrees_with_scikit_learn():
    died, risks, patients = (LABELS[:90] == 0).astype(int), SCORES[:90, 0].round(1), np.arange(90) // 2
    scores, weights = np.stack([1 - risks, risks], axis=1), resamples(patients)
    ours = resampled(died, patients, [(aurocs, scores), (auprcs, scores), (brier_scores, scores)])
    for values, theirs in zip(ours, (roc_auc_score, average_precision_score, brier_score_loss), strict=True):
        assert values[::200] == pytest.approx([theirs(died, risks, sample_weight=row) for row in weights[::200]])
    assert (weights[:, ::2] == weights[:, 1::2]).all()


def test_the_resamples_do_not_depend_on_how_many_are_drawn_at_once():
    at_once = np.random.default_rng(0).multinomial(700, np.full(700, 1 / 700), size=1000)
    assert (resamples(np.arange(700))[1:] == at_once).all()
