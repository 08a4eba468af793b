"""Score the rows of a table in short steps, keeping only what a cohort's figures need."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from clinexplore.cohort.pooling import pool_otherwise
from clinexplore.documents.formats import text_format
from clinexplore.documents.reading import read_document
from clinexplore.errors import InputError
from clinexplore.limits import Limits
from clinexplore.notes.note import Note, read_note
from clinexplore.outcomes.prediction import Prediction, Probabilities, TaskPrediction
from clinexplore.outcomes.tasks import Task
from clinexplore.outcomes.work import showing, stepwise
from clinexplore.tables.columns import Columns
from clinexplore.tables.labels import is_unknown
from clinexplore.tables.table import Table, padded
from clinexplore.tables.writing import XLSX_CELL, fills_a_cell

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble
    from clinexplore.outcomes.members.interface import Member

OK = "ok"
_WORK_PER_STEP = 1e12  # characters times parameters: a second or two on two cores
_MOST_CHARACTERS, _MOST_ROWS = 200_000, 64
_PLAINLY_AN_ID = re.compile(r"(?=.*\d)\S{1,64}")
_MISSING = "The note is missing: its cell holds NA or the like, a spreadsheet's error, or a formula with no value."
_CUT_SHORT = f"The note ends at {XLSX_CELL:,} characters, where Excel cuts a cell. Export it again, not through Excel."


@dataclass(frozen=True, slots=True, repr=False)
class NoteRow:
    number: int  # of its row, or of its first row, as a spreadsheet shows it
    id: str  # as typed; with no id column, the note's place counted from 1
    text: str
    problem: str | None  # why the row holds no note to score


@dataclass(frozen=True, slots=True)
class TaskScore:
    probabilities: Probabilities  # calibrated, if `calibrated`; otherwise the same as the raw ones
    raw_probabilities: Probabilities
    first_window: Probabilities  # raw, had each member stopped after its first chunk
    members: dict[str, Probabilities]  # raw, by name
    calibrated: bool
    pooled: dict[str, Probabilities] = field(default_factory=dict)  # raw, by each other way to combine the chunks
    has_several_chunks: bool = False


@dataclass(frozen=True, slots=True, repr=False)
class ScoredRow:
    id: str
    status: str  # OK, or why the row was not scored
    characters: int  # the note's length
    warnings: tuple[str, ...] = ()  # each code once
    tasks: dict[Task, TaskScore] = field(default_factory=dict)  # the ensemble's; none unless the status is OK

    @property
    def ok(self) -> bool:
        return self.status == OK


def note_rows(table: Table, columns: Columns) -> Iterator[NoteRow]:
    """One for each of the table's rows. In a malformed row, words of a note that stand for the id are withheld."""
    text_place, id_place = (table.columns.index(column) for column in (columns.text, columns.id or columns.text))
    for place, row in enumerate(table.rows(), 1):
        cells, problem = padded(row.cells, len(table.columns)), row.problem and f"The row {row.problem}"
        key, text = cells[id_place] if columns.id else str(place), cells[text_place]
        if text_place in row.nested:
            problem = problem or "The note is a list or an object, not text."
        elif text.strip() == columns.text:
            problem = problem or "The row repeats the header."
        elif text.strip() and is_unknown(text):
            problem = problem or _MISSING
        elif fills_a_cell(text):
            problem = problem or _CUT_SHORT
        elif not problem:
            try:
                text = read_document(text).text
            except InputError as refusal:
                problem = str(refusal)
        yield NoteRow(row.number, key if not row.shifted or _PLAINLY_AN_ID.fullmatch(key) else "", text, problem)


def format_remarks(table: Table, columns: Columns) -> list[str]:
    """Says which notes are documents, and not plain text, without the cost of reading them."""
    place, counts = table.columns.index(columns.text), Counter[str]()
    for row in table.rows():
        cell = text_format(padded(row.cells, place + 1)[place])
        counts.update(filter(None, [row.format or (cell and cell.name)]))
    listed = "; ".join(f"{format}, {count:,}" for format, count in counts.most_common())
    return [f"Notes that are not plain text, by format: {listed}."] if counts else []


def score_rows(
    ensemble: "Ensemble",
    rows: Iterable[NoteRow],
    sections: str = "admission",
    lock: AbstractContextManager[object] | None = None,
    limits: Limits | None = None,
    skip: int = 0,
    brief: bool = False,
) -> Iterator[list[ScoredRow]]:
    """One scored row for each row, in order, a step at a time. A bad row has its reason as its status.

    `lock` is held for one batch at a time, and never across a yield. A slow step yields no rows until it is done.
    With `limits`, a note past its `characters` is not scored. The first `skip` rows are left out. Where steps end
    depends only on the rows and the ensemble, so that the others get the very numbers that they would have had.
    `brief` rows lack the other ways to combine chunks, which only an evaluation compares.
    """
    done = 0
    for step in _steps(rows, _characters_per_step(ensemble.members.values())):
        if done + len(step) > skip:
            notes = [_note(row, sections, limits) for row in step]
            work = ensemble.predicting_notes([note for note in notes if isinstance(note, Note)])
            predictions = iter((yield from showing(stepwise(work, lock), lambda _: [])))
            scored = [
                _scored(row, next(predictions) if isinstance(note, Note) else note, brief)
                for row, note in zip(step, notes, strict=True)
            ]
            yield scored[max(skip - done, 0) :]
        done += len(step)


def note_steps(
    members: Iterable["Member"], rows: Iterable[NoteRow], sections: str, limits: Limits | None
) -> Iterator[list[Note | InputError]]:
    """The same steps, for other work on the notes. A row that holds none has its refusal in its place."""
    return ([_note(row, sections, limits) for row in step] for step in _steps(rows, _characters_per_step(members)))


def _characters_per_step(members: Iterable["Member"]) -> float:
    parameters = sum(member.describe().cpu_parameters for member in members)
    return min(_WORK_PER_STEP / max(parameters, 1), _MOST_CHARACTERS)


def _steps(rows: Iterable[NoteRow], characters: float) -> Iterator[list[NoteRow]]:
    step, size = [], 0
    for row in rows:
        step.append(row)
        size += len(row.text)
        if size >= characters or len(step) == _MOST_ROWS:
            yield step
            step, size = [], 0
    if step:
        yield step


def _note(row: NoteRow, sections: str, limits: Limits | None) -> Note | InputError:
    if row.problem:
        return InputError(row.problem)
    if limits and len(row.text) > limits.characters:
        return InputError(f"The note has {len(row.text):,} characters; the limit is {limits.characters:,}.")
    try:
        return read_note(row.text, sections)
    except InputError as refusal:
        return refusal


def _scored(row: NoteRow, result: Prediction | InputError, brief: bool) -> ScoredRow:
    if isinstance(result, InputError):
        return ScoredRow(row.id, str(result), len(row.text))
    codes = tuple(dict.fromkeys(warning.code for warning in result.warnings))
    tasks = {task: _task_score(own, brief) for task, own in result.tasks.items()}
    return ScoredRow(row.id, OK, len(row.text), codes, tasks)


def _task_score(result: TaskPrediction, brief: bool) -> TaskScore:
    members = {member.name: member.probabilities for member in result.members}
    calibrated = result.calibration is not None
    pooling = {} if brief else pool_otherwise(result), result.has_several_chunks
    return TaskScore(result.probabilities, result.raw_probabilities, result.first_window, members, calibrated, *pooling)
