"""A cohort's results as a file to keep: HTML with its charts, or JSON."""

import json
from collections.abc import Sequence

from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.disagreement import Disagreement
from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.ranking import RankingPage
from clinexplore.cohort.reliance.result import Reliance
from clinexplore.views import wording
from clinexplore.views.charts import chart_scripts
from clinexplore.views.cohort import comparisons, disagreement, plain_text, results
from clinexplore.views.cohort.notes_table import notes_table
from clinexplore.views.cohort.reliance import reliance_card
from clinexplore.views.document import document, model_facts, versions
from clinexplore.views.markup import Html, card, fact_list, join, tag

LISTED = 100  # notes, in a report that holds any


def cohort_report(
    evaluation: CohortEvaluation,
    threshold: float | None = None,
    notes: RankingPage | None = None,
    reliances: Sequence[Reliance] = (),
    disagreements: Sequence[Disagreement] = (),
    cohort: Cohort | None = None,
) -> Html:
    """Without `notes` it holds no id and no word of a note. With them, `cohort` names the notes in `disagreements`."""
    differing = disagreement.disagreement_tables(disagreements, evaluation, cohort if notes else None)
    point = evaluation.operating_point(threshold)
    settings = [
        *(fact for file in evaluation.files for fact in model_facts(file)),
        ("Sections read", evaluation.sections),
        ("Columns", "; ".join(f"{role}: {name}" for role, name in evaluation.columns.items())),
        *([("Method", plain_text.method(evaluation.by_patient))] if evaluation.tasks else []),
    ]
    listed = notes and f"Notes: {len(notes.notes):,} of {wording.count(notes.rows, 'row')}"
    contents = join(
        results.headline(evaluation),
        results.binary_tasks(evaluation),
        tag("section.card", results.threshold(evaluation, point)) if point else None,
        results.multiclass_tasks(evaluation),
        (card(f"By {own.by}", results.slices(evaluation, own)) for own in evaluation.slices),
        (reliance_card(own if notes else own.without_text()) for own in reliances),
        _section(disagreement.TITLE, disagreement.ABOUT if notes else "The notes are not listed here.", differing),
        _section(comparisons.COMPARATORS, comparisons.ABOUT_COMPARATORS, comparisons.comparisons(evaluation)),
        _section(comparisons.POOLING, comparisons.ABOUT_POOLING, comparisons.pooling(evaluation)),
        card("Recalibrated to this cohort", results.recalibration(evaluation)) if evaluation.recalibration else None,
        card(listed, notes_table(notes)) if notes and listed else None,
        card("Models and settings", fact_list(settings)),
    )
    holds = "This file holds ids and text from the notes." if notes else "This file holds no id and no note text."
    return document("Cohort report", contents, subtitle=holds, scripts=chart_scripts(contents))


def _section(title: str, about: str, contents: Html) -> Html | None:
    return card(title, tag("p.aside", about), contents) if contents else None


def cohort_json(evaluation: CohortEvaluation, reliances: Sequence[Reliance] = ()) -> str:
    models = {file.name: dict(model_facts(file)[1:]) for file in evaluation.files}
    added = {"relies_on": [own.to_dict() for own in reliances], "models": models, "versions": versions()}
    return json.dumps(evaluation.to_dict() | added, allow_nan=False)
