"""Find a table's header among its first rows, and the columns that a header names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median_low

Names = Mapping[str, Sequence[str]]  # each field's usual titles, the preferred first

HEADER_WITHIN = 20  # rows
_A_VALUE = re.compile(r"[\d.,\s]+|\s*(?:\S+\s+){5}\S.*", re.S)  # a number or a sentence


@dataclass(frozen=True, repr=False)
class Header:
    source: str  # which reading of the file it comes from: a separator, or a sheet
    index: int  # of its row
    titles: list[str]  # up to the last that is filled
    known: int  # the fields that it names
    spans_the_rows: bool  # it has several cells, and no fewer than most rows below
    regular: bool  # there are rows below, and each has just as many cells
    like_data: bool
    wide_above: int  # the rows above it that are at least as wide

    @property
    def remarks(self) -> tuple[str, ...]:
        """A title above the header needs none."""
        passed = self.wide_above and len(self.titles) > 1
        return (f"Row {self.index + 1} is taken for the header, and those above it are not read.",) if passed else ()


def find_header(readings: Mapping[str, Sequence[Sequence[str]]], names: Names) -> Header | None:
    """The first row with the most known names in any reading of a file's top, or else the first that spans the rest."""
    headers = [
        _as_header(source, rows, index, names)
        for source, rows in readings.items()
        for index, cells in enumerate(rows[:HEADER_WITHIN])
        if width(cells)
    ]
    headers = [h for h in headers if not (h.like_data and h.wide_above)]
    headers.sort(key=lambda h: (-h.known, not h.spans_the_rows, h.index, -len(h.titles)))
    if not headers:
        return None
    first = min(headers, key=lambda h: h.index)
    if headers[0].known and len(headers[0].titles) > 1:
        return headers[0]
    if not headers[0].known:
        return headers[0] if headers[0].spans_the_rows else first
    # A lone "Notes" is a header, unless a table follows. In prose, unlike a header, a space follows each comma.
    tables = (h for h in headers if h.spans_the_rows and h.regular and not h.like_data and h.index > headers[0].index)
    return next((h for h in tables if all(title == title.lstrip() for title in h.titles)), headers[0])


def _as_header(source: str, rows: Sequence[Sequence[str]], index: int, names: Names) -> Header:
    titles = list(rows[index][: width(rows[index])])
    below = [cells for cells in rows[index + 1 :] if width(cells)]
    spans = len(titles) >= max(2, median_low(map(width, below)) if below else 0)
    regular = {len(cells) for cells in below} == {len(rows[index])}
    like_data = any(title.strip() and _A_VALUE.fullmatch(title) for title in titles)
    wide_above = sum(width(cells) >= len(titles) for cells in rows[:index])
    return Header(source, index, titles, len(column_places(titles, names)), spans, regular, like_data, wide_above)


def width(cells: Sequence[str]) -> int:
    """The place of the last cell that is filled, counted from 1."""
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1].strip()), 0)


def column_places(header: Iterable[str], names: Names) -> dict[str, list[int]]:
    """For each field that the header has, every place of its most preferred name."""
    titles = list(map(bare_header, header))
    places = {}
    for field, usual in names.items():
        if found := next((name for name in map(bare_header, usual) if name in titles), None):
            places[field] = [place for place, title in enumerate(titles) if title == found]
    return places


def bare_header(title: str) -> str:
    """The same for `Patient ID`, `patient_id` and `PatientId`."""
    return re.sub(r"[\W_]", "", title.casefold()) if len(title) < 500 else ""
