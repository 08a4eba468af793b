"""A cohort's tables as rows of plain text, the header first."""

from collections.abc import Sequence

from clinexplore.cohort.recalibration import TaskRecalibration
from clinexplore.cohort.slices import Slice
from clinexplore.cohort.task_evaluation import TaskEvaluation
from clinexplore.outcomes.tasks import LABELS, MORTALITY, STAY, Task
from clinexplore.stats.curves import OperatingPoint
from clinexplore.views import wording
from clinexplore.views.cohort.phrases import prediction, rate, slope
from clinexplore.views.models.card_tables import Rows


def model_rows(validation: TaskEvaluation) -> Rows:
    rows = [["Model", "AUROC", "Difference", "AUPRC", "Brier score"]]
    first = validation.ensembles[0].ensemble
    for own in validation.ensembles:
        name = own.ensemble + ("" if own.calibrated_on else " (not calibrated)")
        difference = f"{own.difference.bracketed('+')} from {first}" if own.difference else ""
        rows.append([name, own.auroc.bracketed(), difference, own.auprc.bracketed(), own.brier.bracketed()])
        parts = [*((f"{name} alone", part) for name, part in own.members.items()), ("first window", own.first_window)]
        for name, part in parts:
            if part:
                difference = f"{part.difference.bracketed('+')} from {own.ensemble}"
                rows.append([f"↳ {name}", part.auroc.bracketed(), difference, "", ""])
    return rows if len(rows) > 2 else [[*row[:2], *row[3:]] for row in rows]


def cut_facts(cut: OperatingPoint) -> list[tuple[str, str, str]]:
    """Each figure's name, its value, and the counts behind it."""
    hits, alarms, missed, cleared = cut.true_positives, cut.false_positives, cut.false_negatives, cut.true_negatives
    figures = [
        ("Sensitivity", cut.sensitivity, f"{hits:,} of {hits + missed:,} who died are flagged"),
        ("Specificity", cut.specificity, f"{cleared:,} of {cleared + alarms:,} who survived are not"),
        ("Positive predictive value", cut.positive_predictive_value, f"{hits:,} of {hits + alarms:,} flagged died"),
        (
            "Negative predictive value",
            cut.negative_predictive_value,
            f"{cleared:,} of {cleared + missed:,} not flagged survived",
        ),
    ]
    return [(name, "undefined" if value is None else rate(value), counts) for name, value, counts in figures]


def cut_title(cut: OperatingPoint, calibrated: bool) -> str:
    threshold = f"a risk of {cut.threshold:.0%}" if calibrated else f"a score of {cut.threshold:.2f}"
    return f"Flagging notes at {threshold} or more"


def confusion_rows(confusion: Sequence[Sequence[int]]) -> Rows:
    names = list(map(wording.class_name, LABELS[STAY]))
    rows = ([name, *(f"{count:,}" for count in counts)] for name, counts in zip(names, confusion, strict=True))
    return [["Observed", *names], *rows]


def slice_rows(by: str, task: Task, slices: Sequence[Slice], calibrated: bool) -> Rows:
    deaths = ["Died", "Mean risk" if calibrated else "Mean score"] if task == MORTALITY else []
    rows = [[by, "Notes", *deaths, "AUROC"]]
    for own in slices:
        if deaths:
            deaths = [f"{own.counts[1]:,} ({rate(own.base_rates[1])})", prediction(own.mean_prediction[1], calibrated)]
        area = own.auroc.bracketed() if own.auroc else f"Too few to judge: {own.not_judged}"
        rows.append([own.name, f"{own.notes:,}", *deaths, area])
    return rows


def refit_rows(fit: TaskRecalibration) -> Rows:
    rows = [["Measure", "Before", "After, cross-validated"]]
    after = f"{fit.after.brier.bracketed()}; change {fit.brier_change.bracketed('+')}"
    rows.append(["Brier score", fit.before.brier.bracketed(), after])
    if fit.before.curve and fit.after.curve:
        curves = (fit.before.curve, fit.after.curve)
        rows.append(["Intercept", *(curve.intercept.bracketed("+", 2) for curve in curves)])
        rows.append(["Slope", *map(slope, curves)])
    return rows


def refit_verdict(fit: TaskRecalibration) -> str:
    rates = fit.calibration.base_rates
    verdict = "Any change in the Brier score is within chance."
    if fit.brier_change.high < 0 or fit.brier_change.low > 0:
        verdict = f"Recalibration {'improves' if fit.brier_change.high < 0 else 'worsens'} the Brier score."
    if fit.uninformative:
        verdict += " The scores hardly rank these patients, so the fit gives everyone about the base rate."
    return f"New base rate: {' / '.join(map(rate, rates[len(rates) == 2 :]))}. {verdict}"
