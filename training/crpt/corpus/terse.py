"""Rewrite dictated or published prose as ward notes are typed: abbreviated, and short of small words."""

import re
from collections import defaultdict
from functools import cache
from random import Random

from clinexplore.notes.lexicon import age_form
from training.data.shorthand import read_shorthand

_AGE = re.compile(age_form("prose"))
_SMALL_WORD = re.compile(r"\b(?:[Tt]he|an?|is|was|are|were|there|There|has been|had been) ")
_SIGNS = {"and": ["&"], "with": ["w/"], "left": ["L"], "right": ["R"], "status post": ["s/p"], "years": ["yrs"]}


def terse(sentence: str, random: Random) -> str:
    pattern, forms = _abbreviations()

    def age(match: re.Match[str]) -> str:
        sex = "M" if match[2] else "F" if match[3] else ""
        return match[1] + random.choice([f" y/o {sex}", f" yo {sex}", sex or "yo"]).rstrip()

    def abbreviation(match: re.Match[str]) -> str:
        form = random.choice(forms[match[0].lower()])
        return form if random.random() < (0.3 if match[0] in ("and", "after", "normal") else 0.8) else match[0]

    shortened = pattern.sub(abbreviation, _AGE.sub(age, sentence))
    return _SMALL_WORD.sub(lambda match: "" if random.random() < 0.6 else match[0], shortened)


@cache
def _abbreviations() -> tuple[re.Pattern[str], dict[str, list[str]]]:
    """The outcome members' table of shorthand, backwards."""
    forms = defaultdict(list, {words: list(signs) for words, signs in _SIGNS.items()})
    shorthand = read_shorthand()
    for table in (shorthand.any_case, shorthand.as_typed):
        for short, words in table.items():
            forms[words.lower()].append(short)
    either = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    return re.compile(rf"\b(?a:{either})\b", re.I), dict(forms)
