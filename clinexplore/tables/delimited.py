"""Stream a CSV or TSV file, however it was saved. A malformed row carries its problem, and the rest go on.

The csv module parses it. After an unclosed quote, pandas and pyarrow join or drop the following rows without a word.
"""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

from clinexplore.errors import InputError, quoted
from clinexplore.files import text_lines
from clinexplore.tables.columns import HEADER_WITHIN, Header, Names, column_places, find_header, width
from clinexplore.tables.table import Row, RowStream, Table

MAX_CELL = 30_000_000  # characters; it bounds what an unclosed quote can take in
_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\0"
_TOP = 100_000  # the characters in which the header is sought
_BAD_QUOTE = "has an unclosed quote, or a quote inside a cell that is not doubled."
_MISFIT = "a cell with a separator or a line break may lack its quotes, or the file is cut short."


class _RewindableLines:
    """Lines that can be read again from the start of the row."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self._again = lines, deque[str]()
        self.taken: list[str] = []

    def __iter__(self) -> "_RewindableLines":
        return self

    def __next__(self) -> str:
        self.taken.append(self._again.popleft() if self._again else next(self._lines))
        return self.taken[-1]

    def keep_only_the_first(self) -> None:
        self._again.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]


def _header(path: Path, names: Names) -> Header:
    csv.field_size_limit(MAX_CELL)
    top, size = [], 0
    with closing(text_lines(path)) as lines:
        for line in lines:
            top.append(line)
            if (size := size + len(line)) > _TOP:
                break
    readings = {}
    for separator in _SEPARATORS:
        try:
            rows = list(islice(csv.reader(top, delimiter=separator), 2 * HEADER_WITHIN))
        except csv.Error:
            raise InputError(f"{quoted(path)} has a cell of more than {MAX_CELL:,} characters.") from None
        readings[separator] = rows[:-1] if size > _TOP and len(rows) > 2 else rows  # the last may be cut
    if (header := find_header(readings, names)) is None:
        raise InputError(f"{quoted(path)} is empty, or has no header in its first {HEADER_WITHIN} lines.")
    return header


def is_one_note(path: Path, names: Names) -> bool:
    """A .txt file is one note or what Excel calls Unicode text, and a note can have a line such as "Note, he fell"."""
    if path.suffix.lower() != ".txt":
        return False
    header = _header(path, names)
    tabbed = header.source == "\t" and header.index == 0 and header.spans_the_rows and header.regular
    named = len(header.titles) > 1 and "text" in column_places(header.titles, names)
    like_header = named and (header.known > 1 or (header.regular and not header.titles[1].startswith(" ")))
    return any(title.rstrip().endswith(":") for title in header.titles) or not (tabbed or like_header)


def delimited_table(path: Path, names: Names, progress: bool = False) -> Table:
    header = _header(path, names)
    spaced = len(header.titles) > 1 and header.titles[1].startswith(" ")  # typed as: id, text
    titles = [title.strip().strip('"') for title in header.titles]

    def rows() -> RowStream:
        with closing(text_lines(path, progress)) as lines:  # so that the progress bar ends before any message
            *_, cells = islice(csv.reader(lines, delimiter=header.source), header.index + 1)
            separator = header.source if len(cells) > 1 else _NO_SEPARATOR  # one column's commas need no quotes
            for row in _parsed_rows(_RewindableLines(lines), header.index + 1, len(titles), separator, spaced):
                if row.problem and len(titles) == 1:  # nothing tells where the next row starts
                    raise InputError(f"Row {row.number:,} of {quoted(path)} {row.problem}")
                yield row

    return Table(quoted(path), titles, rows, header.remarks)


def _parsed_rows(lines: _RewindableLines, number: int, columns: int, separator: str, spaced: bool) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    broken: Row | None = None  # a row with a bad quote, which lasts until a line is plainly the start of another
    passed = 0
    while True:
        lines.taken = []
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            break
        except csv.Error:
            lines.keep_only_the_first()
            cells = _as_typed(lines.taken[0], columns, separator)
        if separator == "\t" and _are_rows(lines.taken, columns):
            lines.keep_only_the_first()
            cells = lines.taken[0].removesuffix("\n").split(separator)
        if broken:
            if cells is None or not _starts_a_row(cells, columns, lines.taken):
                lines.keep_only_the_first()
                passed += bool(lines.taken[0].strip())
                continue
            yield _with_lines_passed(broken, passed)
            broken, passed = None, 0
        number += 1
        if cells is None:
            *before_the_quote, _ = next(csv.reader([lines.taken[0][:1000]], delimiter=separator))
            broken = Row(number, before_the_quote, _BAD_QUOTE, shifted=True)
        elif filled := width(cells):
            # Spare empty cells are harmless, unless a comma in the note has pushed an empty last cell there.
            pushed = len(cells) > columns and _like_prose(cells[:filled])
            fits = filled <= columns <= len(cells) and not pushed
            problem = None if fits else f"has {len(cells)} cells where the header has {columns}: {_MISFIT}"
            yield Row(number, cells, problem, shifted=not fits)
    if broken:
        yield _with_lines_passed(broken, passed)


def _as_typed(line: str, columns: int, separator: str) -> list[str] | None:
    """A line from a program that quotes nothing, where a cell merely starts with a quotation."""
    cells = line.removesuffix("\n").split(separator)
    wrapped = any(cell.count('"') % 2 or (cell.startswith('"') and cell.endswith('"')) for cell in cells)
    return cells if len(cells) == columns and not wrapped else None


def _are_rows(lines: list[str], columns: int) -> bool:
    """Where nothing is quoted, a note's opening quotation mark and a later inch mark would join the rows between."""
    return len(lines) > 1 and columns > 2 and all(line.count("\t") == columns - 1 for line in lines)


def _starts_a_row(cells: list[str], columns: int, lines: list[str]) -> bool:
    balanced = sum(line.count('"') for line in lines) % 2 == 0
    return width(cells) <= columns <= len(cells) and balanced and not _like_prose(cells)


def _like_prose(cells: list[str]) -> bool:
    """A line of a note can have the right number of commas by chance, but spaces follow them."""
    return any(cell.startswith(" ") for cell in cells[1:])


def _with_lines_passed(broken: Row, passed: int) -> Row:
    return replace(broken, problem=f"{_BAD_QUOTE} Further lines taken as part of it: {passed:,}.") if passed else broken
