"""Fit a calibration to a cohort's outcomes, and judge it on patients whom the fit did not see."""

from dataclasses import dataclass

import numpy as np

from clinexplore.cohort.sample import Predicted, Sample
from clinexplore.outcomes.ensemble_file import Calibration
from clinexplore.outcomes.tasks import MORTALITY, Task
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


@dataclass(frozen=True)
class Agreement:
    mean_prediction: list[float]
    brier: Interval
    curve: CalibrationCurve | None  # for mortality


@dataclass(frozen=True)
class Refit:
    calibration: Calibration  # fitted on every row
    before: Agreement
    after: Agreement  # cross-validated
    brier_change: Interval
    uninformative: bool  # the scores hardly rank these patients, so everyone gets about the base rate


@dataclass(frozen=True)
class Recalibration:
    fits: dict[Task, Refit]
    not_fitted: dict[Task, str]


def refit(sample: Sample, predicted: Predicted, population: str) -> Refit:
    """The sample must have no shortfall of LEAST_PATIENTS."""
    raw, labels = predicted.raw[sample.rows], sample.labels
    before, after, fold = predicted.probabilities[sample.rows], np.empty_like(raw), folds(sample)
    for held_out in (fold == number for number in range(FOLDS)):
        after[held_out] = calibrated(raw[held_out], *fit_calibration(labels[~held_out], logits_of(raw[~held_out])))
    old, new = resampled(labels, sample.patients, [(brier_scores, before), (brier_scores, after)])
    scale, offsets = fit_calibration(labels, logits_of(raw))
    rates, setup = base_rates(labels, raw.shape[1]), predicted.setup
    return Refit(
        Calibration(population=population, base_rates=rates, scale=scale, offsets=offsets, fitted_with=setup),
        _agreement(sample, before, interval(old)),
        _agreement(sample, after, interval(new)),
        interval(new - old),
        uninformative=scale <= LEAST_SCALE,
    )


def folds(sample: Sample) -> Labels:
    """Each row's fold. Patients are dealt out class by class, so that every fold has its share of the rarest."""
    _, patient = np.unique(sample.patients, return_inverse=True)
    rarity = np.full(patient.max() + 1, np.inf)
    np.minimum.at(rarity, patient, (np.argsort(sample.counts).argsort())[sample.labels])
    order = np.lexsort((np.random.default_rng(0).random(len(rarity)), rarity))
    return (order.argsort() % FOLDS)[patient]


def _agreement(sample: Sample, scores: Scores, brier: Interval) -> Agreement:
    curve = calibration_curve(sample.labels, scores[:, 1], sample.patients) if sample.task == MORTALITY else None
    return Agreement(scores.mean(0).round(4).tolist(), brier, curve)
