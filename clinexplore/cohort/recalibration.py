"""Fit a calibration to a cohort's outcomes, judge it on patients whom the fit did not see, and write it to a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from clinexplore.cohort.evaluation_set import EvaluationSet, PredictionArrays
from clinexplore.outcomes.ensemble_file import (
    Calibration,
    EnsembleFile,
    MemberEntry,
    TaskEntry,
    revision_of,
    shipped_members,
)
from clinexplore.outcomes.tasks import BUILT_IN, Task
from clinexplore.stats.calibration import (
    LEAST_SCALE,
    CalibrationCurve,
    calibrated,
    calibration_curve,
    fit_calibration,
    logits_of,
)
from clinexplore.stats.intervals import Interval
from clinexplore.stats.metrics import Labels, Scores, base_rates, brier_scores, interval, resampled

FOLDS = 5
LEAST_PATIENTS = 20  # of each class
_SUFFIX = "-recalibrated"
_CAVEAT = "It was recalibrated to one cohort, and may not fit another. The limits below are those of the original."


@dataclass(frozen=True)
class CalibrationMetrics:
    mean_prediction: list[float]
    brier: Interval
    curve: CalibrationCurve | None  # for a binary task


@dataclass(frozen=True)
class TaskRecalibration:
    labels: tuple[str, ...]
    calibration: Calibration  # fitted on every row
    before: CalibrationMetrics
    after: CalibrationMetrics  # cross-validated
    brier_change: Interval
    uninformative: bool  # the scores hardly rank these patients, so everyone gets about the base rate


@dataclass(frozen=True)
class Recalibration:
    fits: dict[Task, TaskRecalibration]
    not_fitted: dict[Task, str]


def recalibrate_task(judged: EvaluationSet, predicted: PredictionArrays, population: str) -> TaskRecalibration:
    """The set must have no shortfall of LEAST_PATIENTS."""
    raw, labels = predicted.raw[judged.rows], judged.labels
    before, after, fold = predicted.probabilities[judged.rows], np.empty_like(raw), folds(judged)
    for held_out in (fold == number for number in range(FOLDS)):
        after[held_out] = calibrated(raw[held_out], *fit_calibration(labels[~held_out], logits_of(raw[~held_out])))
    old, new = resampled(labels, judged.patients, [(brier_scores, before), (brier_scores, after)])
    scale, offsets = fit_calibration(labels, logits_of(raw))
    rates, setup = base_rates(labels, raw.shape[1]), predicted.setup
    return TaskRecalibration(
        judged.definition.labels,
        Calibration(population=population, base_rates=rates, scale=scale, offsets=offsets, **setup),
        _calibration_metrics(judged, before, interval(old)),
        _calibration_metrics(judged, after, interval(new)),
        interval(new - old),
        uninformative=scale <= LEAST_SCALE,
    )


def folds(judged: EvaluationSet) -> Labels:
    """Each row's fold. A patient is in one fold, and is stratified by the rarest class among their rows."""
    from sklearn.model_selection import StratifiedKFold

    rarest_first = np.argsort(np.take(judged.counts, judged.labels), kind="stable")
    patients, first = np.unique(judged.patients[rarest_first], return_index=True)
    strata, fold = judged.labels[rarest_first[first]], np.empty_like(patients)
    for number, (_, held_out) in enumerate(
        StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(patients, strata)
    ):
        fold[held_out] = number
    return fold[patients.searchsorted(judged.patients)]


def _calibration_metrics(judged: EvaluationSet, scores: Scores, brier: Interval) -> CalibrationMetrics:
    curve = calibration_curve(judged.labels, scores[:, 1], judged.patients) if judged.definition.is_binary else None
    return CalibrationMetrics(scores.mean(0).round(4).tolist(), brier, curve)


def recalibrated_file(file: EnsembleFile, recalibration: Recalibration, with_paths: bool) -> str:
    """An ensemble file that holds nothing of the cohort but its size, its base rates and the fit.

    Without paths, which a server keeps to itself, a member in a folder is sought beside the new file.
    """
    name, tasks = (file.name or "ensemble").removesuffix(_SUFFIX), dict(file.tasks)
    for task, fit in recalibration.fits.items():
        fitted = {"labels": None if task in BUILT_IN else list(fit.labels), "calibration": fit.calibration}
        tasks[task] = tasks.get(task, TaskEntry()).model_copy(update=fitted)
    changes = {
        "name": name + _SUFFIX,
        "description": f"The models of {name}, recalibrated to a cohort.",
        "limits": tuple(dict.fromkeys([_CAVEAT, *file.limits])),
        "results": None,  # they were measured with the old calibration
        "tasks": tasks,
    }
    return ensemble_text(file.model_copy(update=changes), with_paths)


def ensemble_text(file: EnsembleFile, with_paths: bool) -> str:
    """A shipped member gets the name that holds wherever it is installed."""
    members = [member.model_copy(update=_source(member, with_paths)) for member in file.members]
    return tomli_w.dumps(file.model_copy(update={"members": members}).model_dump(exclude_none=True))


def own_folders(file: EnsembleFile) -> list[str]:
    """The members' folders that another computer would lack."""
    folders = (member.model for member in file.members if member.model not in shipped_members().values())
    return [Path(folder).name for folder in folders if Path(folder).is_absolute()]


def _source(member: MemberEntry, with_paths: bool) -> dict[str, Any]:
    for name, folder in shipped_members().items():
        if folder == member.model:
            return {"model": name, "revision": revision_of(folder), "name": member.title}
    beside = Path(member.model).is_absolute() and not with_paths
    return {"model": f"./{Path(member.model).name}" if beside else member.model, "name": member.title}
