"""Stream the rows of a CSV, TSV or JSON Lines table, gzipped or not. Messages never quote a cell."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from clinexplore.errors import InputError, quoted
from training.data.text_files import text_lines

Columns = Mapping[str, Sequence[str]]
NumberedRows = Iterator[tuple[int, dict[str, str]]]

HEADER_WITHIN = 20  # lines
MAX_CELL = 30_000_000  # characters; it bounds what an unclosed quote can take in


def read_rows(path: Path, columns: Columns, required: Collection[str]) -> Iterator[dict[str, str]]:
    """Each row that is not empty, as {field: the cell as typed}, with "" for a field that the table lacks.

    `columns` gives each field's usual header names, the preferred first. Line ends within a cell become "\\n".
    """
    return (row for _, row in numbered_rows(path, columns, required))


def numbered_rows(path: Path, columns: Columns, required: Collection[str], progress: bool = False) -> NumberedRows:
    """As `read_rows`, with the number that a spreadsheet would show beside each row."""
    parse = _json_rows if path.name.lower().removesuffix(".gz").endswith(".jsonl") else _separated_rows
    with closing(text_lines(path, progress)) as lines:  # so that the progress bar ends before any message
        yield from parse(lines, quoted(path), columns, required)


def find_table(path: Path, names: Sequence[str]) -> Path:
    """`path` if it is a file, or else the first of the tables under it, as .csv or .csv.gz in any letter case."""
    if path.is_file():
        return path
    if not path.is_dir():
        raise InputError(f"There is no file or folder {quoted(path)}.")
    for name in names:
        for suffix in (".csv", ".csv.gz"):
            pattern = "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in name + suffix)
            if found := sorted(file for file in path.glob(pattern) if file.is_file()):
                return found[0]
    raise InputError(f"The folder {quoted(path)} has no {' or '.join(names)} table (.csv or .csv.gz).")


def plain_number(key: str) -> str:
    """Spreadsheets and pandas turn 007 into 7 and 7 into 7.0. Taking them for one patient errs on the safe side."""
    return re.sub(r"^0*(\d+)(?:\.0+)?$", r"\1", key)


def column_places(header: Iterable[str], columns: Columns) -> dict[str, list[int]]:
    """For each field that the header has, every place of its most preferred name."""
    titles = list(map(bare_header, header))
    places = {}
    for field, names in columns.items():
        if found := next((name for name in map(bare_header, names) if name in titles), None):
            places[field] = [place for place, title in enumerate(titles) if title == found]
    return places


def bare_header(title: str) -> str:
    """The same for `Patient ID`, `patient_id` and `PatientId`."""
    return re.sub(r"[\W_]", "", title.casefold())


def _check(places: dict[str, list[int]], where: str, columns: Columns, required: Collection[str]) -> None:
    if missing := [" or ".join(names) for field, names in columns.items() if field in required and field not in places]:
        raise InputError(f"{where} has no column named {', and none named '.join(missing)}.")
    if twice := [field for field, found in places.items() if len(found) > 1]:
        raise InputError(f"{where} has more than one column for {twice[0]}. Rename or remove one.")


def _header(lines: list[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The first of the lines that has the most known names: its index, its separator and its cells."""
    readings = [
        (index, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for index, line in enumerate(lines)
        for separator in ",\t;"
    ]
    return max(readings, key=lambda reading: len(column_places(reading[2], columns)))


def _separated_rows(lines: Iterator[str], name: str, columns: Columns, required: Collection[str]) -> NumberedRows:
    csv.field_size_limit(MAX_CELL)
    first_lines = list(islice(lines, HEADER_WITHIN))
    if not "".join(first_lines).strip():
        raise InputError(f"{name} is empty, or has no header in its first {HEADER_WITHIN} lines.")
    number = 0
    try:
        index, separator, header = _header(first_lines, columns)
        places = column_places(header, columns)
        _check(places, name, columns, required if places else required or columns)
        width = max(place for place, title in enumerate(header, 1) if title.strip())
        number = index + 1
        spaced = f"{separator} " in first_lines[index]  # typed as: id, text
        rows = csv.reader(chain(first_lines[number:], lines), delimiter=separator, skipinitialspace=spaced, strict=True)
        for number, cells in enumerate(rows, index + 2):
            if not any(map(str.strip, cells)):
                continue
            if len(cells) < width or any(map(str.strip, cells[width:])):
                raise InputError(
                    f"Row {number:,} of {name} has {len(cells)} cells where the header has {width}: "
                    "a cell with a separator or a line break may lack its quotes, or the file is cut short."
                )
            yield number, {field: cells[places[field][0]] if field in places else "" for field in columns}
    except csv.Error:
        raise InputError(
            f"Row {number + 1:,} of {name} has an unclosed quote, or a quote inside a cell that is not doubled."
        ) from None


def _json_rows(lines: Iterator[str], name: str, columns: Columns, required: Collection[str]) -> NumberedRows:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        where = f"Row {number:,} of {name}"
        try:
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=str, strict=False)
        except json.JSONDecodeError:
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{where} is not a JSON object on one line.")
        places, values = column_places(record, columns), list(record.values())
        _check(places, where, columns, required)
        row = dict.fromkeys(columns, "")
        for field, (place,) in places.items():
            value = values[place]
            if isinstance(value, list | dict):
                raise InputError(f"{where} has a list or an object for {field}, not a single value.")
            row[field] = json.dumps(value) if isinstance(value, bool) else value or ""
        yield number, row
