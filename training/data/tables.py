"""Stream the named fields of a table. Any bad row is refused, and no message quotes a cell."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from clinexplore.errors import InputError, quoted
from clinexplore.tables.columns import Names, column_places
from clinexplore.tables.json_lines import NOT_AN_OBJECT, is_json_lines, json_objects
from clinexplore.tables.reading import file_table
from clinexplore.tables.table import Row

NumberedRows = Iterator[tuple[int, dict[str, str]]]


def read_rows(path: Path, columns: Names, required: Collection[str]) -> Iterator[dict[str, str]]:
    """Each row that is not empty, as {field: the cell as typed}, with "" for a field that the table lacks.

    `columns` gives each field's usual header names, the preferred first. Line ends within a cell become "\\n".
    """
    return (row for _, row in numbered_rows(path, columns, required))


def numbered_rows(path: Path, columns: Names, required: Collection[str], progress: bool = False) -> NumberedRows:
    """As `read_rows`, with the number that a spreadsheet would show beside each row."""
    return (_json_rows if is_json_lines(path) else _table_rows)(path, columns, required, progress)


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


def _check(places: dict[str, list[int]], where: str, columns: Names, required: Collection[str]) -> None:
    if missing := [" or ".join(names) for field, names in columns.items() if field in required and field not in places]:
        raise InputError(f"{where} has no column named {', and none named '.join(missing)}.")
    if twice := [field for field, found in places.items() if len(found) > 1]:
        raise InputError(f"{where} has more than one column for {twice[0]}. Rename or remove one.")


def _table_rows(path: Path, columns: Names, required: Collection[str], progress: bool) -> NumberedRows:
    table = file_table(path, columns, progress)
    places = column_places(table.titles, columns)
    _check(places, table.name, columns, required if places else required or columns)
    with closing(table.rows()) as rows:  # so that the progress bar ends before any message
        for row in rows:
            yield _fields(row, table.name, columns, places)


def _json_rows(path: Path, columns: Names, required: Collection[str], progress: bool) -> NumberedRows:
    """Each line is its own header, so a file of any size is parsed once."""
    name = quoted(path)
    with closing(json_objects(path, progress)) as objects:
        for number, found in objects:
            if found is None:
                raise InputError(f"Row {number:,} of {name} {NOT_AN_OBJECT}")
            places, cells = column_places(found, columns), found.values()
            _check(places, f"Row {number:,} of {name}", columns, required)
            nested = [place for place, cell in enumerate(cells) if cell is None]
            yield _fields(Row(number, [cell or "" for cell in cells], None, nested), name, columns, places)


def _fields(row: Row, name: str, columns: Names, places: dict[str, list[int]]) -> tuple[int, dict[str, str]]:
    if row.problem:
        raise InputError(f"Row {row.number:,} of {name} {row.problem}")
    if row.nested and (field := next((field for field in places if places[field][0] in row.nested), None)):
        raise InputError(f"Row {row.number:,} of {name} has a list or an object for {field}, not a single value.")
    return row.number, {field: row.cells[places[field][0]] if field in places else "" for field in columns}
