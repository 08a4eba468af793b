"""The text that a member is given, with shorthand spelt out and values put in words, and where each part came from."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clinexplore.notes.measurements import Measurement
from clinexplore.notes.note import whole_note
from clinexplore.notes.spans import Span
from clinexplore.outcomes.inputs.grades import AGE, Grades
from clinexplore.outcomes.inputs.shorthand import Shorthand

SHORTHAND_FILE = "shorthand.json"
GRADES_FILE = "grades.json"

Piece = tuple[Span, str]  # a span of the note, and what is read there


@dataclass(frozen=True)
class Rewriter:
    shorthand: Shorthand | None = None
    grades: Grades | None = None

    @classmethod
    def read(cls, folder: Path, shorthand: bool, grades: bool) -> "Rewriter":
        return cls(
            Shorthand.model_validate_json((folder / SHORTHAND_FILE).read_bytes()) if shorthand else None,
            Grades.model_validate_json((folder / GRADES_FILE).read_bytes()) if grades else None,
        )

    def write(self, folder: Path) -> None:
        if self.shorthand:
            (folder / SHORTHAND_FILE).write_text(self.shorthand.model_dump_json(indent=0) + "\n", encoding="utf-8")
        if self.grades:
            (folder / GRADES_FILE).write_text(self.grades.model_dump_json() + "\n", encoding="utf-8")

    def sentence(self, text: str) -> str:
        """A sentence that is read by itself, as an encoder reads it."""
        if not (self.shorthand or self.grades):
            return text
        measurements = whole_note(text).measurements.found if self.grades else ()
        return "".join(piece for _, piece in self._pieces(text, [Span(0, len(text))], measurements))

    def rewrite(
        self, text: str, read: Sequence[Span], measurements: Sequence[Measurement] = ()
    ) -> tuple[str, NDArray[np.int64]]:
        """The text, and for each of its characters a span of the note, (characters, 2)."""
        pieces = list(self._pieces(text, read, measurements))
        origins = np.concatenate([_origins(text, span, piece) for span, piece in pieces])
        return "".join(piece for _, piece in pieces), origins

    def _pieces(self, text: str, read: Sequence[Span], measurements: Sequence[Measurement]) -> Iterator[Piece]:
        rewrites = self._rewrites(text, read, measurements)[::-1]
        for number, span in enumerate(read):
            if number:
                yield Span(span.start, span.start), "\n"
            at = span.start
            while rewrites and rewrites[-1][0].end <= span.end:
                place, words = rewrites.pop()
                if place.start >= at:
                    yield Span(at, place.start), text[at : place.start]
                    yield place, words
                    at = place.end
            yield Span(at, span.end), text[at : span.end]

    def _rewrites(self, text: str, read: Sequence[Span], measurements: Sequence[Measurement]) -> list[Piece]:
        """In order. A value's words replace any shorthand within it, but an age's go before what was written."""
        spelt = [
            (Span(span.start + found.start, span.start + found.end), plain)
            for span in read
            for found, plain in (self.shorthand.rewrites(span.of(text)) if self.shorthand else ())
        ]
        rewrites, starts, ends = dict(spelt), [span.start for span, _ in spelt], [span.end for span, _ in spelt]
        for measurement in measurements:
            if self.grades and (words := self.grades.in_words(measurement)):
                place = measurement.number if measurement.name == AGE else measurement.span
                within = spelt[bisect_right(ends, place.start) : bisect_left(starts, place.end)]
                if measurement.name == AGE:
                    place, written = within[0] if within else (place, place.of(text))
                    rewrites[place] = f" {words} {written}"
                else:
                    for span, _ in within:
                        rewrites.pop(span, None)
                    rewrites[place] = f" {words} "
        return sorted(rewrites.items())


def _origins(text: str, span: Span, piece: str) -> NDArray[np.int64]:
    """For each character of a piece, its span of the note. A rewritten piece comes from its span as a whole."""
    if piece == span.of(text):
        return np.arange(span.start, span.end)[:, None] + np.array([0, 1])
    return np.tile(np.array(span), (len(piece), 1))
