"""Find where a note gives its patient's age, and write another in its place. The patterns are in `ages.toml`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from clinexplore.notes.edits import Change, in_case_of
from clinexplore.notes.lexicon import PLACEHOLDER, table
from clinexplore.notes.rules import Passage, Rule, compile_rule, matches
from clinexplore.notes.spans import Span

_TENS = dict(enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2))
_ELDERS = {"sex": 6, "sep": 7, "oct": 8, "non": 9}
_OLDEST = 119
_ARTICLE = re.compile(r"(?<![\w/-])(an?)\s+\Z", re.I)


@dataclass(frozen=True)
class AgeMention:
    span: Span  # all of "78-year-old"
    number: Span
    years: range | None  # a decade for "in her 70s"; None where the number was removed to de-identify the note
    form: str  # "age", "decade" or "elder"
    unit: Span | None  # where it is not years


@dataclass(frozen=True)
class Age:
    own: tuple[AgeMention, ...]
    disagreeing: tuple[AgeMention, ...]  # these read like the patient's too, but the first age is another

    @property
    def years(self) -> int | None:
        """Where the note gives it exactly."""
        return next((m.years[0] for m in self.own if m.years and len(m.years) == 1), None)


def find_age(text: str, passages: Sequence[Passage]) -> Age:
    found: dict[int, AgeMention] = {}
    for passage in passages:
        for rule in _rules():
            for match in matches(rule, passage, text):
                mention = _mention(passage, match)
                if not mention.years or mention.years[0] <= _OLDEST:
                    found.setdefault(mention.number.end, mention)
    mentions = [found[end] for end in sorted(found)]
    own = [mention for mention in mentions if _agree(mentions[0], mention)]
    return Age(tuple(own), tuple(mention for mention in mentions if not _agree(mentions[0], mention)))


def with_age(text: str, age: Age, years: int) -> tuple[Change, ...]:
    """For an adult's `years`, from 20 to 99."""
    changes = (change for mention in age.own for change in _rewrite(text, mention, years))
    return tuple(change for change in changes if change.new != change.span.of(text))


def _rewrite(text: str, mention: AgeMention, years: int) -> Iterator[Change]:
    old, tens = mention.number.of(text), _TENS[years // 10]
    if mention.form == "decade":
        if mention.years and years in mention.years:
            return
        new = f"{years // 10}0s" if re.search(r"\d", old) else in_case_of(old, f"{tens[:-1]}ies")
    elif mention.form == "elder":
        new = f"{years}-year-old".upper() if old.isupper() else f"{years}-year-old"
    elif old[0].isalpha() and mention.years:
        new = in_case_of(old, f"{tens}-{_units()[years % 10 - 1]}" if years % 10 else tens)
    else:
        new = str(years)
    if article := _ARTICLE.search(text, max(mention.number.start - 8, 0), mention.number.start):
        shouted = article[1].isupper() and mention.span.of(text)[-3:] == "OLD"
        an = "N" if shouted else "n"
        yield Change(Span(*article.span(1)), article[1][0] + (an if years // 10 == 8 else ""))
    yield Change(mention.number, new)
    if mention.unit:
        unit = mention.unit.of(text)
        yield Change(mention.unit, in_case_of(unit, "years" if unit.lower().endswith("s") else "year"))


def _mention(passage: Passage, match: re.Match[str]) -> AgeMention:
    groups = match.groupdict()
    form = next(name for name in ("age", "decade", "elder") if groups.get(name))
    unit = passage.span(match, "unit") if groups.get("unit") else None
    years = _years(form, match[form].lower())
    if years and unit and not match["unit"].lower().startswith("y"):
        whole = years[0] // 12 if match["unit"].lower().startswith("m") else 0
        years = range(whole, whole + 1)
    return AgeMention(passage.span(match, "mention"), passage.span(match, form), years, form, unit)


def _years(form: str, typed: str) -> range | None:
    if typed[0] in "[_x":
        return range(90, _OLDEST) if "over 90" in typed else None
    if form == "elder":
        return range(10 * _ELDERS[typed[:3]], 10 * _ELDERS[typed[:3]] + 10)
    values = {word: i for i, word in enumerate(_units(), 1)} | {word: 10 * i for i, word in _TENS.items()}
    figures = re.search(r"\d+", typed)
    words = re.findall("[a-z]+", typed.replace("ties", "ty"))
    years = int(figures[0]) if figures else sum(values.get(word, 0) for word in words)
    return range(years, years + (10 if form == "decade" else 1))


def _agree(first: AgeMention, other: AgeMention) -> bool:
    """To within a birthday."""
    if first.years is None or other.years is None:
        return first.years == other.years
    return first.years.start <= other.years.stop and other.years.start <= first.years.stop


def _units() -> list[str]:
    return [*table("patient/ages")["young"], "eighteen", "nineteen"]


@cache
def _rules() -> list[Rule]:
    words = rf"(?:{'|'.join(_TENS.values())})(?:[ -](?:{'|'.join(_units()[:9])}))?|{'|'.join(_units()[::-1])}"
    number = rf"(?P<age>(?<![\d.])\d{{1,3}}(?:\.\d|[ -]1/2)?(?!\d)|{words}|xx|(?<!_)(?:{PLACEHOLDER}))"
    shared = table("patient/ages")["patient"]

    def spelt_out(pattern: str) -> str:
        return pattern.replace("AGE", number).replace("[ -]", "[ \u2010-\u2014-]")  # word processors change hyphens

    return [compile_rule(shared | rule | {"pattern": [spelt_out(*rule["pattern"])]}) for rule in shared["rules"]]
