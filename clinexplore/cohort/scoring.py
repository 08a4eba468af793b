"""Score the rows of a table in short steps, keeping only what a cohort's figures need."""

import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from clinexplore.errors import InputError
from clinexplore.limits import Limits
from clinexplore.notes.note import Note, read_note
from clinexplore.outcomes.prediction import Prediction, Probabilities, TaskPrediction
from clinexplore.outcomes.tasks import Task
from clinexplore.tables.columns import Columns
from clinexplore.tables.labels import is_unknown
from clinexplore.tables.table import Row

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble

OK = "ok"
_WORK_A_STEP = 1e12  # characters times parameters: a second or two on two cores
_MOST_CHARACTERS, _MOST_ROWS = 200_000, 64
_PLAINLY_AN_ID = re.compile(r"(?=.*\d)\S{1,64}")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]{3,8}[?!]")


@dataclass(frozen=True, slots=True)
class TaskScore:
    probabilities: Probabilities  # calibrated, if `calibrated`; otherwise the same as the raw ones
    raw_probabilities: Probabilities
    first_window: Probabilities  # raw, had each member stopped after its first chunk
    members: dict[str, Probabilities]  # raw, by name
    calibrated: bool


@dataclass(frozen=True, slots=True, repr=False)
class ScoredRow:
    id: str  # as typed; with no id column, the row's place counted from 1
    status: str  # OK, or why the row was not scored
    characters: int  # the note's length
    warnings: tuple[str, ...] = ()  # each code once
    tasks: dict[Task, TaskScore] = field(default_factory=dict)  # the ensemble's; none unless the status is OK

    @property
    def ok(self) -> bool:
        return self.status == OK


def score_rows(
    ensemble: "Ensemble",
    rows: Iterable[Row],
    columns: Columns,
    sections: str = "admission",
    lock: AbstractContextManager[object] | None = None,
    limits: Limits | None = None,
    skip: int = 0,
) -> Iterator[list[ScoredRow]]:
    """One scored row for each row, in order, a step at a time. A bad row has its reason as its status.

    `lock`, such as a lock, is held around each step's model calls and never across a yield. With `limits`, a note
    past its `characters` is not scored. The first `skip` rows are left out. Where steps end depends only on the
    rows and the ensemble, so that the others get the very numbers that they would have had.
    """
    done = 0
    for step in _steps(rows, columns.text, _characters_per_step(ensemble)):
        if done + len(step) > skip:
            notes = [_note(row, columns.text, sections, limits) for row in step]
            with lock or nullcontext():
                predictions = iter(ensemble.predict_notes([note for note in notes if isinstance(note, Note)]))
            results = [next(predictions) if isinstance(note, Note) else note for note in notes]
            scored = [
                _scored(row_id(row, columns, place), len(row.cells[columns.text]), result)
                for place, (row, result) in enumerate(zip(step, results, strict=True), done + 1)
            ]
            yield scored[max(skip - done, 0) :]
        done += len(step)


def row_id(row: Row, columns: Columns, place: int) -> str:
    """In a malformed row, words of a note may stand where the id should. They are withheld."""
    if columns.id is None:
        return str(place)
    typed = row.cells[columns.id]
    return typed if not row.shifted or _PLAINLY_AN_ID.fullmatch(typed) else ""


def _characters_per_step(ensemble: "Ensemble") -> float:
    parameters = sum(member.describe().cpu_parameters for member in ensemble.members.values())
    return min(_WORK_A_STEP / max(parameters, 1), _MOST_CHARACTERS)


def _steps(rows: Iterable[Row], text: str, characters: float) -> Iterator[list[Row]]:
    step, size = [], 0
    for row in rows:
        step.append(row)
        size += len(row.cells[text])
        if size >= characters or len(step) == _MOST_ROWS:
            yield step
            step, size = [], 0
    if step:
        yield step


def _note(row: Row, column: str, sections: str, limits: Limits | None) -> Note | InputError:
    text = row.cells[column]
    if row.problem:
        return InputError(row.problem)
    if column in row.nested:
        return InputError("The note is a list or an object, not text.")
    if limits and len(text) > limits.characters:
        return InputError(f"The note has {len(text):,} characters; the limit is {limits.characters:,}.")
    if text.strip() == column:
        return InputError("The row repeats the header.")
    if text.strip() and (is_unknown(text) or _SPREADSHEET_ERROR.fullmatch(text)):
        return InputError("The note is missing: its cell holds NA or the like, or a spreadsheet's error.")
    try:
        return read_note(text, sections)
    except InputError as refusal:
        return refusal


def _scored(key: str, characters: int, result: Prediction | InputError) -> ScoredRow:
    if isinstance(result, InputError):
        return ScoredRow(key, str(result), characters)
    codes = tuple(dict.fromkeys(warning.code for warning in result.warnings))
    return ScoredRow(key, OK, characters, codes, {task: _task_score(own) for task, own in result.tasks.items()})


def _task_score(result: TaskPrediction) -> TaskScore:
    members = {member.name: member.probabilities for member in result.members}
    calibrated = result.calibration is not None
    return TaskScore(result.probabilities, result.raw_probabilities, result.first_window, members, calibrated)
