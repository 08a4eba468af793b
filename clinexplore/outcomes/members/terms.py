"""What an additive member reads in a note: words, pairs of words, and how far each value lies from normal."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clinexplore.notes.note import Note
from clinexplore.notes.rules import inapplicable
from clinexplore.notes.spans import Span, merge
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.inputs.rewriting import Rewriter

_WORD = re.compile(r"[^\W\d_]{2,}|[.,;:()\d]")
_USUAL_WORDS, _FEWEST_WORDS, _DAMPING = 100, 20, 0.35  # distinct words and pairs in a note


class TermMention(NamedTuple):
    term: str  # "mottled", "cardiac arrest", or for a value one of its ramps, such as "lactate>4"
    span: Span
    amount: float = 1.0


def is_value(term: str) -> bool:
    return not term.replace(" ", "").isalpha()


def is_ramp(term: str) -> bool:
    return "<" in term or ">" in term


@dataclass(frozen=True, eq=False)
class TermChunk(Chunk):
    """A whole note. Its `ids` and `offsets` are those of the terms that it mentions."""

    amounts: NDArray[np.float64]
    is_word: NDArray[np.bool_]

    @property
    def tokens(self) -> int:
        return 0

    @property
    def key(self) -> Hashable:
        return super().key, self.amounts.tobytes()

    @property
    def shares(self) -> NDArray[np.float64]:
        """A term counts once, shared among its mentions. Each word counts a little less in a note that has more."""
        ids = np.array(self.ids, dtype=np.int64)
        _, term, mentions = np.unique(ids, return_inverse=True, return_counts=True)
        damping = (max(len(np.unique(ids[self.is_word])), _FEWEST_WORDS) / _USUAL_WORDS) ** -_DAMPING
        return self.amounts / mentions[term] * np.where(self.is_word, damping, 1)

    def without(self, gone: NDArray[np.bool_]) -> Self:
        ids = np.array(self.ids)[~gone].tolist()
        return replace(
            self, ids=ids, offsets=self.offsets[~gone], amounts=self.amounts[~gone], is_word=self.is_word[~gone]
        )


class TermReader:
    def __init__(self, rewriter: Rewriter, terms: Sequence[str]) -> None:
        self.rewriter, self.terms = rewriter, terms
        self._ids = {term: i for i, term in enumerate(terms)}

    def chunk(self, note: Note) -> TermChunk:
        return self.known(list(find_mentions(note, self.rewriter)), note.read)

    def known(self, mentions: Sequence[TermMention], read: tuple[Span, ...] = ()) -> TermChunk:
        mentions = [mention for mention in mentions if mention.term in self._ids]
        return TermChunk(
            ids=[self._ids[mention.term] for mention in mentions],
            content=slice(None),
            offsets=np.array([mention.span for mention in mentions], dtype=np.int64).reshape(-1, 2),
            spans=read,
            new_tokens=1,
            amounts=np.array([mention.amount for mention in mentions], dtype=np.float64),
            is_word=np.array([not is_value(mention.term) for mention in mentions], dtype=bool),
        )


def find_mentions(note: Note, rewriter: Rewriter) -> Iterator[TermMention]:
    """A value is read as a number alone, never as words, so that a worse value cannot lower the score."""
    skipped = [*inapplicable(note), *(Span(section.start, section.body) for section in note.read_sections)]
    if grades := rewriter.grades:
        skipped += [measurement.span for measurement in note.measurements.found]
        for name, measurement in note.measurements.used.items():
            for term, amount in grades.ramps(name, measurement.value):
                yield TermMention(term, measurement.span, amount)
    yield from _words(note, replace(rewriter, grades=None), merge(skipped))


def _words(note: Note, rewriter: Rewriter, skipped: Sequence[Span]) -> Iterator[TermMention]:
    text, origins = rewriter.rewrite(note.text, note.read)
    is_skipped = np.zeros(len(note.text) + 1, dtype=bool)
    for start, end in skipped:
        is_skipped[start:end] = True
    previous: TermMention | None = None
    for match in _WORD.finditer(text):
        span = Span(int(origins[match.start(), 0]), int(origins[match.end() - 1, 1]))
        word = TermMention(match[0].lower(), span) if match[0].isalpha() and not is_skipped[span.start] else None
        if word:
            yield word
        if word and previous:
            yield TermMention(f"{previous.term} {word.term}", Span(previous.span.start, span.end))
        previous = word
