"""What every reader of tables gives. No repr holds a cell, since a repr ends up in logs."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class RawRow(NamedTuple):
    """A row as a reader finds it, with its cells in the header's order."""

    number: int
    cells: Sequence[str]
    problem: str | None = None  # goes on from "The row"
    nested: Sequence[int] = ()
    shifted: bool = False


RawRows = Generator[RawRow, None, None]


@dataclass(frozen=True, repr=False)
class Row:
    number: int  # as a spreadsheet would show beside it
    cells: dict[str, str]  # every column's, as typed
    problem: str | None = None  # a sentence on why its cells cannot be trusted
    nested: frozenset[str] = frozenset()  # the columns where it holds a list or an object, and not one value
    shifted: bool = False  # its problem is such that a cell may be in the wrong column


@dataclass(frozen=True, repr=False)
class Table:
    """Holds no row and no open file. Its titles may be a note, if the file has no header: keep them out of messages."""

    name: str  # quoted, for a message
    titles: Sequence[str]  # as typed
    raw_rows: Callable[[], RawRows]
    remarks: tuple[str, ...] = ()  # what the user should be told was passed over

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The titles, made distinct: an empty one becomes "Column 3", and a repeated one "text (column 3)"."""
        titles = [title.strip() or f"Column {place}" for place, title in enumerate(self.titles, 1)]
        while len(counts := Counter(titles)) < len(titles):
            titles = [f"{t} (column {place})" if counts[t] > 1 else t for place, t in enumerate(titles, 1)]
        return tuple(titles)

    def rows(self) -> Iterator[Row]:
        """Stream the rows that are not empty, from the top at each call. Only a damaged file raises `InputError`."""
        for number, cells, problem, nested, shifted in self.raw_rows():
            yield Row(
                number,
                dict.fromkeys(self.columns, "") | dict(zip(self.columns, cells, strict=False)),
                problem and f"The row {problem}",
                frozenset(self.columns[place] for place in nested),
                shifted,
            )

    @cached_property
    def count(self) -> int:
        """The number of rows. It takes one pass over the file, and so finds any damage."""
        return sum(1 for _ in self.raw_rows())
