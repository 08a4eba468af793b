"""Find where a note gives its patient's sex, and write the other in its place. The patterns are in `sexes.toml`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from clinexplore.notes.edits import Change, in_case_of
from clinexplore.notes.lexicon import age_form, just_after, table
from clinexplore.notes.patient.ages import Age, AgeMention
from clinexplore.notes.patient.pronouns import Pronoun, Sex, find_pronouns
from clinexplore.notes.rules import Passage, Rule, compile_rule, matches
from clinexplore.notes.spans import Span

SEXES: tuple[Sex, Sex] = ("male", "female")

# "78M", "78yoM", "78 y/o WF", "Age 78, M"; and "78-year-old, pleasant white man"
_LETTER = re.compile(
    age_form("before_sex") + r"(?:(?!(?:with|and|for|has|had)\s)[a-z]{3,12}\s)?"
    r"(?:W|AA|[RL]H)?(?P<word>[MF]|(?<![\w/-])[mf]|(?<=\d)[mf]|(?<=yo)[mf]|(?<=y/o/)[mf])(?![\w/-]|\.\w)"
)
_NOUN = re.compile(
    r"(?:[\s,]{1,4}(?!(?:with|who|whose|and\s+(?:his|her)|by|to|of|s/p|was|is|has|had)\b)[\w/-]{1,30}){0,6}?[\s,]{1,4}"
    r"(?P<word>(?:gentle)?(?:wo)?man|gentlemen|(?:fe)?male|lady|boy|girl|guy|gent|widower|widow)\b",
    re.I,
)
_STRANGER = just_after([r"(?<=male) (friend|partner|relative|neighbou?r|f(o)?etus|twins)\b"])


@dataclass(frozen=True)
class Swap:
    sex: Sex  # as the note has it
    changes: tuple[Change, ...]
    doubtful: tuple[Span, ...]  # words of that sex that stay, since they may be another person's


class _SexWord(NamedTuple):
    span: Span
    sex: Sex


def find_swap(text: str, passages: Sequence[Passage], age: Age) -> Swap | None:
    """None where nothing gives the patient's sex."""
    stated = [*_found("field", text, passages), *_beside(text, age.own)]
    foreign = {word.span for word in _beside(text, age.disagreeing)}
    nouns = [word for word in _found("noun", text, passages) if word.span not in foreign]
    titles = list(_titles(text, passages))
    own = {*stated, *nouns, *titles}
    everyone = (p.span(m).start for p in passages for kind in ("noun", "title") for m in _any(kind, p))
    strangers = frozenset(everyone) - {word.span.start for word in own}
    pronouns = {sex: list(find_pronouns(passages, sex, strangers)) for sex in ([stated[0].sex] if stated else SEXES)}
    sex = stated[0].sex if stated else _likelier([*nouns, *titles], pronouns)
    if sex is None:
        return None
    opposite = table("patient/sexes")["words"][sex]
    new = {
        word.span: opposite[word.span.of(text).lower()]
        for word in own
        if word.sex == sex and word.span.of(text).isascii()
    }
    new |= {pronoun.span: pronoun.swapped for pronoun in pronouns[sex] if pronoun.swapped}
    changes = tuple(Change(span, in_case_of(span.of(text), new[span])) for span in sorted(new))
    return Swap(sex, changes, tuple(pronoun.span for pronoun in pronouns[sex] if not pronoun.swapped))


def _likelier(words: Sequence[_SexWord], pronouns: dict[Sex, list[Pronoun]]) -> Sex | None:
    """Where no word stands beside the age, one sex must have twice the other's evidence."""
    male, female = (
        2 * sum(word.sex == sex for word in words) + sum(bool(pronoun.swapped) for pronoun in pronouns[sex])
        for sex in SEXES
    )
    return None if male == female else "male" if male >= 2 * female else "female" if female >= 2 * male else None


def _beside(text: str, ages: Sequence[AgeMention]) -> Iterator[_SexWord]:
    for age in ages:
        match = _LETTER.match(text, age.number.end) or _NOUN.match(text, age.span.end)
        if match and not (match.re is _NOUN and _STRANGER.match(text, match.end())):
            yield _word(text, Span(*match.span("word")))


def _found(kind: str, text: str, passages: Sequence[Passage]) -> Iterator[_SexWord]:
    for passage in passages:
        for match in matches(_rule(kind), passage, text):
            yield _word(text, passage.span(match, "word" if match["word"] else "shouted"))


def _titles(text: str, passages: Sequence[Passage]) -> Iterator[_SexWord]:
    """Those that go with the same name as the first of their sex: "Mr. John Lee", then "Mr. Lee"."""
    named = just_after(table("patient/sexes")["title"]["name"])
    first: dict[Sex, list[str]] = {}
    for word in _found("title", text, passages):
        match = named.match(text, word.span.end)
        if match:
            names = re.findall(r"\w+", text[match.start("name") : match.end() + 40].lower())[:2] or [""]
            if names[0] in first.setdefault(word.sex, names) or names[1:] == first[word.sex][:1]:
                yield word


def _any(kind: str, passage: Passage) -> Iterator[re.Match[str]]:
    return _rule(kind).pattern.finditer(passage.text)


def _word(text: str, span: Span) -> _SexWord:
    return _SexWord(span, "male" if span.of(text).lower() in table("patient/sexes")["words"]["male"] else "female")


@cache
def _rule(kind: str) -> Rule:
    return compile_rule(table("patient/sexes")[kind])
