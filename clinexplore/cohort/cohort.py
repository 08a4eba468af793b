"""A table whose columns are settled, with the outcomes that it holds."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clinexplore.assets import asset
from clinexplore.cohort.evaluation_set import UNKNOWN, ObservedOutcomes, number_patients
from clinexplore.cohort.scoring import NoteRow, format_remarks, note_rows
from clinexplore.cohort.slices import Groups, group_by_length, group_rows
from clinexplore.errors import InputError
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, STAY, Task, TaskDefinition, users_own
from clinexplore.stats.metrics import Labels
from clinexplore.tables.classes import class_reader
from clinexplore.tables.columns import Columns, named_column, names_ids
from clinexplore.tables.deaths import Meaning, OutcomeValue, could_be_deaths, in_doubt, outcome_values, own_meaning
from clinexplore.tables.joining import repeated_ids, whole_notes
from clinexplore.tables.labels import (
    AmbiguousDeath,
    StayUnit,
    is_unknown,
    missing_codes,
    plain_cell,
    stay_reader,
    stay_unit,
)
from clinexplore.tables.reading import loaded
from clinexplore.tables.table import Table

EXAMPLE = asset("cohort", "ward.synthetic.csv")
LENGTH = "note length"
_MOST_VALUES = 12  # in a message


@dataclass(frozen=True, repr=False)
class Coding:
    """What the user has said of the outcomes' cells. The rest is understood from the table."""

    unit: StayUnit | None = None
    meanings: Mapping[str, Meaning] = field(default_factory=dict)  # of values in the column of deaths
    rest: Meaning | None = None  # of its values that nothing explains


@dataclass(frozen=True, repr=False)
class Cohort:
    table: Table  # with a row for each note
    columns: Columns
    coding: Coding
    synthetic: bool = False
    own_tasks: Mapping[str, TaskDefinition] = field(default_factory=dict)  # by column; see `with_tasks`

    def with_tasks(self, tasks: Iterable[TaskDefinition]) -> "Cohort":
        """Each task of the user's own is read from the column of its name, which then holds no deaths or stays."""
        found = {named_column(self.table, task.name): task for task in users_own(tasks)}
        own = {column: task for column, task in found.items() if column and column != self.columns.text}
        if own == self.own_tasks:
            return self  # with all that it has read
        died, stay = (None if column in own else column for column in (self.columns.died, self.columns.stay))
        return replace(self, columns=replace(self.columns, died=died, stay=stay), own_tasks=own)

    @cached_property
    def notes(self) -> list[NoteRow]:
        return list(note_rows(self.table, self.columns))

    @cached_property
    def deaths(self) -> dict[str, OutcomeValue]:
        """The values in the column of deaths, by `plain_cell`."""
        if not (column := self.columns.died):
            return {}
        cells, coding = self.table.frame[column].to_dict(), self.coding
        return outcome_values(column, cells, self.columns.died_means, coding.meanings, coding.rest)

    @cached_property
    def unit(self) -> StayUnit | None:
        """Raises `AmbiguousStay`."""
        column = self.columns.stay
        return stay_unit(column, self.table.frame[column], self.coding.unit) if column else None

    @property
    def observed(self) -> ObservedOutcomes:
        """Raises `AmbiguousDeath` or `AmbiguousStay` where the user must say what a column means."""
        return self._read[0]

    @property
    def remarks(self) -> list[str]:
        """What the reader of its figures should know. Raises as `observed` does."""
        return self._read[1]

    @cached_property
    def _read(self) -> tuple[ObservedOutcomes, list[str]]:
        frame, columns, labels = self.table.frame, self.columns, dict[Task, Labels]()
        remarks = [*self.table.remarks, *format_remarks(self.table, columns)]
        if not columns.have_titles:
            remarks.append("The first row was taken for the header, though it looks like a note, and was not scored.")
        remarks += repeated_ids(frame[columns.id]) if columns.id else []
        if columns.died:
            if not self.coding.meanings and in_doubt(values := list(self.deaths.values())):
                raise AmbiguousDeath(f"The table does not say what each outcome means: {listed(values)}.")
            labels[MORTALITY] = _deaths(frame[columns.died], self.deaths, remarks)
        if columns.stay and self.unit:
            read = stay_reader(columns.stay, frame[columns.stay], self.unit)
            labels[STAY] = _classes(frame[columns.stay], read, "of stays", remarks)
            if codes := missing_codes(frame[columns.stay], self.unit):
                typed = " or ".join(sorted(set(codes)))
                remarks.append(f"A stay of {typed} is taken for a code for a missing value, in {_rows(len(codes))}.")
            if not columns.died:
                remarks.append("No column says who died, so stay is judged as if every patient had survived.")
        for column, task in self.own_tasks.items():
            labels[task.name] = _classes(frame[column], class_reader(task.labels), task.name, remarks)
        names, notes = [""] * self.table.count, frame[columns.text]
        if columns.patient:
            names = ["" if is_unknown(name) else name for name in frame[columns.patient]]
            if unnamed := names.count(""):
                remarks.append(f"No patient is named in {_rows(unnamed)}: each counts as a new patient.")
        elif repeats := sum(not is_unknown(text) for text in notes[notes.duplicated()]):
            doubt = "If those are not new patients, the intervals are too narrow."
            remarks.append(f"An earlier note is repeated in {_rows(repeats)}. {doubt}")
        definitions = BUILT_IN | {task.name: task for task in self.own_tasks.values()}
        return ObservedOutcomes(labels, number_patients(names), definitions), remarks

    def title(self, column: str) -> str:
        return self.columns.title(self.table, column)

    def roles(self) -> dict[str, str]:
        own = {f"outcome {task.name}": self.title(column) for column, task in self.own_tasks.items()}
        return self.columns.roles(self.table) | own

    def sliceable(self) -> list[str]:
        """The columns that hold neither the notes nor ids."""
        known = self.table.frame[~self.table.frame[self.columns.text].map(is_unknown)]
        has_a_note = known.eq(known[self.columns.text], axis="index").any()
        barred = {self.columns.text, self.columns.id, self.columns.line, self.columns.patient}
        return [name for name in self.table.columns if not (name in barred or has_a_note[name] or names_ids(name))]

    def groups(self, column: str | None) -> tuple[str, Groups]:
        """What the slices are by, and their rows. None slices by note length."""
        if column is None:
            return LENGTH, group_by_length(note.text for note in self.notes)
        if column not in self.sliceable():
            raise InputError("Results cannot be sliced by the notes, their ids or their patients.")
        return self.title(column), group_rows(list(self.table.frame[column]), self.observed.patients)


