"""Group words into short phrases that mean the same when quoted alone.

A phrase keeps its negation ("denies ... fever") and a value keeps its name ("lactate 6.1").
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span
from clinexplore.notes.words import Word

_NEGATION = re.compile(
    r"(?<![\w/-])(?:(?:no|not|never|without|w/o|denie[sd]|deny(?:ing)?|negative(?=\s+for)|neg(?=\s+for)|free(?=\s+of)"
    r"|absence(?=\s+of)|neither|nil|\w+n['’]t|ruled(?=\s+out\s+for))(?![\w/-]))",
    re.I,
)
_LATE_NEGATION = re.compile(
    r"\b(?:(?:is|are|was|were|all)\s+|:\s*)(?:all\s+|both\s+)?(?:negative|absent|denied|none|ruled\s+out)\W*$", re.I
)
_ENDS_NEGATION = frozenset("but however except although though he she endorses reports presents presented who".split())
_JOINERS = frozenset("and or nor with who which that but then when while after because since however p/w w/".split())
_WEAK_JOINERS = frozenset("for from in on at to by due".split())  # they end a phrase only once it is long
_FUNCTION_WORDS = (
    _JOINERS | _WEAK_JOINERS | frozenset("a an the of is was were are has had have he she his her it".split())
)
_UNIT = re.compile(
    r"(?:[cfgl]|mg|mcg|µg|ml|kg|cm|mm|mmhg|bpm|units?|\w+/\w+(?:/\w+)?|degrees|(?:minute|hour|day|week|month|year)s?"
    r"|daily|bid|tid|qd|po|iv|prn|on|ra|nc)",
    re.I,
)
_LONG, _LONGEST = 4, 9  # words


@dataclass(frozen=True)
class Phrase:
    words: range  # positions in the list of words
    parts: tuple[Span, ...]  # the phrase, with its negation as a part of its own where other words lie between

    def of(self, text: str) -> str:
        return " … ".join(" ".join(part.of(text).split()) for part in self.parts)


def split_phrases(note: Note, words: Sequence[Word]) -> list[Phrase]:
    starts = [word.span.start for word in words]
    return [
        phrase
        for sentence in note.sentences
        for phrase in _in_sentence(note.text, words, range(*(bisect_left(starts, at) for at in sentence)), sentence)
    ]


def _in_sentence(text: str, words: Sequence[Word], positions: range, sentence: Span) -> Iterator[Phrase]:
    late = _LATE_NEGATION.search(text, max(sentence.start, sentence.end - 40), sentence.end)
    negation: Span | None = None
    for run in _runs(text, words, positions):
        lowered = [words[i].span.of(text).lower() for i in run]
        if _ENDS_NEGATION.intersection(lowered) or (run[0] > positions[0] and words[run[0] - 1].span.of(text) == ";"):
            negation = None
        content = [i for i, word in zip(run, lowered, strict=True) if word not in _FUNCTION_WORDS]
        content = [i for i in content if not words[i].is_formatting]
        if not content:
            continue
        span = Span(words[content[0]].span.start, words[content[-1]].span.end)
        if span.of(text).count("(") > span.of(text).count(")") and text.startswith(")", span.end):
            span = Span(span.start, span.end + 1)
        parts = [span]
        if cue := _NEGATION.search(text, span.start, words[run[-1]].span.end):
            negation = Span(*cue.span())
            if named := re.match(
                r"\s+(?:(?:known|family|prior)\s+)?(?:history\s+of|evidence\s+of|for|of)\b",
                text[cue.end() : cue.end() + 30],
                re.I,
            ):
                negation = Span(cue.start(), cue.end() + named.end())
        elif negation and not any(word[0].isdigit() for word in lowered):
            parts.insert(0, negation)
        elif late and span.end <= late.start() and not late[0].startswith(":"):
            parts.append(Span(late.start(), late.start() + len(late[0].rstrip(" .;"))))
        yield Phrase(range(run[0], run[-1] + 1), tuple(parts))


def _runs(text: str, words: Sequence[Word], positions: range) -> Iterator[list[int]]:
    """Cut at punctuation, at joining words, and after each value of a flow sheet."""
    run: list[int] = []
    has_value = False
    for i in positions:
        word = words[i].span.of(text).lower()
        following = words[i + 1].span.of(text) if i + 1 in positions else ""
        is_value = bool(re.match(r"[<>≤≥]?\d[\d.,/:%+-]*[a-z]?$", word))
        leads_to_value = bool(re.match(r"[<>≤≥]?\d", following))
        if word in (",", ";") or word[0] in "|•":
            if run:
                yield run
            run, has_value = [], False
            continue
        negated = bool(run) and bool(_NEGATION.match(text, words[run[-1]].span.start))
        if run and not words[i].is_formatting and not is_value and not negated:
            next_measure = has_value and leads_to_value and not _UNIT.fullmatch(word) and word not in _FUNCTION_WORDS
            joins = word in _JOINERS or (word in _WEAK_JOINERS and len(run) >= _LONG and not leads_to_value)
            if next_measure or joins or (len(run) >= _LONGEST and word in _FUNCTION_WORDS and not leads_to_value):
                yield run
                run, has_value = [], False
        if len(run) >= 3 * _LONGEST:  # text with no grammar to go by
            yield run
            run = []
        has_value = has_value or (is_value and bool(run))
        run.append(i)
    if run:
        yield run
