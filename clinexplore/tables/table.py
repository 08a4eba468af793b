"""What every reader of tables gives. No repr holds a cell, since a repr ends up in logs."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


class RawRow(NamedTuple):
    """A `Row` as a reader finds it, with its cells by position."""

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
    """If the file has no header, the titles may be a note: keep them out of messages."""

    name: str  # quoted, for a message
    titles: Sequence[str]  # as typed
    raw_rows: Callable[[], RawRows]  # from the top at each call
    remarks: tuple[str, ...] = ()  # what the user should be told was passed over

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The titles, made distinct: an empty one becomes "Column 3", and a repeated one "text (column 3)"."""
        titles = [title.strip() or f"Column {place}" for place, title in enumerate(self.titles, 1)]
        while len(counts := Counter(titles)) < len(titles):
            titles = [f"{t} (column {place})" if counts[t] > 1 else t for place, t in enumerate(titles, 1)]
        return tuple(titles)

    def rows(self) -> Iterator[Row]:
        """Stream the rows that are not empty. Only a damaged file raises `InputError`."""
        for number, cells, problem, nested, shifted in self.raw_rows():
            by_column = dict(zip(self.columns, padded(cells, len(self.titles)), strict=True))
            yield Row(
                number, by_column, problem and f"The row {problem}", frozenset(self.columns[i] for i in nested), shifted
            )

    @cached_property
    def frame(self) -> "pd.DataFrame":
        """Every cell as text, indexed by row number. A row whose cells may be in the wrong columns is left empty."""
        import pandas as pd

        cells = {row.number: padded(() if row.shifted else row.cells, len(self.titles)) for row in self.raw_rows()}
        # pandas' own string type refuses half a surrogate pair, which JSON can hold.
        return pd.DataFrame(cells.values(), list(cells), pd.Index(self.columns, object), object)

    @property
    def count(self) -> int:
        return len(self.frame)


def padded(cells: Sequence[str], columns: int) -> list[str]:
    return [*cells[:columns], *[""] * (columns - len(cells))]
