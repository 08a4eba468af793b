"""The rules of the TOML files here: the sentences as they see them, and where one fires."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from clinexplore.notes.lexicon import just_after, just_before, table, whole_words
from clinexplore.notes.note import Note
from clinexplore.notes.sections import Section
from clinexplore.notes.spans import Span, merge

_CONTEXT, _LATER = 200, 2000  # characters that a rule may look around a match, and ahead in its section
_SUBHEADING = re.compile(r"[A-Za-z].*", re.S)


@dataclass(frozen=True)
class Rule:
    code: str
    message: str
    not_in: list[str]
    pattern: re.Pattern[str]
    unless_before: re.Pattern[str]
    unless_after: re.Pattern[str]
    unless_sentence: re.Pattern[str]
    unless_lately: re.Pattern[str]
    unless_later: re.Pattern[str]
    unless_under: re.Pattern[str]


def compile_rule(fields: dict[str, Any]) -> Rule:
    return Rule(
        code=fields.get("code", "out_of_scope"),
        message=fields.get("message", ""),
        not_in=fields.get("not_in", []),
        pattern=whole_words(fields["pattern"]),
        unless_before=just_before(fields.get("unless_before", [])),
        unless_after=just_after(fields.get("unless_after", [])),
        unless_sentence=whole_words(fields.get("unless_sentence", [])),
        unless_lately=whole_words(fields.get("unless_lately", [])),
        unless_later=whole_words(fields.get("unless_later", [])),
        unless_under=just_before(fields.get("unless_under", [])),
    )


@dataclass(frozen=True)
class Passage:
    """A sentence with each run of white space as one space, so that patterns need not know about line wraps."""

    text: str
    offsets: list[int]  # each character's place in the note
    section: Section
    previous: str

    def span(self, match: re.Match[str], group: int | str = 0) -> Span:
        return Span(self.offsets[match.start(group)], self.offsets[match.end(group) - 1] + 1)


def split_passages(note: Note, sentences: Iterable[Span]) -> Iterator[Passage]:
    sections = note.read_sections
    starts = [section.start for section in sections]
    last, previous = None, ""
    for sentence in sentences:
        section = sections[bisect_right(starts, sentence.start) - 1]
        start = sentence.start
        if section is not last:
            previous = ""
            if re.search(r"dispo|condition|destination|death|status", section.title, re.I):
                start = section.start  # "Disposition: Expired" says nothing without its heading
        pieces = list(re.finditer(r"\s+|\S", note.text[start : sentence.end]))
        text = "".join(" " if piece[0].isspace() else piece[0] for piece in pieces)
        yield Passage(text, [start + piece.start() for piece in pieces], section, previous)
        last, previous = section, text[-_CONTEXT:]


def matches(rule: Rule, passage: Passage, text: str) -> Iterator[re.Match[str]]:
    if passage.section.kind in rule.not_in:
        return
    for match in rule.pattern.finditer(passage.text):
        before = passage.text[max(match.start() - _CONTEXT, 0) : match.start()]
        after = passage.text[match.end() : match.end() + _CONTEXT]
        start, end = passage.span(match)
        if not (
            rule.unless_before.search(before)
            or rule.unless_after.match(after)
            or rule.unless_sentence.search(before + match[0] + after)
            or rule.unless_lately.search(f"{passage.previous} {before}")
            or rule.unless_later.search(text, end, min(end + _LATER, passage.section.end))
            or rule.unless_under.search(text, max(start - _CONTEXT, passage.section.start), end)
        ):
            yield match


def all_passages(note: Note) -> list[Passage]:
    """The sentences, and the sub-headings between them, such as "Her labs:"."""
    covered = merge([*note.sentences, *(Span(s.start, s.body) for s in note.sections), *_unread(note)])
    edges = [0, *(edge for span in covered for edge in span), len(note.text)]
    between = (_SUBHEADING.search(note.text, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True))
    return list(split_passages(note, sorted([*note.sentences, *(Span(*m.span()) for m in between if m)])))


def _unread(note: Note) -> list[Span]:
    return [section.span for section, reason in zip(note.sections, note.left_out, strict=True) if reason]


def inapplicable(note: Note) -> Iterator[Span]:
    """What is denied, a relative's, long past or hypothetical. The patterns are in `lexicon.toml`."""
    for section in note.read_sections:
        if section.kind == "family_history":
            yield section.span
    for sentence in note.sentences:
        text = re.sub(r"\s", " ", sentence.of(note.text))
        for match in _inapplicable().finditer(text):
            yield Span(sentence.start + match.start(), sentence.start + match.end())


@cache
def _inapplicable() -> re.Pattern[str]:
    return whole_words(table("lexicon")["context"]["inapplicable"])
