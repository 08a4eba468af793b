"""Stream a JSON Lines file, with its numbers as they were typed: pandas would turn the id 1.10 into 1.1."""

import json
import re
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from clinexplore.errors import InputError, quoted
from clinexplore.files import text_lines
from clinexplore.tables.table import Row, RowStream, Table

JsonLine = tuple[int, dict[str, str | None] | None]  # its number, and its cells unless it is not an object

NOT_AN_OBJECT = "is not a JSON object on one line."
_MAX_COLUMNS = 2000


def is_json_lines(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))


def json_objects(path: Path, progress: bool = False) -> Generator[JsonLine, None, None]:
    """Each line that is not empty. A cell is None where it holds a list or an object."""
    with closing(text_lines(path, progress)) as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                try:
                    value = json.loads(line, parse_int=str, parse_float=str, parse_constant=_constant, strict=False)
                except (json.JSONDecodeError, RecursionError):
                    value = None
                yield number, {key: _cell(own) for key, own in value.items()} if isinstance(value, dict) else None


def _cell(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return None
    return json.dumps(value) if isinstance(value, bool) else value or ""


def json_table(path: Path, parsed: Sequence[JsonLine] = ()) -> Table:
    """A key that any line has is a column, whatever its letter case. Unless it is `parsed`, the file is streamed."""
    with closing(text_lines(path)) as lines:
        if re.match(r"\[\s*(\{|$)", next(filter(None, map(str.strip, lines)), "")):
            raise InputError(f"{quoted(path)} is one JSON list, not JSON Lines, which has one object on each line.")
    titles: dict[str, str] = {}
    for _, found in parsed or json_objects(path):
        for key in found or ():
            titles.setdefault(key.casefold(), key)
        if len(titles) > _MAX_COLUMNS:
            raise InputError(f"{quoted(path)} has more than {_MAX_COLUMNS:,} different keys, so it is not a table.")
    if not titles:
        raise InputError(f"{quoted(path)} is empty, or is not JSON Lines, which has one object on each line.")

    def rows() -> RowStream:
        for number, found in parsed or json_objects(path):
            if found is None:
                yield Row(number, (), NOT_AN_OBJECT)
                continue
            values = {key.casefold(): value for key, value in found.items()}
            cells = [values.get(title, "") for title in titles]
            nested = [place for place, cell in enumerate(cells) if cell is None]
            problem = "has two keys that differ only in letter case." if len(values) < len(found) else None
            if nested or any(cell and cell.strip() for cell in cells):
                yield Row(number, [cell or "" for cell in cells], problem, nested)

    return Table(quoted(path), list(titles.values()), rows)


def _constant(name: str) -> str:
    """Python writes a missing value as NaN."""
    return "" if name == "NaN" else name
