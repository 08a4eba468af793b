"""Write CSV and xlsx so that text stays text: never a formula, never cut, whatever characters it has."""

import io
import re
from collections.abc import Iterable, Sequence
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter

from clinexplore.errors import InputError

_CELL = 32_767  # UTF-16 code units
_NOT_IN_XML = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
# Where the list separator is the semicolon, a spreadsheet ignores our quotes, and so starts a cell at each semicolon
# and line. A line of a note often starts with a dash, and is let be unless it could call a function or a program.
_FORMULA = re.compile(
    r"""(?:\A|(?<=;))(?=[\s"]*+[=+\-@])
      | (?<=[\r\n\t])(?=[ "]*+(?:=|[+\-@][^\r\n\t]*?(?:[|!]|\w\()))""",
    re.VERBOSE,
)


class _WriterInMemory(ExcelWriter):
    """openpyxl's own passes each sheet, and so the notes, through a temporary file."""

    def write_worksheet(self, sheet: Any) -> None:
        writer = WorksheetWriter(sheet, out=io.BytesIO())
        writer.write()
        sheet._drawing, sheet._rels = None, writer._rels
        self._archive.writestr(sheet.path[1:], writer.read())
        self.manifest.append(sheet)


def workbook_bytes(rows: Iterable[Sequence[str | float | None]]) -> bytes:
    book = Workbook()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "Scores", "B2"
    for number, row in enumerate(rows, 1):
        for place, value in enumerate(row, 1):
            if not isinstance(value, str):
                sheet.cell(number, place, value)
            elif not _fits(value):
                raise InputError(f"Row {number:,} has more in a cell than xlsx's {_CELL:,} characters. Export CSV.")
            elif value:
                cell = sheet.cell(number, place, _escaped(value))
                cell.data_type, cell.quotePrefix = "s", True  # the prefix keeps it text if it is edited
    file = io.BytesIO()
    _WriterInMemory(book, ZipFile(file, "w", ZIP_DEFLATED)).save()
    return file.getvalue()


def cell_pieces(text: str) -> list[str]:
    """The text, cut so that each piece fits in a cell."""
    pieces: list[str] = []
    while text or not pieces:
        size = _CELL
        while not _fits(text[:size]):
            size = size * 7 // 8
        pieces.append(text[:size])
        text = text[size:]
    return pieces


def _fits(text: str) -> bool:
    return len(_escaped(text).encode("utf-16-le")) <= 2 * _CELL


def _escaped(text: str) -> str:
    """As Excel itself stores the characters that XML cannot hold."""
    return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def no_formula(text: str) -> str:
    """An apostrophe goes before whatever could start a formula. A plain number, such as -5, stays as it is."""
    return text if _NUMBER.fullmatch(text) else _FORMULA.sub("'", text)
