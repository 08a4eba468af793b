"""What the server holds of the Cohort tab for one visitor, and how their upload gets there."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinexplore.cohort.cohort import Coding, Cohort
from clinexplore.cohort.comparators import ComparatorChoice, comparator_choices
from clinexplore.cohort.disagreement import Disagreement, disagreements
from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.job import Progress, ScoringJob
from clinexplore.cohort.ranking import Ranking
from clinexplore.cohort.recalibration import Recalibration
from clinexplore.cohort.reliance.explained import ExplainedNote
from clinexplore.cohort.reliance.job import RelianceJob
from clinexplore.cohort.reliance.result import Reliance
from clinexplore.cohort.scoring import ScoredRow
from clinexplore.cohort.slices import Slices
from clinexplore.errors import InputError, quoted
from clinexplore.limits import limits
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.tasks import TaskDefinition
from clinexplore.tables.columns import ROLES, ColumnError, Role, death_column, find_column
from clinexplore.tables.deaths import Meaning, could_be_deaths, outcome_values
from clinexplore.tables.labels import StayUnit
from clinexplore.tables.reading import load_table, loaded
from clinexplore.tables.table import Layout, Table
from clinexplore.tables.workbook import AmbiguousSheet
from clinexplore.ui.events import TabState

if TYPE_CHECKING:
    from clinexplore.cohort.fitting.encoding import EncodedRow
    from clinexplore.outcomes.ensemble import Ensemble

# All that a note's score depends on: the ensemble, the sections, and the columns that make up its text
ScoringSetup = tuple[int, str, tuple[str | None, ...]]
Explained = dict[Target, dict[int, ExplainedNote]]  # by row


@dataclass(repr=False)
class View:
    """How the visitor has arranged the results. It outlasts them, as far as the next ones allow."""

    threshold: float | None = None  # None is the base rate
    slice_by: str | None = None  # None is the note's length
    comparator: ComparatorChoice | None = None
    order: str = "risk"
    ascending: bool = False


@dataclass(repr=False)
class Explainable:
    """A model and the notes that it has predicted for, and what it was found to rely on."""

    ensemble: "Ensemble"
    position: int | None  # in the pool; None for the visitor's own
    cohort: Cohort
    evaluation: CohortEvaluation
    rows: list[int]
    explained: Explained = field(default_factory=dict)
    view: View = field(default_factory=View)
    job: RelianceJob | None = None
    reliance: Reliance | None = None

    @property
    def outcomes(self) -> list[tuple[TaskDefinition, int]]:
        """A binary task's event, and each class of the others. Those that the table has come first."""
        tasks = sorted(self.ensemble.definitions.values(), key=lambda task: task.name not in self.evaluation.tasks)
        return [(task, label) for task in tasks for label in task.shown_labels]

    def begin(self, task: TaskDefinition, label: int, size: int) -> None:
        flagged, explained = self.evaluation.flagged, self.explained.setdefault(Target(task.name, label), {})
        threshold = self.view.threshold if flagged and flagged.task == task.name else None
        self.job = RelianceJob(self.cohort, self.evaluation, self.rows, task, label, size, threshold, explained)
        self.reliance = None


