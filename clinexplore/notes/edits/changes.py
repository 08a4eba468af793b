"""Changes to a note: making them, and following a place in the note through them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from clinexplore.errors import InputError
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span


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
