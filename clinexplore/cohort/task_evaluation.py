"""How well each ensemble did on one task. All are judged on the same rows and resamples, so differences are paired."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clinexplore.cohort.evaluation_set import EvaluationSet, PredictionArrays
from clinexplore.outcomes.tasks import Task, TaskDefinition
from clinexplore.stats.calibration import CalibrationCurve, calibrated, calibration_curve
from clinexplore.stats.curves import THRESHOLDS, Curve, OperatingPoint, operating_point, precision_recall, roc
from clinexplore.stats.intervals import Interval
from clinexplore.stats.metrics import Scores, Values, auprcs, aurocs, base_rates, brier_scores, interval, resampled

LEAST_PATIENTS = 5  # of each class


@dataclass(frozen=True)
class ComparedAuroc:
    """A member alone, or the ensemble on each note's first window."""

    auroc: Interval
    difference: Interval  # less the ensemble's


@dataclass(frozen=True)
class EnsembleMetrics:
    ensemble: str
    calibrated_on: str | None
    mean_prediction: list[float]
    auroc: Interval
    auprc: Interval
    brier: Interval
    difference: Interval | None  # its AUROC less the first ensemble's
    members: dict[str, ComparedAuroc]
    first_window: ComparedAuroc | None  # None if no note is longer than a window
    # Only a binary task has these.
    roc: Curve | None = None
    precision_recall: Curve | None = None
    calibration: CalibrationCurve | None = None
    thresholds: list[OperatingPoint] | None = None


@dataclass(frozen=True)
class TaskEvaluation:
    definition: TaskDefinition  # not in the JSON
    task: Task
    labels: tuple[str, ...]
    notes: int
    patients: int
    counts: list[int]
    left_out: dict[str, int]
    not_judged: str | None  # why `ensembles` is empty
    base_rates: list[float] | None
    brier_of_base_rates: float | None
    confusion: list[list[int]] | None  # of several classes: observed down, and the first ensemble's likeliest across
    ensembles: list[EnsembleMetrics]


def evaluate_task(
    judged: EvaluationSet, left_out: dict[str, int], predicted: Sequence[PredictionArrays]
) -> TaskEvaluation:
    classes, shortfall = len(judged.definition.labels), judged.shortfall(LEAST_PATIENTS)
    rates = base_rates(judged.labels, classes) if len(judged.rows) else None
    confusion = None
    if not judged.definition.is_binary and rates:
        cells = judged.labels * classes + predicted[0].probabilities[judged.rows].argmax(1)
        confusion = np.bincount(cells, minlength=classes**2).reshape(classes, classes).tolist()
    ensembles = []
    if not shortfall:
        first, baseline = _ensemble_metrics(judged, predicted[0], None)
        ensembles = [first, *(_ensemble_metrics(judged, other, baseline)[0] for other in predicted[1:])]
    variances = [rate * (1 - rate) for rate in rates or ()]
    return TaskEvaluation(
        definition=judged.definition,
        task=judged.task,
        labels=judged.definition.labels,
        notes=len(judged.rows),
        patients=len(np.unique(judged.patients)),
        counts=judged.counts,
        left_out=left_out,
        not_judged=shortfall,
        base_rates=rates,
        brier_of_base_rates=round(sum(variances[judged.definition.is_binary :]), 4) if rates else None,
        confusion=confusion,
        ensembles=ensembles,
    )


def _ensemble_metrics(
    judged: EvaluationSet, predicted: PredictionArrays, baseline: Values | None
) -> tuple[EnsembleMetrics, Values]:
    scores, parts = predicted.probabilities[judged.rows], _parts(judged, predicted)
    wanted = [(aurocs, scores), (auprcs, scores), (brier_scores, scores), *((aurocs, part) for part in parts.values())]
    area, precision, brier, *of_parts = resampled(judged.labels, judged.patients, wanted)
    compared = {
        name: ComparedAuroc(interval(own), interval(own - area)) for name, own in zip(parts, of_parts, strict=True)
    }
    metrics = EnsembleMetrics(
        ensemble=predicted.ensemble,
        calibrated_on=predicted.calibration.population if predicted.calibration else None,
        mean_prediction=scores.mean(0).round(4).tolist(),
        auroc=interval(area),
        auprc=interval(precision),
        brier=interval(brier),
        difference=None if baseline is None else interval(area - baseline),
        members={name: part for name, part in compared.items() if name is not None},
        first_window=compared.get(None),
    )
    if judged.definition.is_binary:
        events, risks = judged.labels, scores[:, 1]
        metrics = replace(
            metrics,
            roc=roc(events, risks),
            precision_recall=precision_recall(events, risks),
            calibration=calibration_curve(events, risks, judged.patients),
            thresholds=[operating_point(events, risks, threshold) for threshold in THRESHOLDS],
        )
    return metrics, area


def _parts(judged: EvaluationSet, predicted: PredictionArrays) -> dict[str | None, Scores]:
    """The members, if there are several, and under None the first window, if it differs from the whole."""
    parts: dict[str | None, Scores] = {}
    if len(predicted.members) > 1:
        parts |= {name: scores[judged.rows] for name, scores in predicted.members.items()}
    first, fit = predicted.first_window[judged.rows], predicted.calibration
    if not np.allclose(first, predicted.raw[judged.rows], rtol=1e-9, atol=0):
        parts[None] = calibrated(first, fit.scale, fit.offsets) if fit else first
    return parts
