"""What every reader of tables gives. No repr holds a cell, since a repr ends up in logs."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


@dataclass(slots=True, repr=False)
class Row:
    number: int  # as a spreadsheet would show beside it
    cells: Sequence[str]  # as typed, in the header's order; there may be more or fewer than the columns
    problem: str | None = None  # why its cells cannot be trusted; it goes on from "The row"
    nested: Sequence[int] = ()  # the places where it holds a list or an object, and not one value
    shifted: bool = False  # its problem is such that a cell may be in the wrong column
    format: str | None = None  # of the document that its note was taken from


RowStream = Generator[Row, None, None]


class Layout(NamedTuple):
    """Where in its file a table lies. In a request, None leaves it to be found."""

    sheet: str | None = None
    header_row: int | None = None  # numbered as a `Row` is; 0 if there is no header


FOUND = Layout()


@dataclass(frozen=True, repr=False)
class Table:
    """If the file has no header, the titles may be a note: keep them out of messages."""

    name: str  # quoted, for a message
    titles: Sequence[str]  # as typed
    rows: Callable[[], RowStream]  # those not empty, from the top at each call; a damaged file raises `InputError`
    remarks: tuple[str, ...] = ()  # what the user should be told was passed over
    layout: Layout = FOUND  # None for what the format does not have
    sheets: tuple[str, ...] = ()  # that could be read instead
    top: Sequence[Sequence[str]] = ()  # the first rows of the sheet or file, any of which could be the header
    reread: Callable[[Layout], "Table"] | None = None

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The titles, made distinct: an empty one becomes "Column 3", and a repeated one "text (column 3)"."""
        titles = [title.strip() or f"Column {place}" for place, title in enumerate(self.titles, 1)]
        while len(counts := Counter(titles)) < len(titles):
            titles = [f"{t} (column {place})" if counts[t] > 1 else t for place, t in enumerate(titles, 1)]
        return tuple(titles)

    @cached_property
    def frame(self) -> "pd.DataFrame":
        """Every cell as text, indexed by row number. A row whose cells may be in the wrong columns is left empty."""
        import pandas as pd

        cells = {row.number: padded(() if row.shifted else row.cells, len(self.titles)) for row in self.rows()}
        # pandas' own string type refuses half a surrogate pair, which JSON can hold.
        return pd.DataFrame(cells.values(), list(cells), pd.Index(self.columns, object), object)

    @property
    def count(self) -> int:
        return len(self.frame)


def padded(cells: Sequence[str], columns: int) -> list[str]:
    return [*cells[:columns], *[""] * (columns - len(cells))]
