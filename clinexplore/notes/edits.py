"""Changes to a note: making them, following an offset through them, and finding them between two texts."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from clinexplore.errors import InputError
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span

_SENTENCE = re.compile(r"\S(?:[^\r\n.]++|\.(?=\S))*+\.?")
_WORD = re.compile(r"\w++(?:[./'’-]\w++)*+|\S")
_LONGEST_ISLAND = 4  # characters; an "a" or a comma that two rewritings share by chance does not divide them

_Gap = tuple[Span, Span]  # of the text before, and after
_BLOCK = 4000  # items aligned at once; memory grows with its square


class Change(NamedTuple):
    """Lists of these are in order, and do not overlap."""

    span: Span  # of the text before
    new: str


class Shift:
    """Where the offsets of a text lie once it is changed."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self._changes = changes
        self._ends = [change.span.end for change in changes]
        self._growth = [0, *accumulate(len(new) - (span.end - span.start) for span, new in changes)]

    def __call__(self, offset: int) -> int:
        """Text inserted at the offset comes before it. An offset within a change goes to that change's start."""
        passed = bisect_right(self._ends, offset)
        if passed < len(self._changes):
            offset = min(offset, self._changes[passed].span.start)
        return offset + self._growth[passed]

    def keeps(self, before: int, after: int) -> bool:
        """Whether these are one and the same place, which they never are within a change."""
        passed = bisect_left(self._ends, before)
        if passed < len(self._changes) and self._changes[passed].span.start < before < self._ends[passed]:
            return False
        return after in (self(before), before + self._growth[passed])


def applied(text: str, changes: Sequence[Change]) -> str:
    pieces, at = [], 0
    for span, new in changes:
        pieces += [text[at : span.start], new]
        at = span.end
    return "".join([*pieces, text[at:]])


def rewritten(note: Note, changes: Sequence[Change]) -> Note:
    """The note with the sections that it had. Parsed anew, the words that remain might be divided otherwise."""
    shift, text = Shift(changes), applied(note.text, changes)
    moved = (replace(s, start=shift(s.start), body=shift(s.body), end=shift(s.end)) for s in note.sections)
    kept = [(s, reason) for s, reason in zip(moved, note.left_out, strict=True) if s.start < s.end]
    if not any(reason is None and re.search(r"[^\W_]", text[s.body : s.end]) for s, reason in kept):
        raise InputError("Nothing is left to read: restore at least one sentence.")
    return Note(text, tuple(section for section, _ in kept), tuple(reason for _, reason in kept))


def in_case_of(old: str, new: str) -> str:
    """`new`, which is in lower case, typed as `old` is."""
    return new.upper() if old.isupper() else new.capitalize() if old[:1].isupper() else new


def changes_between(before: str, after: str) -> tuple[Change, ...]:
    """By sentences first, then by words within those that differ."""
    gaps: list[_Gap] = []
    for rough in _gaps(_SENTENCE, before, after, (Span(0, len(before)), Span(0, len(after)))):
        for old, new in _gaps(_WORD, before, after, rough):
            if gaps and old.start - gaps[-1][0].end <= _LONGEST_ISLAND and _replaces_words(before, after, old, new):
                earlier = gaps.pop()
                old, new = Span(earlier[0].start, old.end), Span(earlier[1].start, new.end)
            gaps.append((old, new))
    return tuple(_trimmed(before, old, new.of(after)) for old, new in gaps)


def _gaps(unit: re.Pattern[str], before: str, after: str, within: _Gap) -> Iterator[_Gap]:
    """What differs between the units that both texts share."""
    first, second = list(unit.finditer(before, *within[0])), list(unit.finditer(after, *within[1]))
    keys = [match[0] for match in first], [match[0] for match in second]
    head = _shared_start(*keys)
    tail = _shared_start(keys[0][head:][::-1], keys[1][head:][::-1])
    middle = common(keys[0][head : len(first) - tail], keys[1][head : len(second) - tail])
    pairs = [(i, i) for i in range(head)] + [(head + i, head + j) for i, j in middle]
    pairs += [(i, i) for i in range(-tail, 0)]
    shared = [(first[i].span(), second[j].span()) for i, j in pairs]
    left, right = within[0].start, within[1].start
    for old, new in [*shared, ((within[0].end,) * 2, (within[1].end,) * 2)]:
        if before[left : old[0]] != after[right : new[0]]:
            yield Span(left, old[0]), Span(right, new[0])
        left, right = old[1], new[1]


def _replaces_words(before: str, after: str, old: Span, new: Span) -> bool:
    return bool(old.of(before).strip() and new.of(after).strip())


def _trimmed(before: str, span: Span, new: str) -> Change:
    """Without the white space that both sides begin or end with."""
    old = span.of(before)
    head = _shared_start(old[: len(old) - len(old.lstrip())], new)
    old, new = old[head:], new[head:]
    tail = _shared_start(old[len(old.rstrip()) :][::-1], new[::-1])
    return Change(Span(span.start + head, span.end - tail), new[: len(new) - tail])


def _shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    shortest = min(len(first), len(second))
    return next((i for i in range(shortest) if first[i] != second[i]), shortest)


def common(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Positions of equal items, in order and in linear time. They are the most possible where both fit in one block."""
    i = j = 0
    while i < len(first) and j < len(second):
        last = len(first) - i <= _BLOCK and len(second) - j <= _BLOCK
        trusted = _BLOCK if last else _BLOCK // 2  # pairs near a block's end were chosen without seeing what follows
        step = trusted, trusted
        for a, b in reversed(list(_longest_common(first[i : i + _BLOCK], second[j : j + _BLOCK]))):
            if max(a, b) >= trusted:
                step = a, b
                break
            yield i + a, j + b
        i, j = i + step[0], j + step[1]


def _longest_common(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[int, int]]:
    """A longest common subsequence, with a row of the table in one integer. difflib is cubic on repetitive text."""
    where: dict[str, int] = {}
    for i, key in enumerate(first):
        where[key] = where.get(key, 0) | 1 << i
    ones = (1 << len(first)) - 1
    rows = [ones]  # bit i of row j is 0 if first[i] lengthens what first[:i] has in common with second[:j]
    for key in second:
        matches = rows[-1] & where.get(key, 0)
        rows.append(((rows[-1] + matches) | (rows[-1] - matches)) & ones)
    i, j = len(first), len(second)
    while i and j:
        if first[i - 1] == second[j - 1]:
            i, j = i - 1, j - 1
            yield i, j
        elif rows[j] >> (i - 1) & 1:
            i -= 1
        else:
            j -= 1
