"""Read a sheet of an xlsx workbook, with each cell as the text that a person sees or would have typed."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from html import unescape
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from clinexplore.errors import InputError, quoted
from clinexplore.tables.binary_formats import XLSX, as_text, refusing_damage
from clinexplore.tables.columns import HEADER_WITHIN, Names, find_header, likeliest_sheets, no_header, width
from clinexplore.tables.table import FOUND, Layout, Row, RowStream, Table, padded

Sheets = dict[str, Callable[[], Iterator[list[str]]]]  # each visible sheet's rows, from the top at each call
Parts = Mapping[str, bytes]  # the XML files in a workbook, by their names in lower case

NO_VALUE = "#FORMULA!"
_NO_VALUES = f"Formulas that have no saved value show as {NO_VALUE} here. Open the workbook in Excel and save it."
_SPARE_MEMORY, _BYTES_PER_CELL = 100_000_000, 40
_USUAL_CELL = rb'c r="[A-Z]{1,3}\d+"(?: s="\d+")?(?: t="s"><v>\d+</v>|(?: t="(?:n|b|str|inlineStr)")? ?/?>)'
_UNUSUAL = re.compile(rb"<(?!%b)(?:\w+:)?c[\s/>]|<v>(?:\d{16}|-\d{11}|-?[\d.]+[eE]\+)" % _USUAL_CELL)
_FORMULA_VALUE = re.compile(
    rb'( t="str"[^<>]{0,200})?><(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v\b[^<>]*>([^<\s]*))?'
)
_LITERAL = r""""[^"]*"|\\.|[-+() ]"""
_MASK = re.compile(rf"((?:{_LITERAL}|0)*0)(?:\.(0+))?")  # a number format such as 000, "P"0000, 000-0000 or 0.00
_MOST_SHEETS_NAMED = 5


class AmbiguousSheet(InputError):
    """Several sheets could hold the notes. Picking one settles it."""

    def __init__(self, message: str, likeliest: Table) -> None:
        super().__init__(message)
        self.likeliest = likeliest


def workbook_table(path: Path, names: Names, layout: Layout = FOUND) -> Table:
    """It is held in memory, and needs its file no more. A formula gives the value that was saved with it."""
    with refusing_damage(path, XLSX):
        with ZipFile(path) as archive:
            parts = {name.lower(): archive.read(name) for name in archive.namelist() if name.lower().endswith(".xml")}
        unsaved = _unsaved_values(parts)
        sheets = _calamine_sheets(path) if not unsaved and _suits_calamine(parts) else _openpyxl_sheets(path, unsaved)
    return _sheet_table(path, sheets, names, (_NO_VALUES,) * bool(unsaved), layout)


def _sheet_table(path: Path, sheets: Sheets, names: Names, remarks: tuple[str, ...], layout: Layout) -> Table:
    name, row = quoted(path), layout.header_row
    with refusing_damage(path, XLSX):
        tops = {title: list(islice(sheet(), 2 * HEADER_WITHIN + (row or 0))) for title, sheet in sheets.items()}
    filled = tuple(title for title, top in tops.items() if any(map(width, top)))
    offered = filled
    if layout.sheet is not None:
        offered = tuple(title for title in filled if title.strip().casefold() == layout.sheet.strip().casefold())
        if not offered:
            raise InputError(f"{name} has no visible sheet of that name with rows in it. It has {_listed(filled)}.")
    headers = [header for title in offered if (header := find_header({title: tops[title]}, names, row))]
    if not headers:
        raise no_header(name, row)
    header, *others = likeliest_sheets(headers, tops, names)

    def rows() -> RowStream:
        with refusing_damage(path, XLSX):
            below = islice(enumerate(sheets[header.source](), 1), header.index + 1, None)
            yield from (Row(number, padded(cells, len(header.titles))) for number, cells in below if width(cells))

    reread = partial(_sheet_table, path, sheets, names, remarks)
    if len(offered) > 1:
        remarks += (f"Of the workbook's {len(filled)} sheets, only {header.source!r} is read.",)
    found = Layout(header.source, header.index + 1)
    table = Table(name, header.titles, rows, header.remarks + remarks, found, filled, tops[header.source], reread)
    if others:
        rivals = tuple(own.source for own in (header, *others))
        doubt = f"{name} has {len(rivals)} sheets that could hold the notes: {_listed(rivals)}."
        raise AmbiguousSheet(f"{doubt} Pick one, or save it by itself.", table)
    return table


