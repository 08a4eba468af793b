"""Make one row of a note that an export has cut into several rows, or into several cells."""

import re
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, pairwise, takewhile

from clinexplore.documents.formats import HL7, text_format
from clinexplore.tables.columns import Columns
from clinexplore.tables.labels import is_unknown, plain_cell
from clinexplore.tables.table import Row, RowStream, Table, padded
from clinexplore.tables.writing import XLSX_CELL, cell_pieces, fills_a_cell

_WHOLE_NUMBER = re.compile(r"\s*(\d{1,9})(?:[.,]0+)?\s*")
_CLASH = "shares its id and line number with another. Pick an id that only one note has, or no line column."
_CUT_SHORT = f"has a part that ends at {XLSX_CELL:,} characters, where Excel cuts a cell. Export it not through Excel."
_SEGMENT = re.compile(r"[A-Z][A-Z\d]{2}\|")
_LEAST_EVEN = 200  # characters in rows of one width; fewer may be lines that are alike by chance


def whole_notes(table: Table, columns: Columns) -> Table:
    """A note has the number and the place of its first row. Only the rows of unfinished notes are held."""
    text = table.columns.index(columns.text)
    overflow = takewhile(table.columns.__contains__, (f"{columns.text}_{part}" for part in count(2)))
    if places := list(map(table.columns.index, overflow)):
        rows = table.rows
        table = replace(table, rows=lambda: (_with_overflow(row, text, places) for row in rows()))
    if columns.line and columns.id:
        return _joined_lines(table, text, table.columns.index(columns.id), table.columns.index(columns.line))
    if columns.line:
        return replace(table, remarks=(*table.remarks, "The rows have line numbers but no id, so they are not joined."))
    return table


def repeated_ids(ids: Iterable[str]) -> list[str]:
    """A remark, if there are any."""
    repeats = sum(rows - 1 for key, rows in Counter(map(str.strip, ids)).items() if not is_unknown(key))
    advice = "Each is scored as a note of its own. If they are parts of one note, pick the column of line numbers."
    return [f"Rows that repeat an earlier row's id: {repeats:,}. {advice}"] if repeats else []


def _with_overflow(row: Row, text: int, places: Sequence[int]) -> Row:
    """Our own xlsx export goes on in `text_2` once `text` is full. After any other cell, that is another column."""
    cells = padded(row.cells, max(text, *places, len(row.cells) - 1) + 1)
    pieces = [cells[text]]
    for place in places:
        if len(pieces[-1]) not in (XLSX_CELL, XLSX_CELL // 2) or not cells[place]:
            break
        pieces.append(cells[place])
    if len(pieces) > 1 and cell_pieces(whole := "".join(pieces)) == pieces:
        cells[text] = whole
        for place in places[: len(pieces) - 1]:
            cells[place] = ""
    return replace(row, cells=cells)


def _joined_lines(table: Table, text: int, key: int, line: int) -> Table:
    def part(row: Row) -> tuple[str, int] | None:
        """Its note's id and its line number, if it has both."""
        cells = padded(row.cells, len(table.titles))
        number = _WHOLE_NUMBER.fullmatch(cells[line])
        return (cells[key].strip(), int(number[1])) if number and not is_unknown(cells[key]) else None

    sizes, numbers, widest = Counter[str | int](), defaultdict[str, set[int]](set), _widths("")
    for row in table.rows():
        if found := part(row):
            sizes[found[0]] += 1
            numbers[found[0]].add(found[1])
            widest = list(map(max, widest, _widths(padded(row.cells, text + 1)[text])))
    # An export ends a row at a line's end, or else in mid-word at the width of a database's field.
    field = [width if width % 250 == 0 or width % 1024 == 0 or width == 255 else None for width in widest]
    join = partial(_one_note, columns=len(table.titles), text=text, field=field)

    def rows() -> RowStream:
        waiting = OrderedDict[str | int, list[tuple[int, Row]]]()
        for row in table.rows():
            name, number = part(row) or (row.number, 0)
            waiting.setdefault(name, []).append((number, row))
            while waiting and len(waiting[first := next(iter(waiting))]) >= sizes[first]:
                yield join(waiting.pop(first))

    remarks = list(table.remarks)
    if joined := [size for size in sizes.values() if size > 1]:
        notes = f"{len(joined):,} note{'s' * (len(joined) > 1)}"
        remarks.append(f"{sum(joined):,} rows that share an id are joined into {notes}, by their line numbers.")
    if gaps := sum(max(own) > len(own - {0}) for own in numbers.values()):
        remarks.append(f"Notes that skip a line number, and so may lack a part: {gaps:,}.")
    return replace(table, rows=rows, remarks=tuple(remarks))


def _one_note(parts: list[tuple[int, Row]], columns: int, text: int, field: Sequence[int | None]) -> Row:
    """Where its rows differ in another column, the cell holds each value, as in "0 / 1", and so passes for neither."""
    first = parts[0][1]
    if len(parts) == 1:
        return first
    if broken := next((row for _, row in parts if row.problem or text in row.nested), None):
        return replace(broken, number=first.number)
    lines = sorted({(number, row.cells[text]) for number, row in parts})  # a query can give one line twice
    by_column = zip(*(padded(row.cells, columns) for _, row in parts), strict=True)
    cells = [
        " / ".join({plain_cell(c): c.strip() for c in column if not is_unknown(c)}.values()) for column in by_column
    ]
    pieces = ["" if piece == "NULL" else piece for _, piece in lines]  # as SQL writes an empty line
    cells[text] = _joined_text(pieces, field)
    problem = _CLASH if len(dict(lines)) < len(lines) else _CUT_SHORT if any(map(fills_a_cell, pieces)) else None
    return Row(first.number, cells, problem)


def _joined_text(pieces: Sequence[str], field: Sequence[int | None]) -> str:
    """A piece that fills the field goes straight on, and any other ends a line. Markup may be cut at any width."""
    format, widths = text_format("".join(pieces)), list(map(_widths, pieces))
    even = [_even_width(measured) if format else None for measured in zip(*widths, strict=True)]
    joined = []
    for (piece, following), own in zip(pairwise(pieces), widths, strict=False):
        full = any(width in limits for width, *limits in zip(own, field, even, strict=True))
        segment = format is HL7 and _SEGMENT.match(following) and not re.search("[\r\n]", piece)
        joined.append(piece if piece.endswith("\n") or (piece and full and not segment) else f"{piece}\n")
    return "".join(joined) + pieces[-1]


def _widths(piece: str) -> list[int]:
    """As a database may have counted it: in characters or in bytes, and with a line end as one or, for CRLF, two."""
    sizes = len(piece), len(piece.encode(errors="replace"))
    return [size + returns for size in sizes for returns in (0, piece.count("\n") - piece.count("\r\n"))]


def _even_width(widths: Sequence[int]) -> int | None:
    """The greatest, if most pieces before the last have it, as the lines of a document would not."""
    full = widths[:-1].count(widest := max(widths))
    return widest if 2 * full >= len(widths) and full * widest >= _LEAST_EVEN else None
