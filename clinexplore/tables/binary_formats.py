"""Stream the tables whose cells have types, xlsx and Parquet, as the text that a person would have typed."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from clinexplore.errors import InputError, quoted
from clinexplore.tables.header import HEADER_WITHIN, Names, column_places, find_header, width
from clinexplore.tables.table import RawRow, RawRows, Table

_PARQUET_ROWS = 64  # decoded at a time


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """The libraries raise all sorts of errors for a damaged file, and may quote a cell in them."""
    try:
        yield
    except InputError:
        raise
    except Exception:
        raise InputError(f"{quoted(path)} is damaged, or is not {kind}. Save it again, as xlsx or CSV.") from None


def workbook_table(path: Path, names: Names) -> Table:
    """The one visible sheet that has the notes. A formula gives the value that was saved with it."""
    with _workbook(path) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        tops = {sheet.title: list(islice(_sheet_rows(sheet), 2 * HEADER_WITHIN)) for sheet in sheets}
    headers = [header for title, top in tops.items() if (header := find_header({title: top}, names))]
    if not headers:
        raise InputError(f"{quoted(path)} is empty, or has no header in its first {HEADER_WITHIN} rows.")
    with_notes = [header for header in headers if "text" in column_places(header.titles, names)]
    fitting = [header for header in with_notes if len(header.titles) > 1] or with_notes or headers
    if len(fitting) > 1:
        raise InputError(
            f"{quoted(path)} has {len(fitting)} sheets that could hold the notes. Save the one to read by itself."
        )
    (header,) = fitting

    def records() -> RawRows:
        with _workbook(path) as book:
            for number, cells in islice(enumerate(_sheet_rows(book[header.source]), 1), header.index + 1, None):
                if width(cells):
                    yield RawRow(number, cells)

    remark = f"Of the workbook's {len(headers)} sheets, only {quoted(header.source)} is read."
    return Table(quoted(path), header.titles, records, header.remarks + (remark,) * (len(headers) > 1))


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, and some quote a cell
    with (
        reading(path, "an xlsx workbook"),
        open(path, "rb") as file,
        closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book,
    ):
        yield book


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state them wrongly, which would drop rows
    return ([_sheet_cell(cell) for cell in row] for row in sheet.iter_rows())


def _sheet_cell(cell: Any) -> str:
    if cell.value is None:
        return ""
    text = _as_text(cell.value)
    if cell.data_type == "n" and text.isdecimal() and re.fullmatch("0+", cell.number_format):
        return text.zfill(len(cell.number_format))  # 7, shown as 007
    return re.sub("_x(00[01][0-9A-Fa-f]|005[Ff])_", lambda escape: chr(int(escape[1], 16)), text)


def parquet_table(path: Path) -> Table:
    with parquet_file(path) as file:
        titles = file.schema_arrow.names

    def records() -> RawRows:
        with parquet_file(path) as file:
            batches = file.iter_batches(_PARQUET_ROWS, use_threads=False)
            rows = (row for batch in batches for row in zip(*(c.to_pylist() for c in batch.columns), strict=True))
            for number, values in enumerate(rows, 1):
                nested = [place for place, value in enumerate(values) if isinstance(value, list | dict)]
                cells = ["" if place in nested else _as_text(value) for place, value in enumerate(values)]
                if nested or width(cells):
                    yield RawRow(number, cells, None, nested)

    return Table(quoted(path), titles, records)


@contextmanager
def parquet_file(path: Path) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with reading(path, "a Parquet file"), ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        yield file


def _as_text(value: object) -> str:
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, Decimal) and value == int(value):
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return str(value)