def _listed(sheets: tuple[str, ...]) -> str:
    shown = ", ".join(repr(title[:31]) for title in sheets[:_MOST_SHEETS_NAMED]) or "none"
    return shown + " and more" * (len(sheets) > _MOST_SHEETS_NAMED)


def _unsaved_values(parts: Parts) -> tuple[int | None, ...]:
    """What a formula holds if it was never worked out, as when a program wrote it: nothing, or 0 in every one."""
    sheets = (part for part in parts.values() if b"sheetData" in part and re.search(rb"[<:]f[ >/]", part))
    values = {
        found[2] or b"" for sheet in sheets for found in _FORMULA_VALUE.finditer(sheet) if found[2] or not found[1]
    }
    if values == {b"0"} and b'fullCalcOnLoad="1"' in parts.get("xl/workbook.xml", b""):
        return (0,)
    return (None,) if b"" in values else ()


def _suits_calamine(parts: Parts) -> bool:
    """calamine is far quicker than openpyxl, but it loses errors such as #NAME?, huge numbers and the zeros of 007.

    It also lays out a whole grid and copies each shared text into it, so one far-off cell could exhaust the memory.
    """
    from xlsxwriter.utility import xl_cell_to_rowcol

    styles = parts.get("xl/styles.xml", b"").decode(errors="replace")
    formats = (unescape(code) for code in re.findall(r'formatCode="([^"]{2,99})"', styles))
    if "xl/workbook.xml" not in parts or 'numFmtId="2"' in styles or any(map(_MASK.fullmatch, formats)):  # 2 is 0.00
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
    def texts(rows: list[list[Any]]) -> Iterator[list[str]]:
        return (list(map(as_text, row)) for row in rows)

    with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
        return {
            sheet.name: partial(texts, book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False))
            for sheet in book.sheets_metadata
            if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        }


def _openpyxl_sheets(path: Path, unsaved: tuple[int | None, ...]) -> Sheets:
    from openpyxl import load_workbook

    def cells(book: Any, title: str) -> Any:
        book[title].reset_dimensions()  # some programs state them wrongly, which would drop rows
        return book[title].iter_rows()

    def shown(value: Any, formula: Any) -> str:
        lacking = formula.data_type == "f" and value.data_type == "n" and value.value in unsaved
        return NO_VALUE if lacking else _as_shown(value)

    def texts(title: str) -> Iterator[list[str]]:
        if unsaved:  # openpyxl gives either the values or the formulas
            return (list(map(shown, *pair)) for pair in zip(cells(values, title), cells(formulas, title), strict=True))
        return (list(map(_as_shown, row)) for row in cells(values, title))

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, and some quote a cell
    load = partial(load_workbook, io.BytesIO(path.read_bytes()), read_only=True, keep_links=False)
    values, formulas = load(data_only=True), load() if unsaved else None
    return {sheet.title: partial(texts, sheet.title) for sheet in values.worksheets if sheet.sheet_state == "visible"}


def _as_shown(cell: Any) -> str:
    text = as_text(cell.value)
    if cell.data_type == "n" and re.fullmatch(r"\d+(\.\d+)?", text):
        return _masked(text, cell.number_format)
    return text and re.sub("_x(00[01][0-9A-Fa-f]|005[Ff])_", lambda escape: chr(int(escape[1], 16)), text)


def _masked(number: str, number_format: str) -> str:
    """With the zeros and signs that its format adds, as an id needs. Unlike Excel, it never rounds.

    >>> _masked("12", '"P"0000'), _masked("1234567", "000-0000"), _masked("1.1", "0.00"), _masked("3.04", "0.0")
    ('P0012', '123-4567', '1.10', '3.04')
    """
    if len(number_format) > 99 or not (mask := _MASK.fullmatch(number_format)):
        return number
    whole, _, decimals = number.partition(".")
    slots = re.findall(f"{_LITERAL}|0", mask[1])
    whole, places = whole.zfill(slots.count("0")), slots.count("0")
    digits = iter([whole[: len(whole) - places + 1], *whole[len(whole) - places + 1 :]])  # the first takes the excess
    shown = "".join(next(digits) if slot == "0" else slot.removeprefix("\\").strip('"') for slot in slots)
    return f"{shown}.{decimals.ljust(len(mask[2] or ''), '0')}".removesuffix(".")
