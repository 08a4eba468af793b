"""Scored rows as CSV or xlsx. Users' text never runs as a formula, and a note is there only on request.

In xlsx every id and note is a text cell, exactly as typed. CSV has no such thing, so there safety comes first:
007, NA and -5 stay as they are, and =1+1 becomes '=1+1.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from clinexplore.cohort.scoring import ScoredRow
from clinexplore.errors import InputError
from clinexplore.outcomes.tasks import DIED, LABELS, MORTALITY, STAY
from clinexplore.views.formulas import no_formula

Cell = str | float | None

HEADER = ("id", "status", "p_died", *(f"p_stay_{i}" for i in range(len(LABELS[STAY]))), "warnings", "calibrated")
_XLSX_CELL = 32_767  # UTF-16 code units
_NOT_IN_XML = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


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
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if any(len(list(_pieces(row.id))) > 1 for row in rows):
        raise InputError(f"An id is longer than the {_XLSX_CELL:,} characters of an xlsx cell. Export CSV instead.")
    notes = [[] for _ in rows] if texts is None else [list(_pieces(text)) for text in texts]
    parts = 0 if texts is None else max(map(len, notes), default=1)
    book = Workbook()  # the write-only kind would pass the notes through a temporary file
    sheet = book.active
    sheet.title, sheet.freeze_panes = "Scores", "B2"

    def typed(value: Cell) -> object:
        cell = WriteOnlyCell(sheet, value or None if isinstance(value, str) else value)
        if value and isinstance(value, str):
            cell.data_type, cell.number_format = "s", "@"
        return cell

    sheet.append([*HEADER, *(f"text_{part}" if part > 1 else "text" for part in range(1, parts + 1))])
    for row, pieces in zip(rows, notes, strict=True):
        cells = [_escaped(cell) if isinstance(cell, str) else cell for cell in _cells(row)]
        sheet.append([typed(cell) for cell in (*cells, *pieces)])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _cells(row: ScoredRow) -> list[Cell]:
    death, stay = row.tasks.get(MORTALITY), row.tasks.get(STAY)
    died = death.probabilities[LABELS[MORTALITY].index(DIED)] if death else None
    stays = stay.probabilities if stay else [None] * len(LABELS[STAY])
    calibrated = " ".join(task for task, score in row.tasks.items() if score.calibrated)
    numbers = (None if p is None else float(f"{p:.8g}") for p in (died, *stays))
    return [row.id, row.status, *numbers, " ".join(row.warnings), calibrated]


def _encodable(text: str) -> str:
    """Half of a surrogate pair, which JSON and file names can hold, is spelt out."""
    return text.encode(errors="backslashreplace").decode()


def _escaped(text: str) -> str:
    """As Excel itself stores the characters that XML cannot hold."""
    return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", _encodable(text))


def _pieces(text: str) -> Iterator[str]:
    while True:
        size = _XLSX_CELL
        while len((piece := _escaped(text[:size])).encode("utf-16-le")) > 2 * _XLSX_CELL:
            size = size * 7 // 8
        yield piece
        if not (text := text[size:]):
            return
