"""A model that was trained on a cohort: its cautions and its learning curve, for the page, report and terminal."""

from collections.abc import Iterator

from clinexplore.cohort.fitting.result import TaskTraining, Trained
from clinexplore.cohort.reliance.result import Reliance
from clinexplore.outcomes.card import read_card
from clinexplore.views import wording
from clinexplore.views.charts import chart_scripts
from clinexplore.views.cohort import plain_text, results
from clinexplore.views.cohort.reliance import reliance_card
from clinexplore.views.cohort.terminal import aligned, evaluation_text
from clinexplore.views.document import document
from clinexplore.views.markup import Html, Rows, card, join, tag, text_table
from clinexplore.views.models.cards import ensemble_card

_CURVE = "Would more notes help?"


def validation(trained: Trained) -> Html:
    evaluation = trained.evaluation
    curves = (
        (tag("h3", task), text_table(_curve_rows(own)), tag("p", _curve_verdict(own)))
        for task, own in trained.tasks.items()
    )
    return join(
        (tag("p.warning", f"⚠ {caution}", role="note") for caution in cautions(trained)),
        results.headline(evaluation),
        results.binary_tasks(evaluation),
        results.multiclass_tasks(evaluation),
        card(_CURVE, curves, selector=".cohort"),
        tag("p.aside", plain_text.method(evaluation.by_patient)),
    )


def training_report(trained: Trained, reliance: Reliance | None = None) -> Html:
    relied_on = reliance_card(reliance.without_text()) if reliance else None
    contents = join(validation(trained), relied_on, ensemble_card(read_card(trained.ensemble.file)))
    holds = "This file holds no id and no note text."
    return document("Training report", contents, subtitle=holds, scripts=chart_scripts(contents))


def training_text(trained: Trained) -> str:
    lines = []
    for task, own in trained.tasks.items():
        lines += [
            "",
            f"{_CURVE} ({task})",
            *(f"  {line}" for line in (*aligned(_curve_rows(own)), _curve_verdict(own))),
        ]
    lines += [line for caution in cautions(trained) for line in ("", f"Warning: {caution}")]
    return "\n".join([evaluation_text(trained.evaluation, None), *map(wording.printable, lines)])


def cautions(trained: Trained) -> Iterator[str]:
    return (f"{task}: {caution}" for task, own in trained.tasks.items() for caution in own.cautions)


def _curve_rows(training: TaskTraining) -> Rows:
    points = ([f"about {point.notes:,}", point.auroc.bracketed()] for point in training.learning_curve)
    return [["Notes trained on", "AUROC, out of fold"], *points]


def _curve_verdict(training: TaskTraining) -> str:
    verdict = "More notes would probably help." if training.last_gain.low > 0 else "That is no clear gain."
    return f"The last doubling of the notes changed the AUROC by {training.last_gain.bracketed('+')}. {verdict}"
