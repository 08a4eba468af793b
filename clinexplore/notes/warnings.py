"""Warn where a result should not be taken at face value. The patterns are in `warnings.toml`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from clinexplore.notes.forms import as_answered
from clinexplore.notes.lexicon import PLACEHOLDER, table, whole_words
from clinexplore.notes.note import Note
from clinexplore.notes.rules import Passage, Rule, compile_rule, matches, split_passages
from clinexplore.notes.sections import AFTER_ADMISSION, BENCHMARK_KINDS
from clinexplore.notes.spans import Span

OUTCOME_STATED = "outcome_stated"
OUT_OF_SCOPE = "out_of_scope"
ADULT = 18
_LEAST_CLINICAL_SHARE = 0.04


@dataclass(frozen=True)
class NoteWarning:
    code: str
    message: str
    span: Span | None  # None where it is about the whole note


def find_warnings(note: Note) -> tuple[NoteWarning, ...]:
    answered = as_answered(note)
    passages = list(split_passages(answered, answered.sentences))
    found = [
        NoteWarning(rule.code, rule.message, passage.span(match))
        for passage in passages
        for rule in _phrase_rules()
        for match in matches(rule, passage, answered.text)
    ]
    found.sort(key=lambda warning: warning.span or ())
    distinct: list[NoteWarning] = []
    for warning in found:
        last = distinct[-1] if distinct else None
        if not (
            last and last.code == warning.code and last.span and warning.span and warning.span.start < last.span.end
        ):
            distinct.append(warning)
    return (*_put_back(note), *distinct, *_child(passages, answered.text), *_whole_note(note))


def _put_back(note: Note) -> Iterator[NoteWarning]:
    for section in note.read_sections:
        if section.kind == AFTER_ADMISSION:
            heading = Span(section.start, section.body) if section.start < section.body else None
            yield NoteWarning(OUTCOME_STATED, table("warnings")["put_back"], heading)


def _child(passages: list[Passage], text: str) -> Iterator[NoteWarning]:
    rule = _child_rule()
    for passage in passages:
        for match in matches(rule, passage, text):
            years = (match["years"] or match["terse"] or match["stated"] or "0").lower()
            if float(years) < ADULT if years[0].isdecimal() else years in table("patient/ages")["young"]:
                yield NoteWarning(OUT_OF_SCOPE, rule.message, passage.span(match))
            return


def _whole_note(note: Note) -> Iterator[NoteWarning]:
    text = " ".join(re.sub(PLACEHOLDER, " ", " ".join(span.of(note.text) for span in note.read)).split())
    language = table("warnings")["language"]
    words = re.findall(r"[^\W_]+", text)
    letters = re.findall(r"[^\W\d_]", text)
    other_script = sum(letter > "\u024f" for letter in letters) > len(letters) / 3
    if len(words) < language["few_words"] and not other_script:
        yield NoteWarning(OUT_OF_SCOPE, language["few_words_message"], None)
        return

    kinds = {section.kind for section in note.sections}.intersection(BENCHMARK_KINDS)
    for document in table("warnings")["documents"]:
        signs = sum(bool(whole_words([sign]).search(text)) for sign in document["signs"])
        if signs >= 2 + len(kinds - {"physical_exam"}):  # imaging reports have an "Exam:" too
            yield NoteWarning(OUT_OF_SCOPE, document["message"], None)
            return

    def count(vocabulary: str) -> int:
        return sum(1 for _ in whole_words(language[vocabulary]).finditer(text))

    foreign = count("foreign") > max(2, count("english"))
    clinical = len(kinds) >= 2 or count("clinical") >= _LEAST_CLINICAL_SHARE * len(words)
    if other_script or foreign or not clinical:
        yield NoteWarning(OUT_OF_SCOPE, language["message"], None)


@cache
def _phrase_rules() -> list[Rule]:
    return [compile_rule(fields) for fields in table("warnings")["rules"]]


@cache
def _child_rule() -> Rule:
    return compile_rule(table("patient/ages")["child"])
