"""Read xlsx and Parquet, whose cells have types, as the text that a person would have typed."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from decimal import Decimal
from functools import partial
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from clinexplore.errors import InputError, quoted
from clinexplore.tables.columns import HEADER_WITHIN, Names, column_places, find_header, width
from clinexplore.tables.table import Row, RowStream, Table, padded

Sheets = dict[str, Callable[[], Iterator[list[str]]]]  # each visible sheet's rows, from the top at each call

XLSX = "an xlsx workbook"
_PARQUET_ROWS = 64  # decoded at a time
_SPARE_MEMORY, _BYTES_PER_CELL = 100_000_000, 40
_USUAL_CELL = rb'c r="[A-Z]{1,3}\d+"(?: s="\d+")?(?: t="s"><v>\d+</v>|(?: t="(?:n|b|str|inlineStr)")? ?/?>)'
_UNUSUAL = re.compile(rb"<(?!%b)(?:\w+:)?c[\s/>]|<v>(?:\d{16}|-\d{11}|-?[\d.]+[eE]\+)" % _USUAL_CELL)


@contextmanager
def refusing_damage(path: Path, kind: str) -> Iterator[None]:
    """The libraries raise all sorts of errors for a damaged file, and may quote a cell in them."""
    try:
        yield
    except InputError:
        raise
    except Exception:
        raise InputError(f"{quoted(path)} is damaged, or is not {kind}. Save it again, as xlsx or CSV.") from None


def workbook_table(path: Path, names: Names) -> Table:
    """The one visible sheet that has the notes. A formula gives the value that was saved with it."""
    with refusing_damage(path, XLSX):
        sheets = _calamine_sheets(path) if _suits_calamine(path) else _openpyxl_sheets(path)
        tops = {title: list(islice(sheet(), 2 * HEADER_WITHIN)) for title, sheet in sheets.items()}
    headers = [header for title, top in tops.items() if (header := find_header({title: top}, names))]
    if not headers:
        raise InputError(f"{quoted(path)} is empty, or has no header in its first {HEADER_WITHIN} rows.")
    with_notes = [header for header in headers if "text" in column_places(header.titles, names)]
    header, *others = [header for header in with_notes if len(header.titles) > 1] or with_notes or headers
    if others:
        raise InputError(
            f"{quoted(path)} has {len(others) + 1} sheets that could hold the notes. Save the one to read by itself."
        )

    def rows() -> RowStream:
        with refusing_damage(path, XLSX):
            below = islice(enumerate(sheets[header.source](), 1), header.index + 1, None)
            yield from (Row(number, padded(cells, len(header.titles))) for number, cells in below if width(cells))

    remark = f"Of the workbook's {len(headers)} sheets, only {quoted(header.source)} is read."
    return Table(quoted(path), header.titles, rows, header.remarks + (remark,) * (len(headers) > 1))


def _suits_calamine(path: Path) -> bool:
    """calamine is far quicker than openpyxl, but it loses errors such as #NAME?, huge numbers and the zeros of 007.

    It also lays out a whole grid and copies each shared text into it, so one far-off cell could exhaust the memory.
    """
    from xlsxwriter.utility import xl_cell_to_rowcol

    with ZipFile(path) as archive:
        parts = {name.lower(): archive.read(name) for name in archive.namelist() if name.lower().endswith(".xml")}
    if "xl/workbook.xml" not in parts or re.search(rb'formatCode="00+"', parts.get("xl/styles.xml", b"")):
        return False
    shared = re.split(rb"</si>|<si ?/>", parts.get("xl/sharedstrings.xml", b""))
    lengths, memory = {b"%d" % index: len(text) for index, text in enumerate(shared[:-1])}, 0.0
    for sheet in (part for part in parts.values() if b"sheetData" in part):
        if _UNUSUAL.search(sheet):
            return False
        columns = (xl_cell_to_rowcol(f"{name.decode()}1")[1] + 1 for name in set(re.findall(rb'<c r="([A-Z]+)', sheet)))
        rows = map(int, set(re.findall(rb'<c r="[A-Z]+(\d+)', sheet)))
        memory += _BYTES_PER_CELL * max(columns, default=0) * max(rows, default=0)
        memory += sum(lengths.get(index, inf) for index in re.findall(rb't="s"><v>(\d+)', sheet))
    return memory <= _SPARE_MEMORY + 4 * sum(map(len, parts.values()))


def _calamine_sheets(path: Path) -> Sheets:
    def as_text(rows: list[list[Any]]) -> Iterator[list[str]]:
        return (list(map(_as_text, row)) for row in rows)

    with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
        return {
            sheet.name: partial(as_text, book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False))
            for sheet in book.sheets_metadata
            if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        }


def _openpyxl_sheets(path: Path) -> Sheets:
    from openpyxl import load_workbook

    def as_text(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # some programs state them wrongly, which would drop rows
        return (list(map(_as_shown, row)) for row in sheet.iter_rows())

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, and some quote a cell
    book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True, keep_links=False)
    return {sheet.title: partial(as_text, sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}


def _as_shown(cell: Any) -> str:
    text = _as_text(cell.value)
    if cell.data_type == "n" and text.isdecimal() and re.fullmatch("0+", cell.number_format):
        return text.zfill(len(cell.number_format))  # 7, shown as 007
    return text and re.sub("_x(00[01][0-9A-Fa-f]|005[Ff])_", lambda escape: chr(int(escape[1], 16)), text)


def parquet_table(path: Path) -> Table:
    def rows() -> RowStream:
        with parquet_file(path) as file:
            batches = file.iter_batches(_PARQUET_ROWS, use_threads=False)
            typed = (row for batch in batches for row in zip(*(c.to_pylist() for c in batch.columns), strict=True))
            for number, values in enumerate(typed, 1):
                nested = [place for place, value in enumerate(values) if isinstance(value, list | dict)]
                cells = ["" if place in nested else _as_text(value) for place, value in enumerate(values)]
                if nested or width(cells):
                    yield Row(number, cells, None, nested)

    with parquet_file(path) as file:
        return Table(quoted(path), file.schema_arrow.names, rows)


@contextmanager
def parquet_file(path: Path) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with refusing_damage(path, "a Parquet file"), ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        yield file


def _as_text(value: Any) -> str:
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if (isinstance(value, float) and value.is_integer()) or (isinstance(value, Decimal) and value == int(value)):
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)
