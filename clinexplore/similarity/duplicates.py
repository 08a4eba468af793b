"""Near-duplicates, found by their words, so that they are the same whichever encoder is shown.

A cosine would need a threshold for each encoder, and one that learnt to bring neighbouring sentences together would
take those for copies.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clinexplore.similarity.terms import Mark, Term, TermKind, differences, split_terms

ALIKE = 0.6  # the Dice overlap of two sentences' topics, from which one is a version of the other
_FLAGS: tuple[TermKind, ...] = ("negation", "number")

SentenceTerms = Sequence[Sequence[Term]]  # the terms of each sentence


@dataclass(frozen=True)
class ChangedSentence:
    first: int
    second: int
    marks: tuple[list[Mark], list[Mark]]

    @property
    def flags(self) -> list[TermKind]:
        """The differences that a cosine barely notices."""
        kinds = {mark.kind for marks in self.marks for mark in marks}
        return [kind for kind in _FLAGS if kind in kinds]


@dataclass(frozen=True)
class Repeats:
    """Within one note."""

    changed: list[ChangedSentence]  # each sentence with the earlier one most like it
    repeated: list[list[int]]  # groups that are the same word for word


@dataclass(frozen=True)
class CopyForward:
    """Each later sentence is copied, changed or new. An earlier one is dropped if none comes from it."""

    copied: list[tuple[int, int]]
    changed: list[ChangedSentence]
    new: list[int]
    dropped: list[int]


def find_repeats(sentences: Sequence[str]) -> Repeats:
    terms = [split_terms(sentence) for sentence in sentences]
    groups = list(_identical(terms).values())
    firsts = [group[0] for group in groups]
    distinct = [terms[i] for i in firsts]
    likeness = np.triu(_likeness(distinct, distinct), 1)
    pairs = [(firsts[i], firsts[j]) for j, i in enumerate(likeness.argmax(axis=0)) if likeness[i, j]]
    return Repeats(_changes(pairs, terms, terms), [group for group in groups if len(group) > 1])


def find_copy_forward(
    earlier: Sequence[str], later: Sequence[str], sections: Sequence[Sequence[str]] | None = None
) -> CopyForward:
    """`sections` names the section of each sentence, in each note."""
    before, after = ([split_terms(sentence) for sentence in note] for note in (earlier, later))
    homes = sections or ([""] * len(before), [""] * len(after))
    same_section = np.array(homes[0])[:, None] == homes[1]
    originals = _identical(before, homes[0])
    copied = {
        j: sources[min(n, len(sources) - 1)]
        for wording, group in _identical(after, homes[1]).items()
        if (sources := originals.get(wording))
        for n, j in enumerate(group)
    }
    free = np.ones(len(before), dtype=bool)
    free[list(copied.values())] = False
    likeness, sources_of = _likeness(before, after), {}
    likeness *= same_section | np.logical_and.outer(*([len(terms) > 1 for terms in side] for side in (before, after)))
    turned = _denies(before, after) | _denies(after, before).T
    likeness += ALIKE / 2 * (turned & same_section & free[:, None] & (likeness == 0))
    for j in map(int, np.argsort(-likeness.max(axis=0), kind="stable")):  # the surest choose first
        if j not in copied and likeness[:, j].any():
            unclaimed = likeness[:, j] * free
            sources_of[j] = int((unclaimed if unclaimed.any() else likeness[:, j]).argmax())
            free[sources_of[j]] = False
    return CopyForward(
        copied=[(i, j) for j, i in sorted(copied.items())],
        changed=_changes([(i, j) for j, i in sorted(sources_of.items())], before, after),
        new=[j for j in range(len(after)) if j not in copied and j not in sources_of],
        dropped=np.flatnonzero(free).tolist(),
    )


def _identical(sentences: SentenceTerms, sections: Sequence[str] = ()) -> dict[tuple[str, ...], list[int]]:
    """A single word, such as "None.", means what its heading makes it mean."""
    groups = defaultdict(list)
    for position, terms in enumerate(sentences):
        heading = sections[position] if sections and len(terms) == 1 else ""
        groups[heading, *(term.key for term in terms)].append(position)
    return groups


def _changes(pairs: list[tuple[int, int]], firsts: SentenceTerms, seconds: SentenceTerms) -> list[ChangedSentence]:
    """Those in a negation or a number come first."""
    changes = [ChangedSentence(i, j, differences(firsts[i], seconds[j])) for i, j in pairs]
    return sorted(changes, key=lambda change: not change.flags)


def _likeness(rows: SentenceTerms, columns: SentenceTerms) -> NDArray[np.float64]:
    """0 for sentences that are not alike. Among those that are, numbers and small words break ties, then position."""
    topics = _overlap(*([_topics(terms) for terms in side] for side in (rows, columns)))
    everything = _overlap(*([{term.key for term in terms} for terms in side] for side in (rows, columns)))
    distance = abs(np.linspace(0, 1, len(rows))[:, None] - np.linspace(0, 1, len(columns)))
    return np.where(topics >= ALIKE, topics + everything / 100 - distance / 10_000, 0)


def _denies(rows: SentenceTerms, columns: SentenceTerms) -> NDArray[np.bool_]:
    """Whether a row denies what a column states, perhaps at length: "No edema" and "2+ edema of both legs"."""
    topics = [[_topics(terms) for terms in side] for side in (rows, columns)]
    negated = [np.array([any(term.kind == "negation" for term in terms) for terms in side]) for side in (rows, columns)]
    contained = _shared(*topics) == np.array(list(map(len, topics[0])))[:, None]
    return contained & negated[0][:, None] & ~negated[1]


def _topics(terms: Sequence[Term]) -> set[str]:
    """A sentence of numbers and small words only is about those."""
    return {term.topic for term in terms if term.topic} or {term.key for term in terms}


def _overlap(rows: list[set[str]], columns: list[set[str]]) -> NDArray[np.float64]:
    """The Dice coefficient of every pair of sets."""
    return 2 * _shared(rows, columns) / np.add.outer(list(map(len, rows)), list(map(len, columns))).clip(1)


def _shared(rows: list[set[str]], columns: list[set[str]]) -> NDArray[np.int32]:
    holders: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, sets in enumerate((rows, columns)):
        for position, words in enumerate(sets):
            for word in words:
                holders[word][side].append(position)
    shared = np.zeros((len(rows), len(columns)), dtype=np.int32)
    for in_rows, in_columns in holders.values():
        if in_rows and in_columns:
            shared[np.ix_(in_rows, in_columns)] += 1
    return shared
