"""A cohort's figures in words, for the page, the report and the terminal alike."""

from collections.abc import Iterator

from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.task_evaluation import EnsembleMetrics, TaskEvaluation
from clinexplore.outcomes.tasks import MORTALITY
from clinexplore.stats.calibration import CalibrationCurve
from clinexplore.stats.intervals import decimal
from clinexplore.views import wording
from clinexplore.views.terminal import printable

SYNTHETIC = "Synthetic example: the notes and outcomes are made up, so these figures say nothing about any model."
_ENOUGH_EVENTS = 100


def shortened(typed: str, most: int = 60) -> str:
    words = " ".join(typed.split())
    return printable(words if len(words) <= most else f"{words[:most]}…")


def rate(value: float) -> str:
    """An observed share, which unlike a prediction can be exactly none or all."""
    return f"{value:.0%}" if value in (0, 1) else wording.percent(value)


def prediction(value: float, calibrated: bool) -> str:
    return wording.percent(value) if calibrated else wording.score(value)


def mean_prediction(value: float, calibrated: bool) -> str:
    return f"mean {'risk' if calibrated else 'score'} {prediction(value, calibrated)}"


def slope(curve: CalibrationCurve) -> str:
    return (
        curve.slope.bracketed(places=2)
        if curve.slope
        else "undefined: the scores are all equal, or part the two groups wholly"
    )


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    amount, unit = (seconds, "second") if seconds < 90 else (seconds / 60, "minute")
    return f", about {wording.count(max(round(amount), 1), unit)} left"


def account(evaluation: CohortEvaluation) -> Iterator[str]:
    """What became of every row."""
    models = " and ".join(file.name or "" for file in evaluation.files)
    yield f"Scored with {models}: {evaluation.scored:,} of {wording.count(evaluation.rows, 'row')}."
    for reason, rows in evaluation.not_scored.items():
        yield f"{wording.count(rows, 'row')} not scored: {reason}"


def warnings(evaluation: CohortEvaluation) -> Iterator[tuple[str, str]]:
    for code, rows in evaluation.warnings.items():
        effect = " That can make the models look better than they are." if code == "outcome_stated" else ""
        yield wording.WARNING_TITLES[code], f"In {wording.count(rows, 'note')}.{effect}"


def facts(validation: TaskEvaluation, by_patient: bool) -> Iterator[tuple[str, str]]:
    patients = f" of {wording.count(validation.patients, 'patient')}" if by_patient else ""
    outcomes = ""
    if validation.task == MORTALITY and validation.base_rates:
        outcomes = f", with {wording.count(validation.counts[1], 'death')} ({rate(validation.base_rates[1])})"
    yield "Judged on", f"{wording.count(validation.notes, 'note')}{patients}{outcomes}."
    if validation.left_out:
        yield "Left out", ", ".join(f"{rows:,} {reason}" for reason, rows in validation.left_out.items()) + "."
    if validation.ensembles:
        yield "Ensemble", f"{validation.ensembles[0].ensemble}. {calibration_state(validation.ensembles[0])}"


def calibration_state(own: EnsembleMetrics) -> str:
    return f"Calibrated on {own.calibrated_on}." if own.calibrated_on else "Not calibrated: it gives scores, not risks."


def calibration_facts(validation: TaskEvaluation) -> Iterator[tuple[str, str]]:
    own = validation.ensembles[0]
    if own.calibration and validation.base_rates:
        mean = mean_prediction(own.mean_prediction[1], own.calibrated_on is not None)
        yield "Overall", f"{wording.capitalised(mean)}; observed {rate(validation.base_rates[1])}."
        intercept = own.calibration.intercept.bracketed("+", 2)
        yield "Intercept", f"{intercept}. Best at 0; below it, predictions are too high."
        yield "Slope", f"{slope(own.calibration)}. Best at 1; below it, predictions are too extreme."
    constant = decimal(validation.brier_of_base_rates or 0)
    yield "Brier score", f"{own.brier.bracketed()}. Lower is better; giving everyone the base rate scores {constant}."


def caution(validation: TaskEvaluation) -> str | None:
    if validation.not_judged:
        return f"Too few to judge: {validation.not_judged}."
    if min(validation.counts) >= _ENOUGH_EVENTS:
        return None
    return f"The rarest outcome has fewer than {_ENOUGH_EVENTS} notes, so these figures are rough."


def method(by_patient: bool) -> str:
    unit = "patients" if by_patient else "notes, each taken to be of a different patient"
    return (
        f"Brackets hold 95% intervals, by {unit}: from 1,000 bootstrap resamples, or for slope and intercept from "
        "robust standard errors. Differences are paired. Stay's figures average each class against the rest."
    )
