"""Stream the rows of a CSV, TSV or JSON Lines table, gzipped or not. Messages never quote a cell."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes
from tqdm import tqdm

from clinexplore.errors import InputError, quoted

Columns = Mapping[str, Sequence[str]]
NumberedRows = Iterator[tuple[int, dict[str, str]]]

HEADER_WITHIN = 20  # lines
MAX_CELL = 30_000_000  # characters; it bounds what an unclosed quote can take in
_SAMPLE = 1 << 22  # the bytes from which the encoding is told
_ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}  # the strictest first


def read_rows(path: Path, columns: Columns, required: Collection[str]) -> Iterator[dict[str, str]]:
    """Each row that is not empty, as {field: the cell as typed}, with "" for a field that the table lacks.

    `columns` gives each field's usual header names, the preferred first. Line ends within a cell become "\\n".
    """
    return (row for _, row in numbered_rows(path, columns, required))


def numbered_rows(path: Path, columns: Columns, required: Collection[str], progress: bool = False) -> NumberedRows:
    """As `read_rows`, with the number that a spreadsheet would show beside each row."""
    name = quoted(path)
    parse = _json_rows if path.name.lower().removesuffix(".gz").endswith(".jsonl") else _separated_rows
    number = 0
    try:
        with (
            open(path, "rb") as file,
            _as_text(file, name) as lines,
            tqdm(desc=path.name, total=path.stat().st_size, unit="B", unit_scale=True, disable=not progress) as bar,
        ):
            for number, row in parse(lines, name, columns, required):
                if number % 256 == 0:
                    bar.update(file.tell() - bar.n)
                yield number, row
            bar.update(file.tell() - bar.n)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"The gzip file {name} is cut short or damaged{_after(number)}. Fetch it again.") from None
    except UnicodeError:
        raise InputError(f"The text of {name} changes its encoding{_after(number)}. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None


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


def _after(number: int) -> str:
    return f" after row {number:,}" if number else ""


def _as_text(file: io.BufferedReader, name: str) -> io.TextIOWrapper:
    stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    sample = stream.read(_SAMPLE)
    stream.seek(0)
    if len(sample) == _SAMPLE:
        sample = sample.rstrip(bytes(range(0x80, 0x100)))  # the cut may fall inside a character
    readings = from_bytes(sample, cp_isolation=list(_ENCODINGS), threshold=10.0)
    reading = min(readings, key=lambda reading: list(_ENCODINGS).index(reading.encoding), default=None)
    if reading is None or "\0" in str(reading)[:1000]:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8.")
    return io.TextIOWrapper(stream, _ENCODINGS[reading.encoding])


def _places(header: Iterable[str], columns: Columns) -> dict[str, list[int]]:
    """For each field that the header has, every place of its most preferred name."""
    titles = [title.strip().casefold() for title in header]
    places = {}
    for field, names in columns.items():
        if found := next((name for name in map(str.casefold, names) if name in titles), None):
            places[field] = [place for place, title in enumerate(titles) if title == found]
    return places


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
    return max(readings, key=lambda reading: len(_places(reading[2], columns)))


def _separated_rows(lines: Iterator[str], name: str, columns: Columns, required: Collection[str]) -> NumberedRows:
    csv.field_size_limit(MAX_CELL)
    first_lines = list(islice(lines, HEADER_WITHIN))
    if not "".join(first_lines).strip():
        raise InputError(f"{name} is empty, or has no header in its first {HEADER_WITHIN} lines.")
    number = 0
    try:
        index, separator, header = _header(first_lines, columns)
        places = _places(header, columns)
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
        places, values = _places(record, columns), list(record.values())
        _check(places, where, columns, required)
        row = dict.fromkeys(columns, "")
        for field, (place,) in places.items():
            value = values[place]
            if isinstance(value, list | dict):
                raise InputError(f"{where} has a list or an object for {field}, not a single value.")
            row[field] = json.dumps(value) if isinstance(value, bool) else value or ""
        yield number, row
