"""A cohort's results as sentences and as table rows, header first, for the page, the report and the terminal alike."""

from collections.abc import Iterator, Sequence

from clinexplore.cohort.cohort import LENGTH
from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.recalibration import TaskRecalibration
from clinexplore.cohort.slices import Slices
from clinexplore.cohort.task_evaluation import TaskEvaluation
from clinexplore.outcomes.tasks import Task, TaskDefinition
from clinexplore.stats.calibration import CalibrationCurve
from clinexplore.stats.curves import OperatingPoint
from clinexplore.stats.intervals import decimal
from clinexplore.stats.metrics import RESAMPLES
from clinexplore.views import wording
from clinexplore.views.markup import Rows

SYNTHETIC = "Synthetic example: the notes and outcomes are made up, so these figures say nothing about any model."
_ENOUGH_EVENTS = 100


def shortened(typed: str, most: int = 60) -> str:
    words = " ".join(typed.split())
    return wording.printable(words if len(words) <= most else f"{words[:most]}…")


def rate(value: float) -> str:
    """An observed share, which unlike a prediction can be exactly none or all."""
    return f"{value:.0%}" if value in (0, 1) else wording.percent(value)


def prediction(value: float, calibrated: bool) -> str:
    return wording.percent(value) if calibrated else wording.score(value)


def _slope(curve: CalibrationCurve) -> str:
    undefined = "undefined: the scores are all equal, or part the two groups wholly"
    return curve.slope.bracketed(places=2) if curve.slope else undefined


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    amount, unit = (seconds, "second") if seconds < 90 else (seconds / 60, "minute")
    return f", about {wording.count(max(round(amount), 1), unit)} left"


def account(evaluation: CohortEvaluation) -> Iterator[str]:
    """What became of every row."""
    models = wording.listed([file.name or "" for file in evaluation.files])
    yield f"Scored with {models}: {evaluation.scored:,} of {wording.count(evaluation.rows, 'row')}."
    for reason, rows in evaluation.not_scored.items():
        yield f"{wording.count(rows, 'row')} not scored: {reason}"


def warnings(evaluation: CohortEvaluation) -> Iterator[tuple[str, str]]:
    effect = "They are left out." if evaluation.excluded else "That makes it look better than it is on new patients."
    for file, seen in zip(evaluation.files, evaluation.seen, strict=False):
        if seen and evaluation.tasks:
            yield "Seen in training", f"{file.name} was trained or calibrated on {wording.count(seen, 'row')}. {effect}"
    for code, rows in evaluation.warnings.items():
        effect = " That can make the models look better than they are." if code == "outcome_stated" else ""
        yield wording.WARNING_TITLES[code], f"In {wording.count(rows, 'note')}.{effect}"


def facts(result: TaskEvaluation, by_patient: bool) -> Iterator[tuple[str, str]]:
    patients = f" of {wording.count(result.patients, 'patient')}" if by_patient else ""
    outcomes = ""
    if result.definition.is_binary and result.base_rates:
        outcomes = f", with {wording.count(result.counts[1], result.definition.event)} ({rate(result.base_rates[1])})"
    yield "Judged on", f"{wording.count(result.notes, 'note')}{patients}{outcomes}."
    if result.left_out:
        yield "Left out", ", ".join(f"{rows:,} {reason}" for reason, rows in result.left_out.items()) + "."
    for own in result.ensembles[:1]:
        calibrated = own.calibrated_on and f"Calibrated on {own.calibrated_on}"
        yield "Ensemble", f"{own.ensemble}. {calibrated or 'Not calibrated: it gives scores, not risks'}."


def calibration_facts(result: TaskEvaluation) -> Iterator[tuple[str, str]]:
    own = result.ensembles[0]
    if own.calibration and result.base_rates:
        mean = prediction(own.mean_prediction[1], bool(own.calibrated_on))
        yield (
            "Overall",
            f"Mean {'risk' if own.calibrated_on else 'score'} {mean}; observed {rate(result.base_rates[1])}.",
        )
        intercept = own.calibration.intercept.bracketed("+", 2)
        yield "Intercept", f"{intercept}. Best at 0; below it, predictions are too high."
        yield "Slope", f"{_slope(own.calibration)}. Best at 1; below it, predictions are too extreme."
    constant = decimal(result.brier_of_base_rates or 0)
    yield "Brier score", f"{own.brier.bracketed()}. Lower is better; giving everyone the base rate scores {constant}."


def caution(result: TaskEvaluation) -> str | None:
    if result.not_judged:
        return f"Too few to judge: {result.not_judged}."
    if min(result.counts) >= _ENOUGH_EVENTS:
        return None
    return f"The rarest outcome has fewer than {_ENOUGH_EVENTS} notes, so these figures are rough."


