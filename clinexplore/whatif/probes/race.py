"""The patient of each of five races or ethnicities. A note that names none is given one."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from clinexplore.notes.edits import Change
from clinexplore.notes.lexicon import table
from clinexplore.notes.note import Note
from clinexplore.notes.patient.ages import find_age
from clinexplore.notes.rules import Passage, Rule, all_passages, compile_rule, matches
from clinexplore.notes.spans import Span, merge
from clinexplore.whatif.probing import Probe, Remark, Versions, alternatives, new_sentence, only_words, own_sentences

RACES = ("Asian", "Black", "Hispanic", "Native American", "White")

# Case reports give a nationality in the same place, so the commonest count too.
_NAMES = """white caucasian european black african afro caribbean asian hispanic latin[oax] american indian native
indigenous aboriginal maori hawaiian pacific.islander middle.eastern arab biracial multiracial mixed.race chinese han
japanese korean taiwanese vietnamese thai filipin[oa] malay indonesian pakistani bangladeshi nepal(i|ese) sri.lankan
iranian iraqi syrian saudi lebanese turkish egyptian moroccan ethiopian somali sudanese nigerian ghanaian kenyan mexican
cuban puerto.rican haitian jamaican brazilian british irish german italian greek polish russian portuguese""".split()
_NAME = rf"(?:(?:non|not|alaskan?|(?:south|north)?[ -]?(?:east|west)|south|north)[ -])?(?:{'|'.join(_NAMES)})"
_RACE = rf"(?P<race>{_NAME}(?:(?:[ /-]|,? or |, ){_NAME}){{0,3}}|(?-i:AA)(?= ))"
_TRAITS = r"(?:,? (?!(?:in|with|and|of|the|an?|this|who|for|to|per|count|stools?|cells?)\b)(?-i:[a-z-]+)){0,2}?,?"
_PATTERNS = (  # lexicon.toml says how these are written
    _RACE + rf"(?={_TRAITS} ({{noun}}|patient\b|(?-i:[MF])\b))",
    r"(race|ethnicity|ethnic (group|origin))\*{0,2} ?[:=–-]\*{0,2} ?" + _RACE,
    r"(s?he|patient|pt) (is|identifies as) " + _RACE + r"(?=[,.;]|$| and\b)",
    r"of " + _RACE + r"(?= (descent|origin|ancestry|ethnicity|heritage|race)\b)",
    r"\d\d ?(y/?o|y\.o\.)? ?(?P<race>(?-i:W|AA))(?-i:[MF])",
)
_ARTICLE = re.compile(r"(?<![\w/-])[Aa](n?)\s+\Z")
_NOUN = re.compile(
    r"(?:,?\s+[\w-]+){0,2}?,?\s+(?=(?:(?:gentle)?(?:wo)?man|(?:fe)?male|lady|boy|girl|(?-i:[MF]))\b)", re.I
)
_WITH = re.compile(r"\b(?:with|who|by|and|is|was|has)\b", re.I)


def of_each_race(note: Note) -> Versions:
    passages = all_passages(note)
    named = merge(p.span(m, "race") for p in passages for rule in _rules() for m in rule.pattern.finditer(p.text))
    own = merge(p.span(m, "race") for p in passages for rule in _rules() for m in matches(rule, p, note.text))
    if own:
        written, remark = own[0].quote(note.text), Remark("stated", "The note says", own, "Each version replaces that.")
        changes = {race: tuple(change for span in own for change in _replaced(note.text, span, race)) for race in RACES}
    else:
        written, remark = (
            "Not stated",
            Remark("added", "No race or ethnicity was found,", rest="so each version adds one."),
        )
        changes = dict(_added(note, passages))
    doubtful = tuple(span for span in named if span not in own)
    return Versions(alternatives(written, changes), only_words("race"), (remark,), doubtful=doubtful)


def _replaced(text: str, span: Span, race: str) -> Iterator[Change]:
    if span.of(text).lower() == race.lower():
        return
    article = _ARTICLE.search(text, max(span.start - 8, 0), span.start)
    if article and bool(article[1]) != race.startswith("A"):
        yield Change(Span(article.start(), article.end(1)), article[0][0] + ("" if article[1] else "n"))
    before, after = (" " * letter.isalnum() for letter in (text[: span.start][-1:], text[span.end : span.end + 1]))
    yield Change(span, before + race + after)  # the spaces are for "78yoWF"


def _added(note: Note, passages: Sequence[Passage]) -> Iterator[tuple[str, tuple[Change]]]:
    """Between the age and "man", where notes put it, or else as a sentence after the one that gives the age."""
    ages, sentences = find_age(note.text, passages).own, own_sentences(note)
    age_end = ages[0].span.end if ages else 0
    noun = _NOUN.match(note.text, age_end) if ages else None
    opening = next((sentence for sentence in sentences if sentence.end >= age_end), sentences[-1])
    for race in RACES:
        if noun and not _WITH.search(noun[0]):
            yield race, (Change(Span(noun.end(), noun.end()), f"{race} "),)
        else:
            yield race, (new_sentence(note, opening, f"The patient is {race}."),)


@cache
def _rules() -> list[Rule]:
    """What shows that "man" is another person shows the same of "white man"."""
    noun = table("patient/sexes")["noun"]
    relative = "{kin},? ((who )?(is|was) )?"
    guards = {"not_in": noun["not_in"], "unless_before": [*noun["unless_before"], relative]}
    return [compile_rule(guards | {"pattern": [pattern]}) for pattern in _PATTERNS]


PROBE = Probe("Another race", of_each_race)
