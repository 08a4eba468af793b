"""AUROC and AUPRC with their intervals, and the fit and the error of a calibration."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from clinexplore.outcomes.description import Interval

Scores = NDArray[np.float64]  # (notes, classes)
Labels = NDArray[np.int64]  # (notes,)

RESAMPLES = 1000
CALIBRATION_BINS = 10


def auroc(labels: Labels, probabilities: Scores) -> float:
    """The macro average of one class against the rest; NaN where a class is absent."""
    return float(_weighted_aurocs(labels, probabilities, np.ones((1, len(labels)), dtype=np.int64))[0])


def resampled_aurocs(labels: Labels, probabilities: Scores, patients: Sequence[str]) -> NDArray[np.float64]:
    """The AUROC, then its value on each bootstrap resample of patients. Every model gets the same resamples."""
    return _weighted_aurocs(labels, probabilities, resamples(patients))


def resampled_auprcs(labels: Labels, probabilities: Scores, patients: Sequence[str]) -> NDArray[np.float64]:
    """The same for average precision: that of death, or the macro average over more classes."""
    areas = []
    for positive, negative in _ranked(labels, probabilities, resamples(patients)):
        positive, negative = positive[:, ::-1], negative[:, ::-1]
        precision = positive.cumsum(1) / (positive + negative).cumsum(1).clip(min=1)
        with np.errstate(invalid="ignore"):
            areas.append((positive * precision).sum(1) / positive.sum(1))
    return np.mean(areas[_first_class(probabilities) :], axis=0)


def _first_class(probabilities: Scores) -> int:
    """Of two classes, survival adds nothing."""
    return int(probabilities.shape[1] == 2)


def resamples(patients: Sequence[str] | NDArray[np.uint64]) -> Labels:
    """How often each note counts: once in the first row, then as often as its patient is drawn."""
    _, patient = np.unique(patients, return_inverse=True)
    count = patient.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), size=RESAMPLES)
    return np.vstack([np.ones(len(patient), dtype=np.int64), draws[:, patient]])


def _ranked(labels: Labels, probabilities: Scores, weights: Labels) -> Iterator[tuple[Labels, Labels]]:
    """For each class, the weight of its notes and of the others at each distinct score, the lowest first.

    `weights` is (resamples, notes). This sorts once, where scikit-learn would for every resample.
    """
    for k in range(probabilities.shape[1]):
        order = probabilities[:, k].argsort()
        _, ties = np.unique(probabilities[order, k], return_index=True)
        own, others = (np.add.reduceat((weights * side)[:, order], ties, axis=1) for side in (labels == k, labels != k))
        yield own, others


def _weighted_aurocs(labels: Labels, probabilities: Scores, weights: Labels) -> NDArray[np.float64]:
    areas = []
    for positive, negative in _ranked(labels, probabilities, weights):
        wins = (positive * (negative.cumsum(1) - negative / 2)).sum(1)
        with np.errstate(invalid="ignore"):
            areas.append(wins / (positive.sum(1) * negative.sum(1)))
    return np.mean(areas, axis=0)


def interval(values: NDArray[np.float64]) -> Interval:
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return Interval(value=round(values[0], 4), low=round(low, 4), high=round(high, 4))


def base_rates(labels: Labels, classes: int) -> list[float]:
    return (np.bincount(labels, minlength=classes) / len(labels)).round(4).tolist()


def brier_score(labels: Labels, probabilities: Scores) -> float:
    """The squared error of death's probability, or the sum over more classes."""
    errors = (probabilities - np.eye(probabilities.shape[1])[labels]) ** 2
    return float(errors[:, _first_class(probabilities) :].sum(1).mean())


def calibration_error(labels: Labels, probabilities: Scores) -> float:
    """The mean gap between predicted and observed rates, in bins of equal counts: death's, or the classes' mean."""
    gaps = []
    for k in range(_first_class(probabilities), probabilities.shape[1]):
        edges = np.quantile(probabilities[:, k], np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS)
        sums = np.bincount(np.searchsorted(edges, probabilities[:, k]), probabilities[:, k] - (labels == k))
        gaps.append(np.abs(sums).sum() / len(labels))
    return float(np.mean(gaps))


def fit_calibration(labels: Labels, logits: Scores) -> tuple[float, list[float]]:
    """The scale and class offsets of greatest likelihood: Platt scaling, for any number of classes."""

    def loss(parameters: NDArray[np.float64]) -> float:
        calibrated = log_softmax(parameters[0] * logits + np.append(0, parameters[1:]), axis=1)
        return float(-calibrated[np.arange(len(labels)), labels].mean())

    others = logits.shape[1] - 1
    fit = minimize(loss, np.append(1, np.zeros(others)), bounds=[(0.05, 20)] + [(-20, 20)] * others).x.round(4)
    return float(fit[0]), [0.0, *fit[1:].tolist()]
