"""What is compared (a note with itself, two notes, or sentence pairs), and what each encoder made of it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinexplore.documents.reading import Document, read_pasted
from clinexplore.errors import InputError
from clinexplore.notes.note import check_text
from clinexplore.similarity.embedding import Embedding
from clinexplore.similarity.outline import Outline, outlines
from clinexplore.similarity.similarity import Sentences, document_sentences, find_sentences

MAX_PAIRS = 15  # with more, the values would not fit their cells

Mode = Literal["note", "notes", "pairs"]
NEAREST = 5
_NARROWEST_SCALE = 0.01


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
    with naming("Earlier note"):
        first = read_pasted(earlier)
    with naming("Later note"):
        second = read_pasted(later)
    return Subject("notes", read_notes(first, second))


def read_notes(earlier: Document, later: Document) -> tuple[Outline, Outline]:
    with naming("Earlier note"):
        first = document_sentences(earlier)
    with naming("Later note"):
        second = document_sentences(later)
    return outlines(first, second)


def sentence_pairs(text: str) -> Subject:
    """Each pair is two lines. Empty lines and separator lines lie between pairs."""
    with naming("Sentence pairs"):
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
    with naming("Typed sentence"):
        return " ".join(check_text(text).split())


@contextmanager
def naming(box: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{box}: {error}") from None


class Neighbour(NamedTuple):
    place: Place
    cosine: float


@dataclass(frozen=True, repr=False, eq=False)
class EncodedSubject:
    encoder: str
    sides: tuple[Embedding, ...]  # one for each side of the subject

    @cached_property
    def matrix(self) -> NDArray[np.float32]:
        return self.sides[0].cosines(self.sides[-1])

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The lowest and the highest cosine. That of a sentence with itself says nothing, and is passed over."""
        values = self.matrix
        if len(self.sides) == 1 and len(values) > 1:
            values = values[~np.eye(len(values), dtype=bool)]
        low, high = float(values.min()), float(values.max())
        if high - low < _NARROWEST_SCALE:  # there is no spread to show, so the colour stands for the value itself
            return min(low, 0.0), 1.0
        return low, high

    @property
    def truncated(self) -> list[Place]:
        return [Place(side, position) for side, embedding in enumerate(self.sides) for position in embedding.truncated]

    @property
    def partners_found(self) -> int:
        """Of sentence pairs, how many A are nearer to their own B than to any other."""
        others = np.where(np.eye(len(self.matrix), dtype=bool), -np.inf, self.matrix)
        return int((self.matrix.diagonal() > others.max(axis=1)).sum())

    def nearest_to_place(self, place: Place) -> list[Neighbour]:
        """On the other side, or among a single note's other sentences."""
        side = len(self.sides) - 1 - place.side
        cosines = self.matrix[:, place.position] if place.side else self.matrix[place.position]
        return _best([found for found in _neighbours(side, cosines) if found.place != place])

    def nearest_to_typed(self, typed: Embedding) -> list[Neighbour]:
        sides = enumerate(self.sides)
        return _best([found for side, embedding in sides for found in _neighbours(side, typed.cosines(embedding)[0])])


@dataclass(frozen=True, repr=False, eq=False)
class EncoderComparison:
    subject: Subject
    readings: tuple[EncodedSubject, ...]


def _neighbours(side: int, cosines: NDArray[np.float32]) -> list[Neighbour]:
    return [Neighbour(Place(side, position), float(cosine)) for position, cosine in enumerate(cosines)]


def _best(neighbours: list[Neighbour]) -> list[Neighbour]:
    return sorted(neighbours, key=lambda neighbour: -neighbour.cosine)[:NEAREST]
