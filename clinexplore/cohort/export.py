"""Scored rows as CSV or xlsx. Users' text never runs as a formula, and a note is there only on request.

In xlsx every id and note is a text cell, exactly as typed. CSV has no such thing, so there safety comes first:
007, NA and -5 stay as they are, and =1+1 becomes '=1+1.
"""

import json
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from clinexplore.cohort.scoring import OK, ScoredRow
from clinexplore.errors import InputError, quoted
from clinexplore.outcomes.tasks import BUILT_IN, Task, TaskDefinition, users_own
from clinexplore.tables.writing import Cell, cell_pieces, csv_line, workbook_bytes

_BUILT_IN_COLUMNS = [column for task in BUILT_IN.values() for column in task.columns if column]
HEADER = ("id", "status", *_BUILT_IN_COLUMNS, "warnings", "calibrated")

Tasks = Sequence[TaskDefinition]  # the ensemble's. Those of the user's own add columns after `HEADER`


def csv_bytes(rows: Sequence[ScoredRow], texts: Sequence[str] | None = None, tasks: Tasks = ()) -> bytes:
    """A whole file in UTF-8, marked as such for Excel. `texts`, one for each row, adds the column `text`."""
    notes = [None] * len(rows) if texts is None else texts
    lines = (csv_row(row, note, tasks) for row, note in zip(rows, notes, strict=True))
    return b"".join([BOM_UTF8, csv_header(texts is not None, tasks), *lines])


def csv_header(with_text: bool, tasks: Tasks = ()) -> bytes:
    return csv_line(_header(tasks) + ["text"] * with_text)


def csv_row(row: ScoredRow, text: str | None = None, tasks: Tasks = ()) -> bytes:
    return csv_line(_cells(row, tasks) if text is None else [*_cells(row, tasks), text])


def xlsx_bytes(rows: Sequence[ScoredRow], texts: Sequence[str] | None = None, tasks: Tasks = ()) -> bytes:
    """As `csv_bytes`. A note too long for one cell goes on in `text_2`, `text_3` and so on."""
    notes = [[] for _ in rows] if texts is None else [cell_pieces(text) for text in texts]
    parts = 0 if texts is None else max(map(len, notes), default=1)
    header = [*_header(tasks), *(f"text_{part}" if part > 1 else "text" for part in range(1, parts + 1))]
    return workbook_bytes("Scores", header, ([*_cells(row, tasks), *own] for row, own in zip(rows, notes, strict=True)))


def probability_columns(tasks: Tasks) -> dict[str, tuple[Task, int]]:
    """Each one's task and label: the built-in ones, then the user's own under names that no other column has."""
    columns: dict[str, tuple[Task, int]] = {}
    for task in (*BUILT_IN.values(), *users_own(tasks)):
        for label, column in enumerate(task.columns):
            if column:
                while column in columns:
                    column += "_"
                columns[column] = task.name, label
    return columns


def _header(tasks: Tasks) -> list[str]:
    return list(dict.fromkeys([*HEADER, *probability_columns(tasks)]))


def _cells(row: ScoredRow, tasks: Tasks) -> list[Cell]:
    calibrated = " ".join(task for task, score in row.tasks.items() if score.calibrated)
    usual, own = _numbers(row, BUILT_IN.values()), _numbers(row, users_own(tasks))
    return [row.id, row.status, *usual, " ".join(row.warnings), calibrated, *own]


def _numbers(row: ScoredRow, tasks: Iterable[TaskDefinition]) -> Iterator[float | None]:
    for task in tasks:
        score = row.tasks.get(task.name)
        for label, column in enumerate(task.columns):
            if column:
                yield float(f"{score.probabilities[label]:.8g}") if score else None


class ResumableOutput:
    """A CSV file of scores that grows a row at a time, and can be carried on after a kill.

    While it is unfinished, a small file beside it holds the digests and settings of the run that it belongs to.
    """

    def __init__(self, path: Path, run: Mapping[str, object], header: bytes, ids: Iterator[str]) -> None:
        """Finds how many of the rows with these `ids` are already done, and changes no file."""
        self.rows = self.unscored = 0
        self._path, self._run, self._header = path, run, header
        self._size = 0  # the bytes that are kept
        with _reporting(self._path):
            self._mark = path.with_name(f"{path.name}.unfinished")
            if path.exists() and path.stat().st_size > len(header) and self._mark.exists():
                self._check_run()
                self._count_rows(ids)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The file is finished only if the block ends without an error."""
        with _reporting(self._path), open(self._path, "r+b" if self._size else "wb") as self._file:
            if self._size:
                self._file.seek(self._file.truncate(self._size))
            else:  # the old rows are gone before the mark claims the file, and the mark is whole before any new row
                self._mark.write_text(json.dumps(self._run), encoding="utf-8")
                self._file.write(self._header)
            yield
        self._mark.unlink(missing_ok=True)

    def add(self, line: bytes, scored: bool) -> None:
        self._file.write(line)
        self._file.flush()
        self.rows += 1
        self.unscored += not scored

    def _check_run(self) -> None:
        try:
            earlier = dict(json.loads(self._mark.read_bytes()))
        except (ValueError, TypeError):
            earlier = {}
        if other := next((name for name, value in self._run.items() if earlier.get(name) != value), None):
            raise self._refusal(f"holds an unfinished run with another {other}")

    def _count_rows(self, ids: Iterator[str]) -> None:
        with open(self._path, "rb") as file:
            if file.readline() != self._header:
                raise self._refusal("was changed after its run stopped")
            self._size = file.tell()
            for line in _whole_rows(file):
                start = csv_line([next(ids, None), OK]).removesuffix(f"{OK}\n".encode())
                if not line.startswith(start):
                    raise self._refusal("was changed after its run stopped")
                self._size += len(line)
                self.rows += 1
                self.unscored += not line.startswith(f"{OK},".encode(), len(start))

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{quoted(self._path)} {cause}. Delete it to start again, or name another output.")


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {quoted(path)}: {error.strerror}.") from None


def _whole_rows(file: BinaryIO) -> Iterator[bytes]:
    """A row ends at a line end outside quotes. What a kill left after the last is passed over."""
    lines, quotes = [], 0
    for line in file:
        lines.append(line)
        quotes += line.count(b'"')
        if quotes % 2 == 0 and line.endswith(b"\n"):
            yield b"".join(lines)
            lines = []
