"""How well predicted rates match observed ones, and the fit that makes them match. Training uses these too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clinexplore.stats.intervals import Interval
from clinexplore.stats.metrics import Labels, Scores, Values, judged_classes

CALIBRATION_BINS = 10
LEAST_SCALE = 0.05
_NOTES_PER_BIN = 30  # in a plot; fewer give only noise
_Z = 1.96


@dataclass(frozen=True)
class Bin:
    notes: int
    predicted: float
    observed: Interval


@dataclass(frozen=True)
class CalibrationCurve:
    bins: list[Bin]
    intercept: Interval  # with the slope held at 1: below 0, the predictions are too high
    slope: Interval | None  # None where the scores part the classes wholly, which leaves it no finite value


def calibration_curve(died: Labels, risks: Values, patients: Labels) -> CalibrationCurve:
    """Both classes must be present."""
    from scipy.optimize import brentq
    from scipy.special import expit, logit
    from sklearn.linear_model import LogisticRegression

    logits, ones = logit(risks.clip(1e-12, 1 - 1e-12)), np.ones(len(died))
    shift = brentq(lambda by: expit(logits + by).mean() - died.mean(), -60, 60)
    intercept, slope = _wald(shift, ones[:, None], expit(logits + shift), died, patients), None
    dead, alive = logits[died == 1], logits[died == 0]
    if dead.min() < alive.max() and alive.min() < dead.max():
        standard = (logits[:, None] - logits.mean()) / logits.std()
        fit = LogisticRegression(C=np.inf, tol=1e-8).fit(standard, died)
        design = np.column_stack([logits - logits.mean(), ones])
        slope = _wald(fit.coef_[0, 0] / logits.std(), design, fit.predict_proba(standard)[:, 1], died, patients)
    bins = _bins(risks, min(CALIBRATION_BINS, max(2, len(died) // _NOTES_PER_BIN)))
    groups = (bins == number for number in np.unique(bins))
    return CalibrationCurve([_bin(died[own], risks[own], patients[own]) for own in groups], intercept, slope)


def calibration_error(labels: Labels, probabilities: Scores) -> float:
    """The mean gap between predicted and observed rates, in bins of equal counts: death's, or the classes' mean."""
    gaps = []
    for k in judged_classes(probabilities):
        sums = np.bincount(_bins(probabilities[:, k], CALIBRATION_BINS), probabilities[:, k] - (labels == k))
        gaps.append(np.abs(sums).sum() / len(labels))
    return float(np.mean(gaps))


def fit_calibration(labels: Labels, logits: Scores) -> tuple[float, list[float]]:
    """The scale and class offsets of greatest likelihood: Platt scaling, for any number of classes."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def loss(parameters: Values) -> float:
        calibrated = log_softmax(parameters[0] * logits + np.append(0, parameters[1:]), axis=1)
        return float(-calibrated[np.arange(len(labels)), labels].mean())

    others = logits.shape[1] - 1
    bounds = [(LEAST_SCALE, 20)] + [(-20, 20)] * others
    fit = minimize(loss, np.append(1, np.zeros(others)), bounds=bounds).x.round(4)
    return float(fit[0]), [0.0, *fit[1:].tolist()]


def calibrated(raw: Scores, scale: float, offsets: Sequence[float]) -> Scores:
    from scipy.special import softmax

    return softmax(scale * logits_of(raw) + offsets, axis=1)


def logits_of(probabilities: Scores) -> Scores:
    return np.log(probabilities.clip(min=1e-300))


def _bins(risks: Values, count: int) -> Labels:
    return np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks)


def _bin(died: Labels, risks: Values, patients: Labels) -> Bin:
    """Wilson's interval, in which a patient counts once."""
    rate, spread = died.mean(), _Z**2 / len(np.unique(patients))
    reach = np.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    observed = _around(rate, (rate + spread / 2) / (1 + spread), reach / (1 + spread))
    return Bin(len(died), round(float(risks.mean()), 4), observed)


def _wald(value: float, design: Scores, fitted: Values, died: Labels, patients: Labels) -> Interval:
    """For the first coefficient of a logistic fit, from the sandwich estimate with patients as clusters."""
    bread = np.linalg.pinv(design.T @ (design * (fitted * (1 - fitted))[:, None]))
    pulls = np.bincount(patients, design @ bread[0] * (died - fitted))
    return _around(value, value, _Z * np.sqrt((pulls**2).sum()))


def _around(value: float, middle: float, reach: float) -> Interval:
    return Interval(value=round(value, 4), low=round(middle - reach, 4), high=round(middle + reach, 4))
