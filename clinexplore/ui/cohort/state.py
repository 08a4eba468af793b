"""What the server holds of one open page's cohort. It lives in memory, and goes when the page closes."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.job import ScoringJob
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

ROLES: tuple[Role, ...] = ("text", "id", "patient", "died", "stay")


class ScoringSetup(NamedTuple):
    """All that a row's score depends on."""

    ensemble: int
    sections: str
    column: str


@dataclass(repr=False)
class CohortResult:
    job: ScoringJob
    ensemble: int
    evaluation: CohortEvaluation
    listing: Ranking
    order: str = "risk"
    ascending: bool = False
    slices: Slices | None = None
    recalibration: Recalibration | None = None

    @classmethod
    def of(cls, job: ScoringJob, ensemble: int) -> "CohortResult":
        evaluation = job.evaluate()
        return cls(job, ensemble, evaluation, job.ranking(), slices=evaluation.sliced(*job.cohort.groups(None)))

    @property
    def whole(self) -> CohortEvaluation:
        """With the slices and the recalibration that the page shows."""
        slices = (self.slices,) if self.slices else ()
        return replace(self.evaluation, slices=slices, recalibration=self.recalibration)


@dataclass(repr=False)
class CohortState:
    table: Table | None = None
    synthetic: bool = False
    scoring: bool = False  # from Score until Stop: rows that a change leaves unscored are then scored at once
    scored: dict[ScoringSetup, list[ScoredRow]] = field(default_factory=dict)  # so that no change of mind loses work
    shown: CohortResult | None = None
    latest: int = 0  # counts the visitor's actions; work for an earlier one ends at its next step

    def begin(self, table: Table, synthetic: bool) -> None:
        self.table, self.synthetic, self.scoring, self.scored, self.shown = table, synthetic, synthetic, {}, None
        self.latest += 1

    def opened(self) -> Table:
        if self.table is None:
            raise InputError("The table is no longer on the server. Open it again.")
        return self.table

    def result(self) -> CohortResult:
        if self.shown is None:
            raise InputError("These results are no longer on the server. Score the table again.")
        return self.shown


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
