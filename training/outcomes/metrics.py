"""AUROC with its interval, and the fit of a calibration."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.metrics import roc_auc_score

from clinexplore.outcomes.description import Interval

Scores = NDArray[np.float64]  # (notes, classes)
Labels = NDArray[np.int64]  # (notes,)

RESAMPLES = 1000


def auroc(labels: Labels, probabilities: Scores, weights: Labels | None = None) -> float:
    """The macro average of one class against the rest; NaN where a class is absent."""
    classes = probabilities.shape[1]
    if not np.bincount(labels, weights, minlength=classes).all():
        return float("nan")
    scored = range(1 if classes == 2 else 0, classes)
    return float(np.mean([roc_auc_score(labels == k, probabilities[:, k], sample_weight=weights) for k in scored]))


def resampled_aurocs(labels: Labels, probabilities: Scores, patients: Sequence[str]) -> NDArray[np.float64]:
    """The AUROC, then its value on each bootstrap resample of patients. Every model gets the same resamples."""
    _, patient = np.unique(patients, return_inverse=True)
    count = patient.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), size=RESAMPLES)
    return np.array([auroc(labels, probabilities), *(auroc(labels, probabilities, draw[patient]) for draw in draws)])


def interval(values: NDArray[np.float64]) -> Interval:
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return Interval(value=round(values[0], 4), low=round(low, 4), high=round(high, 4))


def base_rates(labels: Labels, classes: int) -> list[float]:
    return (np.bincount(labels, minlength=classes) / len(labels)).round(4).tolist()


def fit_calibration(labels: Labels, logits: Scores) -> tuple[float, list[float]]:
    """The scale and class offsets of greatest likelihood: Platt scaling, for any number of classes."""

    def loss(parameters: NDArray[np.float64]) -> float:
        calibrated = log_softmax(parameters[0] * logits + np.append(0, parameters[1:]), axis=1)
        return float(-calibrated[np.arange(len(labels)), labels].mean())

    others = logits.shape[1] - 1
    fit = minimize(loss, np.append(1, np.zeros(others)), bounds=[(0.05, 20)] + [(-20, 20)] * others).x.round(4)
    return float(fit[0]), [0.0, *fit[1:].tolist()]
