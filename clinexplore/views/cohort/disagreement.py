"""The notes on which two ensembles disagree most, for the page, the report and the terminal."""

from collections.abc import Iterable, Iterator

from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.disagreement import Disagreement
from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.stats.intervals import decimal
from clinexplore.views import wording
from clinexplore.views.cohort.notes_table import note_cells, observed_cell
from clinexplore.views.cohort.plain_text import prediction
from clinexplore.views.markup import Html, Rows, action, join, table, tag

TITLE = "Where the ensembles disagree"
ABOUT = "The notes that the two rank furthest apart. Their scales may differ, so each prediction has its percentile."


def disagreement_tables(found: Iterable[Disagreement], evaluation: CohortEvaluation, cohort: Cohort | None) -> Html:
    """With no cohort, no note is listed."""
    return join(
        (
            tag("h3", wording.short_outcome(own.task, -1)),
            tag("p", agreement(own, evaluation)),
            _table(own, evaluation, cohort) if cohort and own.listed else None,
        )
        for own in found
    )


def agreement(own: Disagreement, evaluation: CohortEvaluation) -> str:
    both = wording.listed(_names(own, evaluation))
    if own.correlation is None:
        return f"One of {both} gives every note the same number."
    notes = wording.count(own.notes, "note")
    return f"The rank correlation of {both} is {decimal(own.correlation, places=2)}, over {notes}."


def disagreement_rows(own: Disagreement, evaluation: CohortEvaluation, cohort: Cohort) -> Rows:
    rows = ([f"{cohort.notes[row].number:,}", *_verdicts(own, row)] for row in own.listed)
    return [["Row", *_names(own, evaluation)], *rows]


def _names(own: Disagreement, evaluation: CohortEvaluation) -> list[str]:
    return [evaluation.files[at].name or "" for at in (0, own.other)]


def _verdicts(own: Disagreement, row: int) -> Iterator[str]:
    for verdict, calibrated in zip(own.listed[row], own.calibrated, strict=True):
        yield f"{prediction(verdict.prediction, calibrated)} (percentile {100 * verdict.percentile:.0f})"


def _table(own: Disagreement, evaluation: CohortEvaluation, cohort: Cohort) -> Html:
    names, has_outcome = _names(own, evaluation), own.task.name in cohort.observed.labels

    def line(row: int) -> Html:
        verdicts = (
            tag("td", action(".id", "open", words, data_ensemble=at, title=f"Open with {name}"), data_column=name)
            for words, name, at in zip(_verdicts(own, row), names, (0, own.other), strict=True)
        )
        return tag("tr", note_cells(cohort, row), verdicts, observed_cell(cohort, own.task, row), data_row=row)

    heads = ["Row", "Note", *names, *["Outcome"] * has_outcome]
    return table(heads, map(line, own.listed), selector=".notes.stacked")
