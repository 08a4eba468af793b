"""Tell the patient's pronouns from other people's, and "her" as "him" from "her" as "his"."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from clinexplore.notes.lexicon import just_after, just_before, table, whole_words
from clinexplore.notes.rules import Passage
from clinexplore.notes.spans import Span

Sex = Literal["male", "female"]
_Role = Literal["told_of", "speaks", "takes_part", "present"]

_PRONOUNS = {"male": "he|him|his|himself", "female": "she|her|hers|herself"}
_KIN = {"male": "{kinsman}", "female": "{kinswoman}"}
_NEAR = 40  # characters that a pattern may look back


class Pronoun(NamedTuple):
    span: Span
    swapped: str | None  # in lower case; None where it may be another person's


class _Other(NamedTuple):
    """The latest person named, if it is not the patient and the same pronouns would fit."""

    role: _Role
    sentence: int
    last_meant: int  # the sentence; they linger into the one after it
    dead: bool


def find_pronouns(passages: Sequence[Passage], sex: Sex, strangers: frozenset[int]) -> Iterator[Pronoun]:
    """Those of one sex. `strangers` are the offsets of words such as "man" and "Mr" that are not the patient's."""
    other: _Other | None = None
    for number, passage in enumerate(passages):
        in_family = passage.section.kind == "family_history"
        if other and not (passage.previous and (in_family or other.last_meant == number - 1)):
            other = None
        theirs = False  # whether the latest "he" or "she" of this sentence was the other's
        for match in _cast(sex).finditer(passage.text):
            if match["patient"] or (match["noun"] and passage.offsets[match.start()] not in strangers):
                if other and (other.sentence < number or other.role == "present"):
                    other = None
            elif not match["pronoun"]:
                named = _introduced(match, number, in_family)
                if named and not (named.role == "present" and other and other.sentence == number):
                    other = named
            elif _is_pronoun(match):
                swapped = _swapped(match)
                own = other is None or _is_own(match, swapped, other, other.sentence == number, theirs)
                if swapped in ("he", "she"):
                    theirs = not own
                    other = None if own and not (other and other.sentence == number) else other
                    other = _going_on(other, match, number) if other and theirs else other
                yield Pronoun(passage.span(match), swapped if own else None)


def _introduced(match: re.Match[str], sentence: int, in_family: bool) -> _Other | None:
    if _follows("possessive", match):
        return None
    told_of = (in_family or _follows("told_of", match)) and not match["staff"]
    in_passing = _follows("who", match)
    role: _Role = "present"
    if told_of:
        role = "told_of"
    elif in_passing and match["staff"]:
        role = "present"
    elif _follows("speaks", match):
        role = "speaks"
    elif _follows("takes_part", match) or _precedes("addressed", match):
        role = "takes_part"
    return _Other(role, sentence, last_meant=-1 if in_passing else sentence, dead=_follows("dead", match))


def _going_on(other: _Other, match: re.Match[str], sentence: int) -> _Other:
    """After a "he" or "she" that was left as theirs."""
    if _follows("says", match) and other.role != "told_of":
        return other._replace(role="speaks", last_meant=sentence)
    return other._replace(last_meant=sentence) if _follows("theirs", match) else other


def _is_own(match: re.Match[str], swapped: str, other: _Other, same_sentence: bool, theirs: bool) -> bool:
    if swapped.endswith("self"):
        return not theirs and not (same_sentence and other.role == "told_of")
    if swapped in ("he", "she"):
        if other.role == "told_of":
            return _follows("surely_patient", match) or (other.dead and _follows("living", match))
        if _follows("theirs", match):
            return False
        if other.role == "present":
            return True
        if _follows("says", match):
            return False
        witnessed = other.role == "speaks" and _follows("ailing", match)
        return witnessed or _follows("surely_patient", match) or _follows("treated", match)
    if swapped == "him" or match[0].lower() == "him":
        return other.role != "told_of" or not (same_sentence or theirs)
    if _follows("kin", match):
        return not theirs
    return not (theirs or (same_sentence if other.role == "told_of" else _follows("theirs", match)))


def _is_pronoun(match: re.Match[str]) -> bool:
    word = match[0]
    if not word.isascii():  # a dotless i matches "i" when case is ignored
        return False
    if _precedes("unless_before", match) or _follows("unless_after", match):
        return False
    if word == "HE":
        return _follows("shouted_he", match) and not _precedes("not_shouted_he", match)
    return word in ("SHE", "HIMSELF", "HERSELF") or not word.isupper() or _around(match).isupper()


def _swapped(match: re.Match[str]) -> str:
    word, words = match[0].lower(), table("patient/sexes")["words"]
    if word == "his" and _follows("nothing", match):
        return "hers"
    if word == "her" and (
        _follows("object_before", match)
        or any(verb.search(_before(match)) and then.match(match.string, match.end()) for verb, then in _objects())
    ):
        return "him"
    return words["male"].get(word) or words["female"][word]


def _around(match: re.Match[str]) -> str:
    return match.string[max(match.start() - 6, 0) : match.end() + 6]


def _before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - _NEAR, 0) : match.start()]


def _precedes(name: str, match: re.Match[str]) -> bool:
    return bool(_pattern(name, before=True).search(_before(match)))


def _follows(name: str, match: re.Match[str]) -> bool:
    return bool(_pattern(name, before=False).match(match.string, match.end()))


@cache
def _pattern(name: str, before: bool) -> re.Pattern[str]:
    patterns = table("patient/pronouns")[name]
    return just_before(patterns) if before else just_after(patterns)


@cache
def _objects() -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
    return [(just_before(row["verb"]), just_after(row["then"])) for row in table("patient/pronouns")["objects"]]


@cache
def _cast(sex: Sex) -> re.Pattern[str]:
    nouns = "|".join(word for word in table("patient/sexes")["words"][sex] if len(word) > 1)
    opposite: Sex = "female" if sex == "male" else "male"
    return whole_words(
        [
            f"(?P<pronoun>{_PRONOUNS[sex]})",
            "(?P<patient>patient|pt)",
            f"(?P<noun>(?!(?-i:M[RS])\\b)(?:{nouns}))",
            r"(?P<staff>dr\.? [\w-]+|{staff})",
            f"(?<!\\b{opposite} )(?!{_KIN[opposite]}|\\w+s\\b|children){{kin}}",
        ]
    )
