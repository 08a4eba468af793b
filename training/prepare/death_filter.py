"""The benchmark's filter for the mortality task. Like the original, it ignores where words begin and end."""

import re

_WORDS = ("expired", "died", "passed away", "deceased")
_DEATH = rf"\s++(?:ha[ds]\s)?(?:{'|'.join(_WORDS)})"
_CLEANED_SECTION = re.compile("(?:physical exam|medication on admission):", re.I)
_MENTION = re.compile(rf"(?:patient|pt)?(?<!\s){_DEATH}", re.I)  # the look-behind keeps runs of spaces linear
_STATED = re.compile(rf"(?:patient|pt){_DEATH}|he expired|pronounced expired|time of death", re.I)


def without_stated_death(text: str) -> str | None:
    """The text less the first death word of the exam and of the medication, or None if it still states a death."""
    sections = text.split("\n")
    for index, lowered in enumerate(text.lower().split("\n")):
        if any(word in lowered for word in (*_WORDS, "time of death")):  # far faster than the patterns
            sections[index] = _without_first_mention(sections[index])
            if _STATED.search(sections[index]):
                return None
    return "\n".join(sections)


def _without_first_mention(section: str) -> str:
    """Either header counts wherever it stands, also inside a section that has taken in the next."""
    kept, start = [], 0
    while (header := _CLEANED_SECTION.search(section, start)) and (mention := _MENTION.search(section, header.end())):
        kept.append(section[start : mention.start()])
        start = mention.end()
    return "".join(kept) + section[start:]
