"""What the server holds of the Cohort tab for one visitor, and how their upload gets there."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.job import Progress, ScoringJob
from clinexplore.cohort.ranking import Ranking
from clinexplore.cohort.recalibration import Recalibration
from clinexplore.cohort.scoring import ScoredRow
from clinexplore.cohort.slices import Slices
from clinexplore.errors import InputError, quoted
from clinexplore.limits import limits
from clinexplore.tables.columns import ColumnError, Role, find_column, find_columns
from clinexplore.tables.labels import is_unknown, read_died
from clinexplore.tables.reading import load_table
from clinexplore.tables.table import Table
from clinexplore.ui.events import TabState

ROLES: tuple[Role, ...] = ("text", "id", "patient", "died", "stay")
ScoringSetup = tuple[int, str, str]  # all that a row's score depends on: the ensemble, the sections, the text column


@dataclass(repr=False)
class View:
    """How the visitor has arranged the results. It outlasts them, as far as the next ones allow."""

    threshold: float | None = None  # None is the base rate
    slice_by: str | None = None  # None is the note's length
    order: str = "risk"
    ascending: bool = False


@dataclass(repr=False)
class CohortResult:
    choices: Any  # the form's
    progress: Progress
    job: ScoringJob
    evaluation: CohortEvaluation
    ranking: Ranking
    view: View
    slices: Slices
    recalibration: Recalibration | None = None

    @classmethod
    def of(cls, choices: Any, scoring: ScoringJob, view: View) -> "CohortResult":
        progress, job = scoring.progress, scoring.as_it_stands()
        evaluation, ranking = job.evaluate(), job.ranking()
        if view.slice_by and view.slice_by not in job.cohort.sliceable():
            view.slice_by = None
        if view.order not in ranking.page().orders:
            view.order, view.ascending = View.order, View.ascending
        slices = evaluation.sliced(*job.cohort.groups(view.slice_by))
        return cls(choices, progress, job, evaluation, ranking, view, slices)

    @property
    def whole(self) -> CohortEvaluation:
        """With the slices and the recalibration that the page shows."""
        return replace(self.evaluation, slices=(self.slices,), recalibration=self.recalibration)


@dataclass(repr=False)
class OpenTable:
    """A table, and all that lasts as long as it does."""

    table: Table
    synthetic: bool
    scoring: bool | None  # True from Score until Stop: a change is then scored at once. None before Score
    choices: Any = None  # the form's, as they were last worked on
    scored: dict[ScoringSetup, list[ScoredRow]] = field(default_factory=dict)  # so that no change of mind loses work
    view: View = field(default_factory=View)


class CohortState(TabState[CohortResult]):
    GONE = "These results are no longer on the server. Score the table again."

    opened: OpenTable | None = None
    loaded: tuple[int, list[int]] = (0, [])  # the last choice of models that could be loaded


def read_uploads(uploads: Sequence[str]) -> Table:
    """The table is kept in memory, and the upload's copy is removed as soon as it is read."""
    paths = list(map(Path, uploads))
    try:
        return in_memory(paths)
    except InputError as error:
        message = str(error)
        for path in paths:  # the visitor knows the file by its name alone
            message = message.replace(repr(f"{path.parent}{os.sep}")[1:-1], "")
        raise InputError(message) from None
    finally:
        for path in paths:
            path.unlink(missing_ok=True)


def in_memory(paths: Sequence[Path]) -> Table:
    table = load_table(paths, limits=limits())
    return replace(table, name=quoted(paths[0].name)) if len(paths) == 1 else table


def usual_columns(table: Table) -> dict[Role, str | None]:
    """A role is left open where several columns fit it, or where a column such as `label` may not mean death."""
    found: dict[Role, str | None] = dict.fromkeys(ROLES)
    for role in ROLES:
        with suppress(ColumnError):
            found[role] = find_column(table, role)
    if died := found["died"]:
        means = find_columns(table, text=table.columns[0], id="", patient="", stay="").died_means
        try:
            if means == "outcome":
                read_died(next((cell for cell in table.frame[died] if not is_unknown(cell)), ""), means)
        except InputError:
            found["died"] = None
    return found