@dataclass(repr=False)
class CohortResult:
    choices: Any  # the form's
    progress: Progress
    job: ScoringJob
    evaluation: CohortEvaluation
    ranking: Ranking
    view: View
    slices: Slices
    comparators: list[ComparatorChoice]  # on offer
    disagreements: list[Disagreement]
    explainable: Explainable
    recalibration: Recalibration | None = None

    @classmethod
    def of(cls, choices: Any, scoring: ScoringJob, view: View, explained: Explained) -> "CohortResult":
        progress, job = scoring.progress, scoring.as_it_stands()
        evaluation, ranking = job.evaluate(), job.ranking()
        if view.slice_by and view.slice_by not in job.cohort.sliceable():
            view.slice_by = None
        if view.order not in ranking.page().orders:
            view.order, view.ascending = View.order, View.ascending
        slices = evaluation.sliced(*job.cohort.groups(view.slice_by))
        offered = comparator_choices(job.cohort) if evaluation.comparable else []
        rows = job.predicted_rows
        explainable = Explainable(job.ensembles[0], choices.ensemble, job.cohort, evaluation, rows, explained, view)
        differing = list(disagreements(job))
        result = cls(choices, progress, job, evaluation, ranking, view, slices, offered, differing, explainable)
        result.compare(view.comparator if view.comparator in offered else None)
        return result

    def compare(self, choice: ComparatorChoice | None) -> None:
        self.evaluation = self.evaluation.compared([self.job.comparator(choice)] if choice else [])
        self.view.comparator = choice

    @property
    def whole(self) -> CohortEvaluation:
        """With the slices and the recalibration that the page shows."""
        return replace(self.evaluation, slices=(self.slices,), recalibration=self.recalibration)


@dataclass(repr=False)
class OpenTable:
    """A table, and all that lasts as long as it does."""

    name: str
    table: Table
    synthetic: bool = False
    sheet_in_doubt: bool = False
    scoring: bool | None = None  # True from Score until Stop: a change is then scored at once. None before Score
    choices: Any = None  # the form's, as they were last worked on
    scored: dict[ScoringSetup, list[ScoredRow]] = field(default_factory=dict)  # so that no change of mind loses work
    encoded: dict[ScoringSetup, list["EncodedRow"]] = field(default_factory=dict)  # likewise, for training
    explained: dict[ScoringSetup, Explained] = field(default_factory=dict)
    view: View = field(default_factory=View)
    tasks: Sequence[TaskDefinition] = ()  # of the ensemble that is chosen
    cohort: Cohort | None = None  # as the preview shows it
    meanings: dict[str, dict[str, Meaning]] = field(default_factory=dict)  # the visitor's answers, by column
    units: dict[str, StayUnit] = field(default_factory=dict)

    def coding(self, roles: Mapping[Role, str]) -> Coding:
        return Coding(self.units.get(roles.get("stay", "")), self.meanings.get(roles.get("died", ""), {}))

    def reread(self, layout: Layout) -> "OpenTable":
        if self.table.reread is None:
            raise InputError("This table has no sheet or header row to choose.")
        table = loaded(replace(self.table.reread(layout), name=self.table.name), limits())
        return OpenTable(self.name, table, self.synthetic)


class CohortState(TabState[CohortResult]):
    GONE = "These results are no longer on the server. Score the table again."

    opened: OpenTable | None = None
    chosen: int = 0  # the ensemble to judge, which may be picked before a table is open
    loaded: tuple[int, list[int]] = (0, [])  # the last choice of models that could be loaded

    def open_table(self) -> OpenTable:
        if self.opened is None:
            raise InputError("The table is no longer on the server. Open it again.")
        return self.opened


def read_uploads(uploads: Sequence[str]) -> OpenTable:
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


def in_memory(paths: Sequence[Path]) -> OpenTable:
    try:
        table, in_doubt = load_table(paths, limits=limits()), False
    except AmbiguousSheet as doubt:
        table, in_doubt = loaded(doubt.likeliest, limits()), True
    if len(paths) > 1:
        return OpenTable("Text files", table)
    return OpenTable(paths[0].name, replace(table, name=quoted(paths[0].name)), sheet_in_doubt=in_doubt)


def usual_columns(table: Table) -> dict[Role, str]:
    """A role is left open where several columns fit it, or where a column such as `status` is not about death."""
    found = {}
    for role in ROLES:
        with suppress(ColumnError):
            if column := find_column(table, role):
                found[role] = column
    if (died := found.get("died")) and death_column(died) == "outcome":
        values = outcome_values(died, table.frame[died].to_dict(), "outcome", {})
        if not could_be_deaths(list(values.values())):
            del found["died"]
    return found
