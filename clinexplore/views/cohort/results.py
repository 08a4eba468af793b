"""The parts of a cohort's results, which the page and the report both set."""

from collections.abc import Sequence

from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.recalibration import FOLDS
from clinexplore.cohort.slices import Slices
from clinexplore.cohort.task_evaluation import TaskEvaluation
from clinexplore.outcomes.tasks import TaskDefinition
from clinexplore.stats.curves import OperatingPoint
from clinexplore.views.cohort import plain_text
from clinexplore.views.cohort.plots import calibration_plot, event_plots
from clinexplore.views.markup import Content, Html, card, fact_list, join, tag, text_table

_NO_OUTCOMES = "No outcome that these models predict was given, so there is nothing to validate them against."


def headline(evaluation: CohortEvaluation) -> Html:
    warnings = (
        tag("div.warning", tag("strong", f"⚠ {title}"), tag("p", words), role="note")
        for title, words in plain_text.warnings(evaluation)
    )
    cards = [_outcome(result, evaluation.by_patient) for result in evaluation.tasks.values()]
    return tag(
        "div.cohort",
        tag("p.warning.synthetic", plain_text.SYNTHETIC) if evaluation.synthetic else None,
        tag("div.outcomes", cards) if cards else None,
        tag("div.account", (tag("p.aside", line) for line in plain_text.account(evaluation))),
        (tag("p.caveat", remark) for remark in evaluation.remarks),
        None if cards else tag("p.aside", _NO_OUTCOMES),
        warnings,
    )


def binary_tasks(evaluation: CohortEvaluation) -> Html:
    judged = (own for own in evaluation.tasks.values() if own.definition.is_binary and own.ensembles)
    return join(_binary_task(evaluation, own) for own in judged)


def _binary_task(evaluation: CohortEvaluation, own: TaskEvaluation) -> Html:
    scores = "The calibration plot, the decision curve and these figures read the scores as if they were risks."
    caveat = None if all(one.calibrated_on for one in own.ensembles) else tag("p.caveat", scores)
    plots, facts = event_plots(own, evaluation.synthetic), fact_list(plain_text.calibration_facts(own))
    return card(f"{own.definition.title} in detail", plots, caveat, facts, _models(own), selector=".cohort")


def threshold(evaluation: CohortEvaluation, point: OperatingPoint) -> Html:
    assert evaluation.flagged
    task = evaluation.flagged.definition
    figures = (
        tag("div", tag("dt", name), tag("dd", tag("b", value), tag("small", counts)))
        for name, value, counts in plain_text.threshold_facts(task, point)
    )
    title = plain_text.threshold_title(point, evaluation.is_calibrated(task.name))
    return join(tag("h2", title), tag("dl.cut", figures))


def multiclass_tasks(evaluation: CohortEvaluation) -> Html:
    return join(
        card(
            f"{own.definition.title} in detail",
            _confusion(own.definition, own.confusion),
            _models(own) if own.ensembles else None,
            selector=".cohort",
        )
        for own in evaluation.tasks.values()
        if own.confusion
    )


def slices(evaluation: CohortEvaluation, sliced: Slices) -> Html:
    rows = {task: plain_text.slice_rows(evaluation, sliced, task) for task, own in sliced.tasks.items() if own}
    return join((tag("h3", evaluation.tasks[task].definition.title), text_table(own)) for task, own in rows.items())


def recalibration(evaluation: CohortEvaluation) -> Html:
    assert evaluation.recalibration
    parts: list[Content] = []
    for task, fit in evaluation.recalibration.fits.items():
        verdict, rows = plain_text.refit_verdict(fit), plain_text.refit_rows(fit)
        words = tag("div", tag("h3", evaluation.tasks[task].definition.title), tag("p", verdict), text_table(rows))
        plot = None
        if fit.before.curve and fit.after.curve:
            before = "Before" if evaluation.is_calibrated(task) else "Before (scores)"
            curves = [(before, fit.before.curve), ("After, cross-validated", fit.after.curve)]
            title = "Recalibration" + (" (synthetic)" if evaluation.synthetic else "")
            plot = calibration_plot(title, evaluation.tasks[task].definition, curves)
        parts.append(tag("div.refit", words, plot))
    if parts:
        folds = f"{FOLDS} folds, split by {'patient' if evaluation.by_patient else 'note'}"
        parts.append(tag("p.aside", f"After is measured on held-out notes, in {folds}. The file's fit uses them all."))
    for task, reason in evaluation.recalibration.not_fitted.items():
        parts.append(tag("p.caveat", f"{evaluation.tasks[task].definition.title} was not recalibrated: {reason}."))
    return join(parts)


def _outcome(result: TaskEvaluation, by_patient: bool) -> Html:
    figure, caution = None, plain_text.caution(result)
    if result.ensembles:
        area = result.ensembles[0].auroc
        beside = f"AUROC, 95% interval {area.low:.2f} to {area.high:.2f}"
        figure = tag("p.figure", tag("b", f"{area.value:.2f}"), tag("span", beside))
    title = result.definition.title, tag("span", " among survivors") if result.definition.given_survival else None
    caveat = caution and tag("p.caveat", caution)
    facts = fact_list(plain_text.facts(result, by_patient), wide=False)
    return card(title, figure, caveat, facts, selector=".outcome", data_judged=result.task)


def _models(result: TaskEvaluation) -> Content:
    return tag("h3", "Model by model"), text_table(plain_text.model_rows(result))


def _confusion(task: TaskDefinition, confusion: Sequence[Sequence[int]]) -> Html:
    (corner, *names), *rows = plain_text.confusion_rows(task, confusion)
    head = (
        tag("tr", tag("th", corner, rowspan=2, scope="col"), tag("th", "Predicted as likeliest", colspan=len(names))),
        tag("tr", (tag("th", name, scope="col") for name in names)),
    )
    body = []
    for i, ((name, *cells), counts) in enumerate(zip(rows, confusion, strict=True)):
        shaded = (
            tag("td.right" if i == j else "td", cell, style=f"--share:{counts[j] / max(sum(counts), 1):.0%}")
            for j, cell in enumerate(cells)
        )
        body.append(tag("tr", tag("th", name, scope="row"), shaded))
    return tag("div.table.confusion", tag("table", tag("thead", head), tag("tbody", body)), tabindex=0)
