"""What follows from calling a note positive at a threshold: ROC, precision and recall, and net benefit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clinexplore.stats.metrics import Labels, Values

THRESHOLDS = [step / 100 for step in range(1, 100)]
_MOST_POINTS = 500


@dataclass(frozen=True)
class OperatingPoint:
    """A note is flagged if its prediction is at the threshold or above. A share of no notes is None."""

    threshold: float
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    sensitivity: float | None
    specificity: float | None
    positive_predictive_value: float | None
    negative_predictive_value: float | None
    net_benefit: float
    net_benefit_of_flagging_all: float


class Flagged(NamedTuple):
    """The notes whose prediction is at the threshold or above."""

    threshold: float
    true_positives: int
    false_positives: int


class Curve(list[tuple[float, float]]):
    """(x, y) pairs, which are all that goes into JSON. `flagged` has the threshold and the counts behind each."""

    flagged: list[Flagged]


def operating_point(died: Labels, risks: Values, threshold: float) -> OperatingPoint:
    cleared, alarms, missed, hits = np.bincount(2 * died + (risks >= threshold), minlength=4).tolist()
    odds = threshold / (1 - threshold)
    return OperatingPoint(
        threshold=threshold,
        true_positives=hits,
        false_positives=alarms,
        false_negatives=missed,
        true_negatives=cleared,
        sensitivity=_share(hits, missed),
        specificity=_share(cleared, alarms),
        positive_predictive_value=_share(hits, alarms),
        negative_predictive_value=_share(cleared, missed),
        net_benefit=round((hits - odds * alarms) / len(died), 4),
        net_benefit_of_flagging_all=round((hits + missed - odds * (alarms + cleared)) / len(died), 4),
    )


def nearest_step(threshold: float) -> int:
    return min(range(len(THRESHOLDS)), key=lambda step: abs(THRESHOLDS[step] - threshold))


def roc(died: Labels, risks: Values) -> Curve:
    """(1 - specificity, sensitivity)"""
    from sklearn.metrics import roc_curve

    return _curve(died, risks, *roc_curve(died, risks))


def precision_recall(died: Labels, risks: Values) -> Curve:
    """(recall, precision)"""
    from sklearn.metrics import precision_recall_curve

    precision, recall, thresholds = precision_recall_curve(died, risks, drop_intermediate=True)
    return _curve(died, risks, recall[-2::-1], precision[-2::-1], thresholds[::-1])  # the last point has no threshold


def _curve(died: Labels, risks: Values, x: Values, y: Values, thresholds: Values) -> Curve:
    kept = np.unique(np.linspace(0, len(x) - 1, _MOST_POINTS).round().astype(int))
    curve = Curve(zip(x[kept].round(4).tolist(), y[kept].round(4).tolist(), strict=True))
    sides = (np.sort(risks[died == outcome]) for outcome in (1, 0))
    hits, alarms = ((len(side) - side.searchsorted(thresholds[kept])).tolist() for side in sides)
    curve.flagged = list(map(Flagged, thresholds[kept].tolist(), hits, alarms))
    return curve


def _share(part: int, rest: int) -> float | None:
    return round(part / (part + rest), 4) if part + rest else None
