"""Read any table of notes and outcomes. Messages name the row and never quote a cell."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from clinexplore.errors import InputError, quoted
from clinexplore.notes.note import check_text
from clinexplore.outcomes.ensemble_file import TomlTable
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, STAY, Task, TaskDefinition, define_task
from clinexplore.tables.classes import RARE, class_reader, column_labels, first_rare_row
from clinexplore.tables.columns import USUAL, DeathColumn, Names, bare_header, column_places
from clinexplore.tables.labels import AmbiguousDeath, AmbiguousStay, StayUnit, is_unknown, read_died, stay_reader
from clinexplore.tables.reading import file_table
from training.data.cases import Case, certain
from training.data.mimic import whole_number
from training.data.open_sets.open_cases import split_of
from training.data.tables import numbered_rows, plain_number


class ColumnNames(TomlTable):
    """The headers of a table that does not use the usual ones."""

    text: str | None = None
    id: str | None = None
    patient: str | None = None
    split: str | None = None
    died: str | None = None
    survived: str | None = None
    stay_class: str | None = None
    stay_days: str | None = None


_USUAL = USUAL | {"split": ["split", "partition"], "mimic": ["hadm_id", "hospital_expire_flag"]}
_DEATH_FIELDS: tuple[DeathColumn, ...] = ("died", "survived", "outcome")
_STAY_FIELDS: dict[str, StayUnit] = {"stay_class": "classes", "stay_days": "days"}
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("val", "valid", "validation", "dev"), "val")

WantedTasks = tuple[tuple[Task, tuple[str, ...] | None], ...]  # each with its labels, unless the table is to give them

_Field = TypeVar("_Field", bound=str)
_NumberedRows = Sequence[tuple[int, Mapping[str, str]]]


@dataclass(frozen=True)
class LabelledTable:
    cases: list[Case]
    seeded: bool  # whether any split was drawn here
    has_patients: bool
    from_mimic: bool  # by MIMIC-III's placeholders, or by MIMIC-IV's together with its columns
    remarks: list[str]  # whatever was left out
    definitions: dict[Task, TaskDefinition]


def read_labelled(
    path: Path, source: str, names: ColumnNames, split: str | None = None, tasks: WantedTasks = ()
) -> LabelledTable:
    """`split` is that of a file which holds one. Without it or a column for it, the patients are split 70/10/20.

    A task of the user's own is read from the column of its name. Without `tasks`, death and stay are sought.
    """
    own = {task: labels for task, labels in tasks if task not in BUILT_IN}
    named = names.model_dump(exclude_none=True) | {_field(task): task for task in own}
    taken = {bare_header(header) for header in named.values()}
    columns = {field: [name for name in usual if bare_header(name) not in taken] for field, usual in _USUAL.items()}
    for rivals in (_DEATH_FIELDS, _STAY_FIELDS):
        if not named.keys().isdisjoint(rivals) or 0 < len(own) == len(tasks):
            columns = {field: headers for field, headers in columns.items() if field not in rivals}
    columns |= {field: [header] for field, header in named.items()}
    rows = list(numbered_rows(path, columns, {"text", *named}))
    if not rows:
        raise InputError(f"{quoted(path)} has no rows.")
    death_field, stay_field = _first_filled(rows, _DEATH_FIELDS), _first_filled(rows, _STAY_FIELDS)
    if not (death_field or stay_field or own):
        raise InputError(
            f"{quoted(path)} has no column of labels: died, hospital_expire_flag, los_class, los_days or the like. "
            "Name another with --set columns.died=HEADER or --set columns.stay_days=HEADER, "
            "or an outcome of your own with --set 'tasks.HEADER={}'."
        )
    definitions = BUILT_IN | {task: _definition(path, rows, task, labels) for task, labels in own.items()}
    readers = {task: class_reader(definitions[task].labels) for task in own}
    has_patients, has_splits = (bool(_first_filled(rows, [field])) for field in ("patient", "split"))
    read_stay = _stay_reader(path, columns, rows, stay_field, stay_field in named) if stay_field else None

    cases, stays_of_the_dead = [], 0
    for number, row in rows:
        try:
            died = _death(death_field, row[death_field]) if death_field else None
            stay = read_stay(row[stay_field]) if read_stay and stay_field else None
            classes = {task: read(row[_field(task)]) for task, read in readers.items()}
            key = whole_number(row["id"]) or f"row {number}"
            patient = _patient(row["patient"]) if has_patients else key
            own_split = split or (_split(row["split"]) if has_splits else split_of(plain_number(patient)))
            text = check_text(row["text"])
        except InputError as error:
            raise InputError(f"Row {number:,} of {quoted(path)}: {error}") from None
        stays_of_the_dead += bool(died) and stay is not None
        labels: dict[Task, int | None] = {MORTALITY: died, STAY: None if died else stay, **classes}
        targets = {task: certain(definitions[task], label) for task, label in labels.items() if label is not None}
        cases.append(Case(key, source, patient, own_split, text, targets))

    remarks = []
    if read_stay and stay_field and (codes := _stays_coded_as_missing(rows, stay_field, read_stay)):
        remarks.append(f"Stays such as 999, taken for codes for a missing value: {codes:,}.")
    if unlabelled := sum(not case.targets for case in cases):
        remarks.append(f"Rows with no label, left out: {unlabelled:,}.")
    if stays_of_the_dead:
        remarks.append(f"Deaths left out of length of stay, which is given survival: {stays_of_the_dead:,}.")
    lacks_validation = has_splits and not split and all(case.split != "val" for case in cases)
    if lacks_validation:
        cases = [replace(c, split="val") if c.split == "train" and split_of(c.patient) == "val" else c for c in cases]
        remarks.append("No row is marked for validation, so a seeded tenth of the training patients is held out.")
    seeded = lacks_validation or not (split or has_splits)
    from_mimic = any("[**" in row["text"] or (row["mimic"] and "___" in row["text"]) for _, row in rows)
    return LabelledTable(
        [case for case in cases if case.targets], seeded, has_patients, from_mimic, remarks, definitions
    )


def _field(task: Task) -> str:
    """Apart from the usual fields, since a task may be called "outcome" or "split"."""
    return f"the task {task}"


def _definition(path: Path, rows: _NumberedRows, task: Task, labels: Sequence[str] | None) -> TaskDefinition:
    cells = {number: row[_field(task)] for number, row in rows}
    try:
        definition = define_task(task, labels or column_labels(cells.values()))
        if not labels and (rare := first_rare_row(cells, definition.labels)):
            raise InputError(f"the value in row {rare:,} is in under {RARE} rows. Correct it, or list the labels.")
        return definition
    except InputError as error:
        raise InputError(f"In {quoted(path)}, for {quoted(task)}: {error}") from None


def _first_filled(rows: _NumberedRows, fields: Iterable[_Field]) -> _Field | None:
    return next((field for field in fields if any(row.get(field, "").strip() for _, row in rows)), None)


def _stay_reader(
    path: Path, columns: Names, rows: _NumberedRows, field: str, named: bool
) -> Callable[[str], int | None]:
    titles = file_table(path, columns).titles
    title = titles[column_places(titles, columns)[field][0]]
    try:
        return stay_reader(title, (row[field] for _, row in rows), _STAY_FIELDS[field] if named else None)
    except AmbiguousStay as error:
        advice = "Use --set columns.stay_days=HEADER or --set columns.stay_class=HEADER."
        raise InputError(f"In {quoted(path)}: {error} {advice}") from None


def _stays_coded_as_missing(rows: _NumberedRows, field: str, read: Callable[[str], int | None]) -> int:
    return sum(read(row[field]) is None and not is_unknown(row[field]) for _, row in rows)


def _patient(typed: str) -> str:
    if is_unknown(typed):
        raise InputError("It has no patient, though other rows have one.")
    return whole_number(typed)


def _death(field: DeathColumn, typed: str) -> int | None:
    try:
        return read_died(typed, field)
    except AmbiguousDeath as error:
        raise InputError(f"{error} Say it with --set columns.died=HEADER or --set columns.survived=HEADER.") from None


def _split(typed: str) -> str:
    if (split := _SPLITS.get(typed.strip().casefold())) is None:
        raise InputError("Its split is none of train, val or test.")
    return split