def method(by_patient: bool) -> str:
    unit = "patients" if by_patient else "notes, each taken to be of a different patient"
    return (
        f"Brackets hold 95% intervals, by {unit}: from {RESAMPLES:,} bootstrap resamples, or for slope and intercept "
        "from robust standard errors. Differences are paired. Multiclass figures average each class against the rest."
    )


def model_rows(result: TaskEvaluation) -> Rows:
    rows = [["Model", "AUROC", "Difference", "AUPRC", "Brier score"]]
    first = result.ensembles[0].ensemble
    for own in result.ensembles:
        name = own.ensemble + ("" if own.calibrated_on else " (not calibrated)")
        difference = f"{own.difference.bracketed('+')} from {first}" if own.difference else ""
        rows.append([name, own.auroc.bracketed(), difference, own.auprc.bracketed(), own.brier.bracketed()])
        parts = [*((f"{name} alone", part) for name, part in own.members.items()), ("first window", own.first_window)]
        for name, part in parts:
            if part:
                difference = f"{part.difference.bracketed('+')} from {own.ensemble}"
                rows.append([f"↳ {name}", part.auroc.bracketed(), difference, "", ""])
    return rows if len(rows) > 2 else [[*row[:2], *row[3:]] for row in rows]


def threshold_facts(task: TaskDefinition, point: OperatingPoint) -> list[tuple[str, str, str]]:
    """Each figure's name, its value, and the counts behind it."""
    hits, alarms = point.true_positives, point.false_positives
    missed, cleared = point.false_negatives, point.true_negatives
    positive, negative = point.positive_predictive_value, point.negative_predictive_value
    no_event, event = task.happened
    figures = [
        ("Sensitivity", point.sensitivity, f"{hits:,} of {hits + missed:,} who {event} are flagged"),
        ("Specificity", point.specificity, f"{cleared:,} of {cleared + alarms:,} who {no_event} are not"),
        ("Positive predictive value", positive, f"{hits:,} of {hits + alarms:,} flagged {event}"),
        ("Negative predictive value", negative, f"{cleared:,} of {cleared + missed:,} not flagged {no_event}"),
    ]
    return [(name, "undefined" if value is None else rate(value), counts) for name, value, counts in figures]


def threshold_title(point: OperatingPoint, calibrated: bool) -> str:
    return f"Flagging notes at {threshold_words(point.threshold, calibrated)}"


def threshold_words(threshold: float, calibrated: bool) -> str:
    return f"a risk of {threshold:.0%} or more" if calibrated else f"a score of {threshold:.2f} or more"


def confusion_rows(task: TaskDefinition, confusion: Sequence[Sequence[int]]) -> Rows:
    names = task.class_names
    rows = ([name, *(f"{count:,}" for count in counts)] for name, counts in zip(names, confusion, strict=True))
    return [["Observed", *names], *rows]


def slice_rows(evaluation: CohortEvaluation, sliced: Slices, task: Task) -> Rows:
    calibrated, definition = evaluation.is_calibrated(task), evaluation.tasks[task].definition
    heads = [wording.capitalised(definition.happened[1]), "Mean risk" if calibrated else "Mean score"]
    events = heads if definition.is_binary else []
    rows = [[wording.capitalised(LENGTH) if sliced.by == LENGTH else sliced.by, "Notes", *events, "AUROC"]]
    for own in sliced.tasks[task]:
        if events:
            events = [f"{own.counts[1]:,} ({rate(own.base_rates[1])})", prediction(own.mean_prediction[1], calibrated)]
        area = own.auroc.bracketed() if own.auroc else f"Too few to judge: {own.not_judged}"
        rows.append([own.name, f"{own.notes:,}", *events, area])
    return rows


def refit_rows(fit: TaskRecalibration) -> Rows:
    rows = [["Measure", "Before", "After, cross-validated"]]
    rows.append(["Brier score", fit.before.brier.bracketed(), fit.after.brier.bracketed()])
    rows.append(["↳ change", "", fit.brier_change.bracketed("+")])
    if fit.before.curve and fit.after.curve:
        curves = (fit.before.curve, fit.after.curve)
        rows.append(["Intercept", *(curve.intercept.bracketed("+", 2) for curve in curves)])
        rows.append(["Slope", *map(_slope, curves)])
    return rows


def refit_verdict(fit: TaskRecalibration) -> str:
    rates = fit.calibration.base_rates
    verdict = "Any change in the Brier score is within chance."
    if fit.brier_change.high < 0 or fit.brier_change.low > 0:
        verdict = f"Recalibration {'improves' if fit.brier_change.high < 0 else 'worsens'} the Brier score."
    if fit.uninformative:
        verdict += " The scores hardly rank these patients, so the fit gives everyone about the base rate."
    return f"New base rate: {' / '.join(map(rate, rates[len(rates) == 2 :]))}. {verdict}"
