"""The changes that turn one text into another: by sentences first, then by words within those that differ."""

import re
from collections.abc import Iterator, Sequence

from clinexplore.notes.edits.alignment import common
from clinexplore.notes.edits.changes import Change
from clinexplore.notes.spans import Span

_SENTENCE = re.compile(r"\S(?:[^\r\n.]++|\.(?=\S))*+\.?")
_WORD = re.compile(r"\w++(?:[./'’-]\w++)*+|\S")
_LONGEST_ISLAND = 4  # characters; an "a" or a comma that two rewritings share by chance does not divide them

_Gap = tuple[Span, Span]  # of the text before, and after


def changes_between(before: str, after: str) -> tuple[Change, ...]:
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
