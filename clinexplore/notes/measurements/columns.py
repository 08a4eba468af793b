"""Tables whose labels are in a header line, with a set of values in each line beneath."""

from collections.abc import Iterator
from typing import NamedTuple

from clinexplore.notes.measurements.labels import Unit, find_labels, parts_of
from clinexplore.notes.measurements.mentions import Mention, match_unit, read_value
from clinexplore.notes.measurements.patterns import pattern
from clinexplore.notes.spans import Span

_FEWEST_LABELS = 3


class _ColumnTitle(NamedTuple):
    key: str
    unit: Unit | None  # that of "Temp (°F)"


def column_values(text: str) -> Iterator[Mention]:
    header: list[_ColumnTitle | None] = []
    for line in pattern("columns", "line").finditer(text):
        if pattern("columns", "rule").fullmatch(line[0]):
            continue
        cells = [Span(*cell.span()) for cell in pattern("columns", "cell").finditer(text, *line.span())]
        if len(cells) == len(header) and (values := _row(text, cells, header)):
            yield from values
        else:
            header = [_heading(text, cell) for cell in cells] if len(cells) >= _FEWEST_LABELS else []
            header = header if sum(map(bool, header)) >= _FEWEST_LABELS else []


def _heading(text: str, cell: Span) -> _ColumnTitle | None:
    label = next(find_labels(cell.of(text)), None)
    if not label or label.start or label.key == "other" or parts_of(label.key):
        return None
    if not (rest := pattern("columns", "after_label").fullmatch(text, cell.start + label.end, cell.end)):
        return None
    unit = match_unit(text, rest.start("unit"), label.key) if rest["unit"] else None
    return _ColumnTitle(label.key, unit[0] if unit else None)


def _row(text: str, cells: list[Span], header: list[_ColumnTitle | None]) -> list[Mention]:
    mentions = []
    for cell, heading in zip(cells, header, strict=True):
        if heading and (values := read_value(text, cell.start, heading.key)):
            values[0].unit = values[0].unit or heading.unit
            mentions += values
    return mentions
