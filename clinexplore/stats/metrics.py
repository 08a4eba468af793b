"""AUROC, AUPRC and the Brier score, with their values on bootstrap resamples of patients. Training uses these too."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clinexplore.stats.intervals import Interval

Scores = NDArray[np.float64]  # (notes, classes)
Labels = NDArray[np.int64]  # (notes,)
Values = NDArray[np.float64]
Weights = NDArray[np.int64]  # (resamples, notes): how often each note counts
Patients = Sequence[str] | NDArray[Any]
Weighted = Callable[[Weights], Values]  # a figure on each resample
Measure = Callable[[Labels, Scores], Weighted]  # it sorts the notes once, for all resamples

RESAMPLES = 1000
_WEIGHTS_AT_ONCE = 100_000  # they stay in the processor's cache, so a large cohort costs no more for each note


def auroc(labels: Labels, probabilities: Scores) -> float:
    return float(aurocs(labels, probabilities)(_once(len(labels)))[0])


def brier_score(labels: Labels, probabilities: Scores) -> float:
    return float(brier_scores(labels, probabilities)(_once(len(labels)))[0])


def resampled_aurocs(labels: Labels, probabilities: Scores, patients: Patients) -> Values:
    return resampled(labels, patients, [(aurocs, probabilities)])[0]


def resampled_auprcs(labels: Labels, probabilities: Scores, patients: Patients) -> Values:
    return resampled(labels, patients, [(auprcs, probabilities)])[0]


def resampled(labels: Labels, patients: Patients, wanted: Sequence[tuple[Measure, Scores]]) -> list[Values]:
    """Each figure, then its value on each resample. The same patients always give the same resamples."""
    figures = [measure(labels, scores) for measure, scores in wanted]
    blocks = [[figure(weights) for figure in figures] for weights in _draws(patients)]
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def resamples(patients: Patients) -> NDArray[np.int64]:
    """(1 + resamples, notes): each note counts once in the first row, then as often as its patient is drawn."""
    return np.vstack(list(_draws(patients)))


def interval(values: Values) -> Interval:
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return Interval(value=round(values[0], 4), low=round(low, 4), high=round(high, 4))


def base_rates(labels: Labels, classes: int) -> list[float]:
    return (np.bincount(labels, minlength=classes) / len(labels)).round(4).tolist()


def judged_classes(probabilities: Scores) -> range:
    """Of two classes, survival adds nothing."""
    return range(int(probabilities.shape[1] == 2), probabilities.shape[1])


def aurocs(labels: Labels, probabilities: Scores) -> Weighted:
    """Death's, or the macro average of one class against the rest. NaN where a class is absent."""

    def of_class(scores: Values, own: Labels, rest: Labels) -> Weighted:
        lower, upper = (scores[rest].searchsorted(scores[own], side) for side in ("left", "right"))

        def area(weights: Weights) -> Values:
            counts, below = weights.take(own, 1), _running(weights.take(rest, 1))
            beaten = below.take(lower, 1) + below.take(upper, 1)
            return (counts * beaten).sum(1) / (2 * counts.sum(1) * below[:, -1])

        return area

    return _macro_average(labels, probabilities, of_class)


def auprcs(labels: Labels, probabilities: Scores) -> Weighted:
    """The same for average precision."""

    def of_class(scores: Values, own: Labels, rest: Labels) -> Weighted:
        sides = [(notes, scores[notes].searchsorted(scores[own])) for notes in (own, rest)]

        def area(weights: Weights) -> Values:
            running = ((_running(weights.take(notes, 1)), places) for notes, places in sides)
            hits, false_alarms = (below[:, -1:] - below.take(places, 1) for below, places in running)
            counts = weights.take(own, 1)
            return (counts * hits / (hits + false_alarms).clip(min=1)).sum(1) / counts.sum(1)

        return area

    return _macro_average(labels, probabilities, of_class)


def brier_scores(labels: Labels, probabilities: Scores) -> Weighted:
    """The mean squared error of death's probability, or the sum over more classes."""
    errors = ((probabilities - np.eye(probabilities.shape[1])[labels]) ** 2)[:, judged_classes(probabilities)].sum(1)
    return lambda weights: (weights * errors).sum(1) / weights.sum(1)  # BLAS would keep every core spinning


def _macro_average(
    labels: Labels, probabilities: Scores, of_class: Callable[[Values, Labels, Labels], Weighted]
) -> Weighted:
    """`of_class` takes a class's scores, then its own notes and the rest, each in order of score."""
    areas = []
    for k in judged_classes(probabilities):
        order = probabilities[:, k].argsort()
        areas.append(of_class(probabilities[:, k], order[labels[order] == k], order[labels[order] != k]))

    def average(weights: Weights) -> Values:
        with np.errstate(invalid="ignore"):
            return np.mean([area(weights) for area in areas], axis=0)

    return average


def _running(weights: Weights) -> Weights:
    """The weight below each place."""
    below = np.zeros((len(weights), weights.shape[1] + 1), dtype=np.int64)
    np.cumsum(weights, axis=1, out=below[:, 1:])
    return below


def _once(notes: int) -> Weights:
    return np.ones((1, notes), dtype=np.int64)


def _draws(patients: Patients) -> Iterator[Weights]:
    """The resamples are the same however many are drawn at once."""
    _, patient = np.unique(patients, return_inverse=True)
    count, random = patient.max() + 1, np.random.default_rng(0)
    chances, at_once = np.full(count, 1 / count), max(_WEIGHTS_AT_ONCE // len(patient), 1)
    yield _once(len(patient))
    for done in range(0, RESAMPLES, at_once):
        yield random.multinomial(count, chances, size=min(at_once, RESAMPLES - done)).take(patient, 1)
