"""A table whose columns are settled, with the outcomes that it holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from clinexplore.assets import asset
from clinexplore.cohort.evaluation_set import UNKNOWN, ObservedOutcomes, number_patients
from clinexplore.cohort.scoring import NoteRow, format_remarks, note_rows
from clinexplore.cohort.slices import Groups, group_by_length, group_rows
from clinexplore.errors import InputError
from clinexplore.outcomes.tasks import MORTALITY, STAY, Task
from clinexplore.stats.metrics import Labels
from clinexplore.tables.columns import Columns, names_ids
from clinexplore.tables.labels import AmbiguousDeath, StayUnit, is_unknown, read_died, stay_reader
from clinexplore.tables.table import Table

EXAMPLE = asset("cohort", "ward.synthetic.csv")
LENGTH = "note length"
_LONGEST_TITLE, _MOST_TITLE_WORDS = 60, 4


@dataclass(frozen=True, repr=False)
class Cohort:
    table: Table
    columns: Columns
    observed: ObservedOutcomes
    remarks: list[str]  # what the reader of its figures should know
    synthetic: bool = False

    @cached_property
    def notes(self) -> list[NoteRow]:
        return list(note_rows(self.table, self.columns))

    def title(self, column: str) -> str:
        """Fit for a result that holds no note and no id."""
        named = _has_header(self.columns) and column.isprintable() and len(column) <= _LONGEST_TITLE
        return column if named else f"column {self.table.columns.index(column) + 1}"

    def roles(self) -> dict[str, str]:
        picked = {role: getattr(self.columns, role) for role in ("text", "id", "patient", "died", "stay")}
        return {role: self.title(column) for role, column in picked.items() if column}

    def sliceable(self) -> list[str]:
        """The columns that hold neither the notes nor ids."""
        known = self.table.frame[~self.table.frame[self.columns.text].map(is_unknown)]
        has_a_note = known.eq(known[self.columns.text], axis="index").any()
        barred = {self.columns.text, self.columns.id, self.columns.patient}
        return [name for name in self.table.columns if not (name in barred or has_a_note[name] or names_ids(name))]

    def groups(self, column: str | None) -> tuple[str, Groups]:
        """What the slices are by, and their rows. None slices by note length."""
        if column is None:
            return LENGTH, group_by_length(note.text for note in self.notes)
        if column not in self.sliceable():
            raise InputError("Results cannot be sliced by the notes, their ids or their patients.")
        return self.title(column), group_rows(list(self.table.frame[column]), self.observed.patients)


def read_cohort(table: Table, columns: Columns, unit: StayUnit | None = None, synthetic: bool = False) -> Cohort:
    """Raises `AmbiguousStay` or `AmbiguousDeath` where the user must say what a column means."""
    if columns.text in (columns.patient, columns.died, columns.stay) or (columns.died and columns.died == columns.stay):
        raise InputError("The text, the deaths and the stays must each have a column of their own.")
    remarks, labels = [*table.remarks, *format_remarks(table, columns)], dict[Task, Labels]()
    if not _has_header(columns):
        remarks.append("The first row was taken for the header, though it looks like a note, and was not scored.")
    if columns.died:
        read_death = partial(read_died, means=columns.died_means)
        labels[MORTALITY] = _labels(table.frame[columns.died], "deaths", read_death, remarks)
        if columns.died_means == "survived":
            remarks.append("By its name, the outcome's column is of survival: 1, yes or true is read as survived.")
    if columns.stay:
        read_stay = stay_reader(columns.stay, table.frame[columns.stay], unit)
        labels[STAY] = _labels(table.frame[columns.stay], "stays", read_stay, remarks)
        if not columns.died:
            remarks.append("No column says who died, so stay is judged as if every patient had survived.")
    names, notes = [""] * table.count, table.frame[columns.text]
    if columns.patient:
        names = ["" if is_unknown(name) else name for name in table.frame[columns.patient]]
        if unnamed := names.count(""):
            remarks.append(f"No patient is named in {_rows(unnamed)}: each counts as a new patient.")
    elif repeats := sum(not is_unknown(text) for text in notes[notes.duplicated()]):
        doubt = "If those are not new patients, the intervals are too narrow."
        remarks.append(f"An earlier note is repeated in {_rows(repeats)}. {doubt}")
    return Cohort(table, columns, ObservedOutcomes(labels, number_patients(names)), remarks, synthetic)


def _labels(cells: pd.Series, kind: str, read: Callable[[str], int | None], remarks: list[str]) -> Labels:
    labels, unread, first = np.full(len(cells), UNKNOWN), 0, ""
    for place, (number, cell) in enumerate(cells.items()):
        try:
            if (label := read(cell)) is not None:
                labels[place] = label
        except AmbiguousDeath:
            raise
        except InputError as error:
            unread, first = unread + 1, first or f"Row {number:,} is the first: {error}"
    if unread:
        rows = _rows(unread)
        remarks.append(f"The column of {kind} cannot be read in {rows}, counted as without an outcome. {first}")
    return labels


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _has_header(columns: Columns) -> bool:
    return len(columns.text) <= _LONGEST_TITLE and len(columns.text.split()) <= _MOST_TITLE_WORDS
