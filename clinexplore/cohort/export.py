"""Scored rows as CSV or xlsx. Users' text never runs as a formula, and a note is there only on request.

In xlsx every id and note is a text cell, exactly as typed. CSV has no such thing, so there safety comes first:
007, NA and -5 stay as they are, and =1+1 becomes '=1+1.
"""

import csv
import io
from collections.abc import Iterable, Sequence

from clinexplore.cohort.scoring import ScoredRow
from clinexplore.outcomes.tasks import DIED, LABELS, MORTALITY, STAY
from clinexplore.tables.formulas import no_formula

Cell = str | float | None

HEADER = ("id", "status", "p_died", *(f"p_stay_{i}" for i in range(len(LABELS[STAY]))), "warnings", "calibrated")


def csv_bytes(rows: Sequence[ScoredRow], texts: Sequence[str] | None = None) -> bytes:
    """A whole file in UTF-8, as `clinexplore score` writes it. `texts`, one for each row, adds the column `text`."""
    notes = [None] * len(rows) if texts is None else texts
    return csv_header(texts is not None) + b"".join(csv_row(*pair) for pair in zip(rows, notes, strict=True))


def csv_header(with_text: bool) -> bytes:
    return csv_line([*HEADER, "text"] if with_text else HEADER)


def csv_row(row: ScoredRow, text: str | None = None) -> bytes:
    return csv_line(_cells(row) if text is None else [*_cells(row), text])


def csv_line(cells: Iterable[Cell]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(no_formula(_encodable(cell)) if isinstance(cell, str) else cell for cell in cells)
    return (
        line.getvalue().removesuffix("\r\n").encode() + b"\n"
    )  # with "\n" as its line end, csv would not quote a "\r"


def xlsx_bytes(rows: Sequence[ScoredRow], texts: Sequence[str] | None = None) -> bytes:
    """As `csv_bytes`. A note too long for one cell goes on in `text_2`, `text_3` and so on."""
    from clinexplore.tables.workbook import cell_pieces, workbook_bytes

    notes = [[] for _ in rows] if texts is None else [cell_pieces(_encodable(text)) for text in texts]
    parts = 0 if texts is None else max(map(len, notes), default=1)
    header = [*HEADER, *(f"text_{part}" if part > 1 else "text" for part in range(1, parts + 1))]
    return workbook_bytes([header, *([*_cells(row), *pieces] for row, pieces in zip(rows, notes, strict=True))])


def _cells(row: ScoredRow) -> list[Cell]:
    death, stay = row.tasks.get(MORTALITY), row.tasks.get(STAY)
    died = death.probabilities[LABELS[MORTALITY].index(DIED)] if death else None
    stays = stay.probabilities if stay else [None] * len(LABELS[STAY])
    calibrated = " ".join(task for task, score in row.tasks.items() if score.calibrated)
    numbers = (None if p is None else float(f"{p:.8g}") for p in (died, *stays))
    return [_encodable(row.id), row.status, *numbers, " ".join(row.warnings), calibrated]


def _encodable(text: str) -> str:
    """Half of a surrogate pair, which JSON and file names can hold, is spelt out."""
    return text.encode(errors="backslashreplace").decode()
