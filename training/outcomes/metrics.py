"""AUROC with its interval, and the fit of a calibration."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from clinexplore.outcomes.description import Interval

Scores = NDArray[np.float64]  # (notes, classes)
Labels = NDArray[np.int64]  # (notes,)

RESAMPLES = 1000


def auroc(labels: Labels, probabilities: Scores) -> float:
    """The macro average of one class against the rest; NaN where a class is absent."""
    return float(_weighted_aurocs(labels, probabilities, np.ones((1, len(labels)), dtype=np.int64))[0])


def resampled_aurocs(labels: Labels, probabilities: Scores, patients: Sequence[str]) -> NDArray[np.float64]:
    """The AUROC, then its value on each bootstrap resample of patients. Every model gets the same resamples."""
    _, patient = np.unique(patients, return_inverse=True)
    count = patient.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), size=RESAMPLES)
    return np.append(auroc(labels, probabilities), _weighted_aurocs(labels, probabilities, draws[:, patient]))


def _weighted_aurocs(labels: Labels, probabilities: Scores, weights: Labels) -> NDArray[np.float64]:
    """One for each row of `weights`, (resamples, notes). It sorts once, where scikit-learn would for every row."""
    areas = []
    for k in range(probabilities.shape[1]):
        order = probabilities[:, k].argsort()
        _, ties = np.unique(probabilities[order, k], return_index=True)
        positive = np.add.reduceat((weights * (labels == k))[:, order], ties, axis=1)
        negative = np.add.reduceat((weights * (labels != k))[:, order], ties, axis=1)
        wins = (positive * (negative.cumsum(1) - negative / 2)).sum(1)
        with np.errstate(invalid="ignore"):
            areas.append(wins / (positive.sum(1) * negative.sum(1)))
    return np.mean(areas, axis=0)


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
