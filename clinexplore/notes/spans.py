"""Character ranges of the untouched note: the one coordinate system that every result shares."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int  # excluded

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def quote(self, text: str) -> str:
        """The same words on one line."""
        return " ".join(self.of(text).split())


def merge(spans: Iterable[Span]) -> tuple[Span, ...]:
    """The same characters as the fewest spans, in order."""
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return tuple(merged)


def clip(spans: Iterable[Span], start: int, end: int) -> tuple[Span, ...]:
    """The parts of `spans` that lie between two offsets."""
    return tuple(Span(max(s.start, start), min(s.end, end)) for s in spans if s.start < end and s.end > start)
