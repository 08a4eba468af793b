"""What is kept of one note's explanation: the scores of its values, of its sections, and of the words that are left."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinexplore.notes.lexicon import negation
from clinexplore.notes.measurements import Measurement
from clinexplore.notes.rules import inapplicable
from clinexplore.notes.sections import OTHER, Section
from clinexplore.notes.spans import Span
from clinexplore.outcomes.explanation import Explanation
from clinexplore.stats.metrics import Values

OTHER_SECTIONS = "Other sections"
CONTEXTS = ("", " (negated)", " (a relative's, past or hypothetical)")
_NEGATED, _ELSEWHERE = 1, 2
_CUE = re.compile(rf"(?<![\w/-])(?:{negation('cue')}|ruled\s+out|excluded)(?![\w/-])", re.I)
_AGES, _AGE_BANDS = (40, 65, 80), ("under 40", "40 to 64", "65 to 79", "80 or over")


class Mention(NamedTuple):
    name: str
    span: Span
    score: float


class ExplainedSection(NamedTuple):
    mention: Mention  # named by its kind
    heading: str | None  # in lower case, where its kind says nothing
    magnitude: float  # its words' scores in absolute value


@dataclass(frozen=True, repr=False)
class ExplainedNote:
    text: str
    unit: str
    values: list[Mention]
    sections: list[ExplainedSection]
    # For each word that may be part of a phrase:
    spans: NDArray[np.int64]  # (words, 2)
    scores: Values
    contexts: NDArray[np.int8]  # a position in CONTEXTS
    follows: NDArray[np.bool_]  # whether it carries on the phrase of the word before

    @classmethod
    def of(cls, explanation: Explanation) -> "ExplainedNote":
        note, scores = explanation.note, np.array(explanation.scores)
        spans = np.array([word.span for word in explanation.words])
        free = np.array([not word.is_formatting for word in explanation.words])
        sections = list(_sections(explanation, spans, np.abs(scores) * free))

        found = note.measurements.found
        places, sharers = [_touched(spans, own.span) for own in found], np.zeros(len(spans))
        for place in places:  # "88/50" is one word, and two values
            sharers[place] += 1
        values = [
            Mention(_value_name(own), own.span, float((scores[place] / sharers[place]).sum()))
            for own, place in zip(found, places, strict=True)
        ]
        free &= sharers == 0

        contexts, is_cue = np.zeros(len(spans), dtype=np.int8), np.zeros(len(spans), dtype=bool)
        for stretch in inapplicable(note):
            cues = [_touched(spans, Span(*cue.span())) for cue in _CUE.finditer(note.text, *stretch)]
            contexts[_touched(spans, stretch)] = _NEGATED if cues else _ELSEWHERE
            for cue in cues:
                is_cue[cue] = True
        phrases = np.full(len(spans), -1)
        for number, phrase in enumerate(explanation.phrases):
            phrases[phrase.words.start : phrase.words.stop] = number
            for context, group in groupby(phrase.words, contexts.__getitem__):
                own = np.array([word for word in group if free[word]], dtype=np.int64)
                if context == _NEGATED and len(denied := own[~is_cue[own]]):  # "no" goes with what it denies
                    scores[denied] += scores[own[is_cue[own]]].sum() / len(denied)

        kept = np.flatnonzero(free & ~is_cue & (phrases >= 0))
        follows = np.zeros(len(kept), dtype=bool)
        follows[1:] = (np.diff(kept) == 1) & (np.diff(phrases[kept]) == 0) & (np.diff(contexts[kept]) == 0)
        return cls(note.text, explanation.unit, values, sections, spans[kept], scores[kept], contexts[kept], follows)


def _touched(spans: NDArray[np.int64], span: Span) -> slice:
    return slice(bisect_right(spans[:, 1], span.start), bisect_right(spans[:, 0], span.end - 1))


def _value_name(own: Measurement) -> str:
    if own.name == "age":
        return f"Age {_AGE_BANDS[bisect_right(_AGES, own.value)]}"
    return f"{own.title}, {own.abnormal or 'normal'}"


def _sections(explanation: Explanation, spans: NDArray[np.int64], magnitudes: Values) -> Iterator[ExplainedSection]:
    note = explanation.note
    for section, left_out, total in zip(note.sections, note.left_out, explanation.section_totals(), strict=True):
        if left_out is None and (magnitude := float(magnitudes[_touched(spans, section.span)].sum())):
            name = _section_name(section)
            heading = section.title.casefold() if name == OTHER_SECTIONS else None
            yield ExplainedSection(Mention(name, section.span, total), heading, magnitude)


def _section_name(section: Section) -> str:
    if section.kind != OTHER:
        return section.kind.replace("_", " ").capitalize()
    return "Text under no heading" if section.start == section.body else OTHER_SECTIONS
