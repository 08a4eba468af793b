"""Write CSV and xlsx so that text stays text: never a formula, never cut, whatever characters it has."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from clinexplore.errors import InputError

Cell = str | float | None

XLSX_CELL = 32_767  # UTF-16 code units
_XLSX_OPTIONS = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}  # no temporary file
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
# Where the list separator is the semicolon, a spreadsheet ignores our quotes, and so starts a cell at each semicolon
# and line. A line of a note often starts with a dash, and is let be unless it could call a function or a program.
_FORMULA = re.compile(
    r"""(?:\A|(?<=;))(?=[\s"]*+[=+\-@])
      | (?<=[\r\n\t])(?=[ "]*+(?:=|[+\-@][^\r\n\t]*?(?:[|!]|\w\()))""",
    re.VERBOSE,
)


def no_formula(text: str) -> str:
    """An apostrophe goes before whatever could start a formula. A plain number, such as -5, stays as it is."""
    return text if _NUMBER.fullmatch(text) else _FORMULA.sub("'", text)


def csv_line(cells: Iterable[Cell]) -> bytes:
    """Asked to end lines with a line feed alone, csv and pandas would leave a cell's carriage return unquoted."""
    line = io.StringIO()
    csv.writer(line).writerow(no_formula(cell) if isinstance(cell, str) else cell for cell in cells)
    return _encodable(line.getvalue()).removesuffix("\r\n").encode() + b"\n"


def workbook_bytes(name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    import pandas as pd

    cells = [[_encodable(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    for number, row in enumerate(cells, 2):
        if not all(_fits(cell) for cell in row if isinstance(cell, str)):
            raise InputError(f"Row {number:,} has more in a cell than xlsx's {XLSX_CELL:,} characters. Export CSV.")
    whole = [[*row, *[None] * (len(header) - len(row))] for row in cells]
    frame, file = pd.DataFrame(whole, columns=range(len(header))), io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter", engine_kwargs={"options": _XLSX_OPTIONS}) as writer:
        frame.to_excel(writer, sheet_name=name, header=list(header), index=False, freeze_panes=(1, 1))
        stays_text = writer.book.add_format({"quote_prefix": True})  # even if the cell is edited
        for place in frame.select_dtypes(exclude="number"):
            writer.sheets[name].set_column(place, place, None, stays_text)
    return file.getvalue()


def cell_pieces(text: str) -> list[str]:
    """The text, cut so that each piece fits in a cell of a workbook."""
    text = _encodable(text)
    size = XLSX_CELL // (1 if max(text, default="") <= "\uffff" else 2)  # an emoji takes two code units
    return [text[start : start + size] for start in range(0, max(len(text), 1), size)]


def fills_a_cell(text: str) -> bool:
    """As does whatever Excel has cut short."""
    return len(text) <= XLSX_CELL and len(text.encode("utf-16-le", "surrogatepass")) == 2 * XLSX_CELL


def _fits(text: str) -> bool:
    return len(text.encode("utf-16-le")) <= 2 * XLSX_CELL


def _encodable(text: str) -> str:
    """Half of a surrogate pair, which JSON and file names can hold, is spelt out."""
    return text.encode(errors="backslashreplace").decode()
