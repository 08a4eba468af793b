"""Near-duplicates within a note, found by their words, so that they are the same whichever encoder is shown.

A cosine would need a threshold for each encoder, and one that learnt to bring neighbouring sentences together would
take those for copies.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clinexplore.similarity.terms import Mark, Term, TermKind, differences, flags, split_terms

ALIKE = 0.6  # the Dice overlap of two sentences' topics, from which one is a version of the other

SentenceTerms = Sequence[Sequence[Term]]  # the terms of each sentence


@dataclass(frozen=True)
class ChangedSentence:
    first: int
    second: int
    marks: tuple[list[Mark], list[Mark]]

    @property
    def flags(self) -> list[TermKind]:
        return flags(self.marks)


@dataclass(frozen=True)
class Repeats:
    changed: list[ChangedSentence]  # each sentence with the earlier one most like it
    repeated: list[list[int]]  # groups that are the same word for word


def find_repeats(sentences: Sequence[str]) -> Repeats:
    terms = [split_terms(sentence) for sentence in sentences]
    groups = list(_identical(terms).values())
    firsts = [group[0] for group in groups]
    distinct = [terms[i] for i in firsts]
    likeness = np.triu(_likeness(distinct, distinct), 1)
    pairs = [(firsts[i], firsts[j]) for j, i in enumerate(likeness.argmax(axis=0)) if likeness[i, j]]
    changes = [ChangedSentence(i, j, differences(terms[i], terms[j])) for i, j in pairs]
    return Repeats(sorted(changes, key=lambda change: not change.flags), [group for group in groups if len(group) > 1])


def _identical(sentences: SentenceTerms) -> dict[tuple[str, ...], list[int]]:
    groups = defaultdict(list)
    for position, terms in enumerate(sentences):
        groups[tuple(term.key for term in terms)].append(position)
    return groups


def _likeness(rows: SentenceTerms, columns: SentenceTerms) -> NDArray[np.float64]:
    """0 for sentences that are not alike. Among those that are, numbers and small words break ties, then position."""
    topics = _overlap(*([_topics(terms) for terms in side] for side in (rows, columns)))
    everything = _overlap(*([{term.key for term in terms} for terms in side] for side in (rows, columns)))
    distance = abs(np.linspace(0, 1, len(rows))[:, None] - np.linspace(0, 1, len(columns)))
    return np.where(topics >= ALIKE, topics + everything / 100 - distance / 10_000, 0)


def _topics(terms: Sequence[Term]) -> set[str]:
    """A sentence of numbers and small words only is about those."""
    return {term.topic for term in terms if term.topic} or {term.key for term in terms}


def _overlap(rows: Sequence[Collection[str]], columns: Sequence[Collection[str]]) -> NDArray[np.float64]:
    """The Dice coefficient of every pair of sets."""
    return 2 * shared_words(rows, columns) / np.add.outer(list(map(len, rows)), list(map(len, columns))).clip(1)


def shared_words(rows: Sequence[Collection[Hashable]], columns: Sequence[Collection[Hashable]]) -> NDArray[np.int32]:
    """How many words each row has in common with each column."""
    holders: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, sets in enumerate((rows, columns)):
        for position, words in enumerate(sets):
            for word in words:
                holders[word][side].append(position)
    shared = np.zeros((len(rows), len(columns)), dtype=np.int32)
    for in_rows, in_columns in holders.values():
        if in_rows and in_columns:
            shared[np.ix_(in_rows, in_columns)] += 1
    return shared
