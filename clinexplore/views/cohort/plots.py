"""The four charts of a binary task, two of which also serve a recalibration and a comparison."""

from collections.abc import Sequence
from math import isinf

import plotly.graph_objects as go

from clinexplore.cohort.task_evaluation import EnsembleMetrics, TaskEvaluation
from clinexplore.outcomes.tasks import TaskDefinition
from clinexplore.stats.calibration import CalibrationCurve
from clinexplore.stats.curves import THRESHOLDS, Curve, Flagged, OperatingPoint
from clinexplore.stats.intervals import decimal
from clinexplore.views import wording
from clinexplore.views.charts import DASHED, DOTTED, chart, curve, label
from clinexplore.views.cohort.plain_text import rate
from clinexplore.views.markup import Html, tag

_ZERO_TO_ONE = {"range": (-0.01, 1.01), "dtick": 0.2}


def event_plots(result: TaskEvaluation, synthetic: bool) -> Html:
    """A saved picture leaves the page behind, so its title says if the cohort is synthetic."""
    assert result.base_rates
    ensembles, base, mark = result.ensembles, result.base_rates[1], " (synthetic)" if synthetic else ""

    def by_threshold(own: EnsembleMetrics, area: str, points: Curve | None) -> go.Scatter:
        assert points is not None
        return curve(f"{own.ensemble}, {area}", points, [_counts(result, own, point) for point in points.flagged])

    rocs = [by_threshold(own, f"AUROC {decimal(own.auroc.value)}", own.roc) for own in ensembles]
    recalls = [by_threshold(own, f"AUPRC {decimal(own.auprc.value)}", own.precision_recall) for own in ensembles]
    calibrations = [(_name(own), own.calibration) for own in ensembles if own.calibration]
    return tag(
        "div.charts",
        chart(
            f"ROC curve{mark}",
            [*rocs, curve("Chance", [(0, 0), (1, 1)], line=DASHED)],
            {"title": "1 − specificity", **_ZERO_TO_ONE},
            {"title": "Sensitivity", **_ZERO_TO_ONE},
            f"The area under it is {ensembles[0].auroc.bracketed()}.",
        ),
        chart(
            f"Precision and recall{mark}",
            [*recalls, curve(f"Base rate, {rate(base)}", [(0, base), (1, base)], line=DASHED)],
            {"title": "Recall (sensitivity)", **_ZERO_TO_ONE},
            {"title": "Precision (positive predictive value)", **_ZERO_TO_ONE},
            f"The average precision is {ensembles[0].auprc.bracketed()}.",
        ),
        calibration_plot(f"Calibration{mark}", result.definition, calibrations),
        _decision_curve(f"Decision curve{mark}", result, base),
    )


def calibration_plot(title: str, task: TaskDefinition, calibrations: Sequence[tuple[str, CalibrationCurve]]) -> Html:
    curves, summaries = [], []
    for name, calibration in calibrations:
        points = [(group.predicted, group.observed.value) for group in calibration.bins]
        hover = [
            f"{wording.count(group.notes, 'note')}, mean prediction {decimal(group.predicted)}.\n"
            f"Observed {group.observed.bracketed()}."
            for group in calibration.bins
        ]
        above = [group.observed.high - group.observed.value for group in calibration.bins]
        below = [group.observed.value - group.observed.low for group in calibration.bins]
        bars = {"array": above, "arrayminus": below, "thickness": 1, "width": 0}
        curves.append(curve(name, points, hover, mode="lines+markers", error_y=bars))
        summaries += [f"{name}:", *hover]
    top = 1.03 * max(max(group.predicted, group.observed.high) for _, own in calibrations for group in own.bins)
    return chart(
        title,
        [*curves, curve("Perfect calibration", [(0, 0), (1, 1)], line=DASHED)],
        {"title": "Mean prediction, in groups of equal size", "range": (0, top), "nticks": 8},
        {"title": label(f"Share who {task.happened[1]}, with 95% interval"), "range": (0, top), "nticks": 8},
        " ".join(summaries),
    )


def decision_plot(
    title: str, curves: Sequence[go.Scatter], everyone: Sequence[float], base: float, summary: str
) -> Html:
    """`everyone` is the net benefit of flagging all notes at each of the thresholds. `base` is the base rate."""
    useful = [base, 0.05, *(x for own in curves for x, y in zip(own.x, own.y, strict=True) if y > base / 20)]
    return chart(
        title,
        [
            *curves,
            curve("Flag everyone", list(zip(THRESHOLDS, everyone, strict=True)), line=DASHED),
            curve("Flag nobody", [(0, 0), (1, 0)], line=DOTTED),
        ],
        {"title": "Threshold", "range": (0, min(1, 1.3 * max(useful)))},
        {"title": "Net benefit", "range": (-base / 5, 1.05 * base)},
        summary,
    )


def _decision_curve(title: str, result: TaskEvaluation, base: float) -> Html:
    curves = []
    for own in result.ensembles:
        points = own.thresholds or []
        hover = [f"{_counts(result, own, point)}\nNet benefit {decimal(point.net_benefit)}" for point in points]
        curves.append(curve(_name(own), [(point.threshold, point.net_benefit) for point in points], hover))
    first = result.ensembles[0].thresholds or []
    better = sum(point.net_benefit > max(0, point.net_benefit_of_flagging_all) for point in first)
    summary = f"{_name(result.ensembles[0])} beats flagging everyone or nobody at {better} of {len(first)} thresholds."
    return decision_plot(title, curves, [point.net_benefit_of_flagging_all for point in first], base, summary)


def _counts(result: TaskEvaluation, own: EnsembleMetrics, point: Flagged | OperatingPoint) -> str:
    if isinf(point.threshold):
        return "No note is flagged"
    no_event, event = result.definition.happened
    (others, events), hits, alarms = result.counts, point.true_positives, point.false_positives
    threshold = f"risk of {point.threshold:.1%}" if own.calibrated_on else f"score of {point.threshold:.3f}"
    precision = f"\n{rate(hits / (hits + alarms))} of those flagged {event}" if hits + alarms else ""
    return (
        f"A {threshold} or more flags\n{hits:,} of {events:,} who {event} ({rate(hits / events)})\n"
        f"{alarms:,} of {others:,} who {no_event} ({rate(alarms / others)}){precision}"
    )


def _name(own: EnsembleMetrics) -> str:
    return own.ensemble + ("" if own.calibrated_on else " (scores)")