def read_cohort(table: Table, columns: Columns, coding: Coding | None = None, synthetic: bool = False) -> Cohort:
    """Joins the rows of each note. It asks nothing yet, so that what is understood so far can be shown."""
    if columns.text in (columns.patient, columns.died, columns.stay) or (columns.died and columns.died == columns.stay):
        raise InputError("The text, the deaths and the stays must each have a column of their own.")
    notes = whole_notes(table, columns)
    return Cohort(table if notes is table else loaded(notes, None), columns, coding or Coding(), synthetic)


def without_a_stray_outcome(cohort: Cohort) -> Cohort:
    """A column that was found by a vague name, such as `status`, is dropped if none of its values suits it.

    So is one of dispositions that the user would be asked about, if another outcome can be judged without it.
    """
    column, values = cohort.columns.died, list(cohort.deaths.values())
    if not column or cohort.columns.died_means != "outcome":
        return cohort
    rest = replace(cohort, columns=replace(cohort.columns, died=None))
    if not could_be_deaths(values):
        return rest
    if cohort.coding.meanings or not (cohort.columns.have_dispositions and in_doubt(values)):
        return cohort
    advice = "To use it, name the values of death with --died-value."
    remark = f"The column {cohort.title(column)} is left out, as it does not say what each value means. {advice}"
    rest = replace(rest, table=replace(rest.table, remarks=(*rest.table.remarks, remark)))
    return rest if any((labels != UNKNOWN).any() for labels in rest.observed.labels.values()) else cohort


def check_outcomes(
    cohort: Cohort, ensemble: str, tasks: Collection[TaskDefinition], advice: str, whole: bool = True
) -> None:
    """Refuses a table that has nothing to judge the ensemble by. `advice` says how the caller names a column.

    Until the models load, `tasks` may not be the whole of theirs, and any outcome will do.
    """
    readable = {task for task, own in cohort.observed.labels.items() if (own != UNKNOWN).any()}
    if not readable:
        if own := users_own(tasks):
            advice = f"{ensemble} needs a column named {' or '.join(repr(task.name) for task in own)}."
        raise InputError(" ".join([f"{cohort.table.name} has no outcome that can be read.", *cohort.remarks, advice]))
    if whole and readable.isdisjoint(names := [task.name for task in tasks]):
        raise InputError(f"{ensemble} predicts none of the outcomes that the table has, only {', '.join(names)}.")


def listed(values: Sequence[OutcomeValue]) -> str:
    """As in "1 = died, 18 rows; 0 = survived, 22 rows". It holds no rare value."""
    shown = [f"{own.name} = {own.meaning or '?'}, {_rows(own.rows)}" for own in values[:_MOST_VALUES]]
    return "; ".join(shown) + f"; and {len(values) - _MOST_VALUES:,} more" * (len(values) > _MOST_VALUES)


def _deaths(cells: pd.Series, values: Mapping[str, OutcomeValue], remarks: list[str]) -> Labels:
    if unexplained := [value for value in values.values() if not value.meaning]:
        rows, first = _rows(sum(value.rows for value in unexplained)), min(value.first_row for value in unexplained)
        remarks.append(
            f"The column of deaths cannot be read in {rows}, counted as without an outcome. Row {first:,} is the first."
        )
    if unusual := [own for own in values.values() if own.meaning not in (None, own_meaning(own.typed, "died"))]:
        remarks.append(f"Outcomes are read as: {listed(unusual)}.")
    label = {"died": 1, "survived": 0}
    return np.array([label.get(values[plain_cell(cell)].meaning or "", UNKNOWN) for cell in cells])


def _classes(cells: pd.Series, read: Callable[[str], int | None], which: str, remarks: list[str]) -> Labels:
    labels, unread, first = np.full(len(cells), UNKNOWN), 0, ""
    for place, (number, cell) in enumerate(cells.items()):
        try:
            if (label := read(cell)) is not None:
                labels[place] = label
        except InputError as error:
            unread, first = unread + 1, first or f"Row {number:,} is the first: {error}"
    if unread:
        remarks.append(f"The column {which} cannot be read in {_rows(unread)}, counted as without an outcome. {first}")
    return labels


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
