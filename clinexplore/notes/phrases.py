"""The note's own words, whatever a tokenizer makes of them, and the short phrases that they form.

A phrase is an unbroken quote that means the same when read alone. It keeps its negation ("denies chills or fever"),
and a value keeps its name ("lactate 6.1").
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from clinexplore.notes.lexicon import PLACEHOLDER, negation
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span

_LETTERS = r"(?:[^\W_]|[\u0300-\u036f])+"
# "88/50", "6.1", "s/p", "78-year-old" and "<90" are one word each. "Lactate-6.1" is too, which keeps a value's name.
_WORD = re.compile(
    rf"(?P<placeholder>{PLACEHOLDER})"
    rf"|(?P<word>(?:[<>≤≥](?=\d))?{_LETTERS}(?:(?:[/'’&-]|(?<=\d)[.,:](?=\d)|(?<=\b\w)\.(?=\w\b)){_LETTERS})*[%+⁺]?)"
    r"|(?P<mark>[^\s\ufeff])(?P=mark)*"
)
_LIST_NUMBER = re.compile(r"\d{1,2}[.)] +(?=[A-Za-z])")
_NEXT_LINE = re.compile(r"[ \t\r]*\n[ \t]*")
_NEGATION = re.compile(rf"(?<![\w/-]){negation('cue')}(?![/-])", re.I)
_LATE_NEGATION = re.compile(rf"\b{negation('closing')}\W*$", re.I)
_NEGATED_LIST = re.compile(rf"{negation('list_heading')}:\s*\n", re.I)
_ENDS_NEGATION = re.compile(rf"\b{negation('ends_phrase')}\b|\s\d[\d./%]*+\W*+$", re.I)  # a value is not denied
_BARE_VALUE = re.compile(r"[<>≤≥]?\d[\d.,/%]*+(?:\s*+\S++)?\W*+")  # possessive, or a row of dots takes cubic time
_SIGN_BEFORE = re.compile(r"(?:\([-+−]\) ?|(?<!\S)[-+−])\Z")
_SIGN_AFTER = re.compile(r" ?\([-+−]\)")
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


class Word(NamedTuple):
    span: Span
    is_formatting: bool  # a placeholder, a separator, punctuation or part of a heading


def split_words(note: Note) -> list[Word]:
    """Every character that is read, white space apart, lies in exactly one word."""
    return [
        Word(Span(*match.span()), match["word"] is None or match.start() < section.body)
        for section in note.read_sections
        for match in _WORD.finditer(note.text, section.start, section.end)
    ]


@dataclass(frozen=True)
class Phrase:
    words: range  # positions in the list of words
    span: Span  # without the joining words at its ends

    def of(self, text: str) -> str:
        return self.span.quote(text)


def split_phrases(note: Note, words: Sequence[Word]) -> list[Phrase]:
    text, starts = note.text, [word.span.start for word in words]
    phrases = []
    for statement in _statements(note):
        number = _LIST_NUMBER.match(text, statement.start)
        positions = range(
            bisect_left(starts, number.end() if number else statement.start), bisect_left(starts, statement.end)
        )
        for group in _groups(text, words, positions, statement):
            content = [
                words[i].span
                for i in group
                if not words[i].is_formatting and words[i].span.of(text).lower() not in _FUNCTION_WORDS
            ]
            if content:
                phrases.append(Phrase(group, _with_signs(text, content[0].start, content[-1].end)))
    return phrases


def _statements(note: Note) -> list[Span]:
    """The sentences, but with a list under "Denies:" as one."""
    statements: list[Span] = []
    for sentence in note.sentences:
        last = statements[-1] if statements else None
        listed = last and _NEGATED_LIST.match(note.text, last.start) and sentence.end - sentence.start < 30
        if (
            last
            and listed
            and _NEXT_LINE.fullmatch(note.text, last.end, sentence.start)
            and ":" not in sentence.of(note.text)
        ):
            statements[-1] = Span(last.start, sentence.end)
        else:
            statements.append(sentence)
    return statements


def _groups(text: str, words: Sequence[Word], positions: range, statement: Span) -> list[range]:
    """Join the runs that a negation may reach. Quoting them whole leaves it to the reader how far it does."""
    groups: list[range] = []
    negated, previous = False, ""
    for run in _runs(text, words, positions):
        said = text[words[run[0]].span.start : words[run[-1]].span.end]
        after_semicolon = run[0] > positions[0] and words[run[0] - 1].span.of(text) == ";"
        goes_on = re.match(r"n?or\b", said, re.I) or not (after_semicolon or _ENDS_NEGATION.search(said))
        nameless = _BARE_VALUE.fullmatch(said) and not re.search(r"\d", previous)
        if groups and ((negated and goes_on) or nameless):
            groups[-1] = range(groups[-1].start, run[-1] + 1)
        else:
            groups.append(range(run[0], run[-1] + 1))
            negated = False
        negated, previous = negated or bool(_NEGATION.search(said)), said
    if groups and _LATE_NEGATION.search(text, max(statement.start, statement.end - 40), statement.end):
        return [range(groups[0].start, groups[-1].stop)]
    return groups


def _with_signs(text: str, start: int, end: int) -> Span:
    """Keep the marks of "-fever" and "fever (-)", and close an open bracket."""
    if sign := _SIGN_BEFORE.search(text, max(start - 4, 0), start):
        start = sign.start()
    if sign := _SIGN_AFTER.match(text, end):
        end = sign.end()
    if text.count("(", start, end) > text.count(")", start, end) and text.startswith(")", end):
        end += 1
    return Span(start, end)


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
