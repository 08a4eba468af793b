"""AUROC, AUPRC and the Brier score, with their values on bootstrap resamples of patients. Training uses these too."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clinexplore.stats.intervals import Interval

Scores = NDArray[np.float64]  # (notes, classes)
Labels = NDArray[np.int64]  # (notes,)
Values = NDArray[np.float64]
Weights = NDArray[np.int64]  # (notes, resamples): how often each note counts
Patients = Sequence[str] | NDArray[Any]
Measure = Callable[[Labels, Scores, Weights], Values]  # gives (resamples,)

RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 50  # bounds memory


def auroc(labels: Labels, probabilities: Scores) -> float:
    return float(aurocs(labels, probabilities, _once(len(labels)))[0])


def brier_score(labels: Labels, probabilities: Scores) -> float:
    return float(brier_scores(labels, probabilities, _once(len(labels)))[0])


def resampled_aurocs(labels: Labels, probabilities: Scores, patients: Patients) -> Values:
    return resampled(labels, patients, [(aurocs, probabilities)])[0]


def resampled_auprcs(labels: Labels, probabilities: Scores, patients: Patients) -> Values:
    return resampled(labels, patients, [(auprcs, probabilities)])[0]


def resampled(labels: Labels, patients: Patients, wanted: Sequence[tuple[Measure, Scores]]) -> list[Values]:
    """Each figure, then its value on each resample. The same patients always give the same resamples."""
    blocks = [[measure(labels, scores, weights) for measure, scores in wanted] for weights in _draws(patients)]
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def resamples(patients: Patients) -> NDArray[np.int64]:
    """(1 + resamples, notes): each note counts once in the first row, then as often as its patient is drawn."""
    return np.hstack(list(_draws(patients))).T


def interval(values: Values) -> Interval:
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return Interval(value=round(values[0], 4), low=round(low, 4), high=round(high, 4))


def base_rates(labels: Labels, classes: int) -> list[float]:
    return (np.bincount(labels, minlength=classes) / len(labels)).round(4).tolist()


def judged_classes(probabilities: Scores) -> range:
    """Of two classes, survival adds nothing."""
    return range(int(probabilities.shape[1] == 2), probabilities.shape[1])


def aurocs(labels: Labels, probabilities: Scores, weights: Weights) -> Values:
    """Death's, or the macro average of one class against the rest. NaN where a class is absent."""
    areas = []
    for k in judged_classes(probabilities):
        scores, own = probabilities[:, k], labels == k
        ranked, below = _running_weight(scores, weights, ~own)
        beaten = below[ranked.searchsorted(scores[own], "left")] + below[ranked.searchsorted(scores[own], "right")]
        with np.errstate(invalid="ignore"):
            areas.append((weights[own] * beaten).sum(0) / (2 * weights[own].sum(0) * below[-1]))
    return np.mean(areas, axis=0)


def auprcs(labels: Labels, probabilities: Scores, weights: Weights) -> Values:
    """The same for average precision."""
    areas = []
    for k in judged_classes(probabilities):
        scores, own = probabilities[:, k], labels == k
        sides = (_running_weight(scores, weights, side) for side in (own, ~own))
        hits, false_alarms = (below[-1] - below[ranked.searchsorted(scores[own])] for ranked, below in sides)
        with np.errstate(invalid="ignore"):
            areas.append((weights[own] * hits / (hits + false_alarms).clip(min=1)).sum(0) / weights[own].sum(0))
    return np.mean(areas, axis=0)


def brier_scores(labels: Labels, probabilities: Scores, weights: Weights) -> Values:
    """The mean squared error of death's probability, or the sum over more classes."""
    errors = (probabilities - np.eye(probabilities.shape[1])[labels]) ** 2
    return errors[:, judged_classes(probabilities)].sum(1) @ weights / weights.sum(0)


def _running_weight(scores: Values, weights: Weights, among: NDArray[np.bool_]) -> tuple[Values, Weights]:
    """Some notes' scores in order, and the weight below each place. One sort serves many resamples."""
    notes = np.flatnonzero(among)
    order = notes[scores[notes].argsort()]
    below = np.zeros((len(order) + 1, weights.shape[1]), dtype=np.int64)
    np.cumsum(weights[order], axis=0, out=below[1:])
    return scores[order], below


def _once(notes: int) -> Weights:
    return np.ones((notes, 1), dtype=np.int64)


def _draws(patients: Patients) -> Iterator[Weights]:
    _, patient = np.unique(patients, return_inverse=True)
    count, random = patient.max() + 1, np.random.default_rng(0)
    yield _once(len(patient))
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        yield random.multinomial(count, np.full(count, 1 / count), size=_RESAMPLES_AT_ONCE).T[patient]
