"""The four plots of a validation of mortality, and that of a recalibration."""

from collections.abc import Sequence

from clinexplore.cohort.task_evaluation import TaskEvaluation
from clinexplore.stats.calibration import CalibrationCurve
from clinexplore.stats.curves import Curve
from clinexplore.stats.intervals import decimal
from clinexplore.views.chart import Axis, Point, Series, chart, round_ticks
from clinexplore.views.cohort.plain_text import rate
from clinexplore.views.markup import Html, tag

_UNIT = (0, 0.2, 0.4, 0.6, 0.8, 1)
_DIAGONAL = (Point(0, 0), Point(1, 1))


def mortality_plots(result: TaskEvaluation, synthetic: bool) -> Html:
    """A saved picture leaves the page behind, so its title says if the cohort is synthetic."""
    assert result.base_rates
    ensembles, base, mark = result.ensembles, result.base_rates[1], " (synthetic)" if synthetic else ""
    rocs = [_series(f"{own.ensemble}, AUROC {decimal(own.auroc.value)}", own.roc) for own in ensembles]
    recalls = [_series(f"{own.ensemble}, AUPRC {decimal(own.auprc.value)}", own.precision_recall) for own in ensembles]
    names = [own.ensemble + ("" if own.calibrated_on else " (scores)") for own in ensembles]
    curves = [(name, own.calibration) for name, own in zip(names, ensembles, strict=True) if own.calibration]
    return tag(
        "div.charts",
        chart(
            f"ROC curve{mark}",
            Axis("1 − specificity", _UNIT),
            Axis("Sensitivity", _UNIT),
            [*rocs, Series("Chance", _DIAGONAL, reference=True)],
            f"The area under it is {ensembles[0].auroc.bracketed()}.",
        ),
        chart(
            f"Precision and recall{mark}",
            Axis("Recall (sensitivity)", _UNIT),
            Axis("Precision (positive predictive value)", _UNIT),
            [*recalls, Series(f"Base rate, {rate(base)}", (Point(0, base), Point(1, base)), reference=True)],
            f"The average precision is {ensembles[0].auprc.bracketed()}.",
        ),
        calibration_plot(f"Calibration{mark}", curves),
        _decision_curve(f"Decision curve{mark}", result, names, base),
    )


def calibration_plot(title: str, curves: Sequence[tuple[str, CalibrationCurve]]) -> Html:
    series = []
    for name, curve in curves:
        points = []
        for group in curve.bins:
            seen = group.observed
            hover = f"{group.notes:,} notes: predicted {decimal(group.predicted)}, observed {seen.bracketed()}"
            points.append(Point(group.predicted, seen.value, hover, (seen.low, seen.high)))
        series.append(Series(name, points))
    ticks = round_ticks(0, max(max(b.predicted, b.observed.high) for _, curve in curves for b in curve.bins))
    return chart(
        title,
        Axis("Mean prediction, in groups of equal size", ticks),
        Axis("Share who died, with 95% interval", ticks),
        [*series, Series("Perfect calibration", _DIAGONAL, reference=True)],
        "; ".join(point.hover or "" for point in series[-1].points),
    )


def _decision_curve(title: str, result: TaskEvaluation, names: Sequence[str], base: float) -> Html:
    cuts = [own.thresholds or [] for own in result.ensembles]
    useful = [cut.threshold for own in cuts for cut in own if cut.net_benefit > base / 20]
    better = [c.threshold for c in cuts[0] if c.net_benefit > max(0, c.net_benefit_of_flagging_all)]
    series = [
        *(_series(name, [(c.threshold, c.net_benefit) for c in own]) for name, own in zip(names, cuts, strict=True)),
        Series("Flag everyone", [Point(c.threshold, c.net_benefit_of_flagging_all) for c in cuts[0]], reference=True),
        Series("Flag nobody", (Point(0, 0), Point(1, 0)), reference=True),
    ]
    return chart(
        title,
        Axis("Threshold", round_ticks(0, min(1, 1.3 * max(base, 0.05, *useful)))),
        Axis("Net benefit", round_ticks(-base / 10, base, 7)),
        series,
        f"{names[0]} beats flagging everyone or nobody at {len(better)} of {len(cuts[0])} thresholds.",
    )


def _series(name: str, curve: Curve | None) -> Series:
    return Series(name, [Point(*point) for point in curve or ()])
