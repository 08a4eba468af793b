"""What is compared: a note with itself, an earlier note with a later one, or the two halves of sentence pairs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from clinexplore.errors import InputError
from clinexplore.notes.note import check_text
from clinexplore.similarity.similarity import Sentences, find_sentences

MAX_PAIRS = 15  # with more, the values would not fit their cells

Mode = Literal["note", "notes", "pairs"]


class Place(NamedTuple):
    side: int
    position: int


@dataclass(frozen=True, repr=False)
class Subject:
    mode: Mode
    sides: tuple[Sentences, ...]  # the first gives the rows and the last the columns

    def __contains__(self, place: Place) -> bool:
        return place.side in range(len(self.sides)) and place.position in range(len(self.sides[place.side].spans))

    def places(self, side: int) -> list[Place]:
        return [Place(side, position) for position in range(len(self.sides[side].spans))]

    def text(self, place: Place) -> str:
        sentences = self.sides[place.side]
        return sentences.spans[place.position].quote(sentences.text)

    def label(self, place: Place) -> str:
        return ("" if self.mode == "note" else "AB"[place.side]) + str(place.position + 1)


def one_note(text: str) -> Subject:
    return Subject("note", (find_sentences(text),))


def two_notes(earlier: str, later: str) -> Subject:
    with _naming("Earlier note"):
        rows = find_sentences(earlier)
    with _naming("Later note"):
        return Subject("notes", (rows, find_sentences(later)))


def sentence_pairs(text: str) -> Subject:
    """Each pair is two lines. Empty lines and separator lines lie between pairs."""
    with _naming("Sentence pairs"):
        lines = re.split(r"\r\n?|\n", check_text(text))
    pairs = [list(run) for has_words, run in groupby(lines, lambda line: any(map(str.isalnum, line))) if has_words]
    if not 0 < len(pairs) <= MAX_PAIRS:
        raise InputError(f"There are {len(pairs):,} pairs; from 1 to {MAX_PAIRS} can be compared.")
    for number, pair in enumerate(pairs, 1):
        if len(pair) != 2:
            raise InputError(
                f"Pair {number} has {'only one line' if len(pair) == 1 else f'{len(pair):,} lines'}. "
                "Put A on one line and B on the next, with an empty line between pairs."
            )
    return Subject("pairs", tuple(find_sentences([line.strip() for line in half]) for half in zip(*pairs, strict=True)))


def typed_sentence(text: str) -> str:
    """A sentence to find the nearest of."""
    if not any(map(str.isalnum, text)):
        raise InputError("Type a sentence to find its nearest, or click one in the note.")
    with _naming("Typed sentence"):
        return " ".join(check_text(text).split())


@contextmanager
def _naming(box: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{box}: {error}") from None
