"""What a line is about: its drugs, tests, findings and problems, under one name each."""

import re
from functools import cache
from typing import NamedTuple

from clinexplore.assets import asset
from clinexplore.notes.edits import Change, applied
from clinexplore.outcomes.inputs.rewriting import SHORTHAND_FILE
from clinexplore.outcomes.inputs.shorthand import Shorthand
from clinexplore.similarity.names import CRPT
from clinexplore.similarity.terms import NUMBER_WORDS, ORDERS, SIDES, UNITS, WORDS

_AMOUNT = re.compile(rf"(?<![^\W\d_qx])[qx]?\d+ ?(?:(?:{'|'.join(UNITS)})(?!\w| \d+\.\d)/?)*|n['’]t\b|['’]s\b")
_DOSE = re.compile(r"\d ?(?:mg|mcg|μg|micrograms?|g|units?|meq|tabs?|tablets?|puffs?)\b(?!/d?l)", re.I)
_FREQUENCY = re.compile(r"\b(?:once|twice|times) (?:a day|daily)\b")  # also an order, where no dose is written
_WORD = re.compile(r"[^\W\d_][^\W_]*")
_ENDING = re.compile(r"(?<=\w{3})(?:at(?:ion|ing|ed?|es)|ions?|ing|ness|ly|ed|ies|es|ia|ic|(?<!s)s|e|y)$")
_SILENT = frozenset(WORDS["fillers"].split()) | ORDERS | SIDES | UNITS | NUMBER_WORDS
_DRUG_STEM = re.compile("|".join(WORDS["drug_stems"].split()))
_DRUGS = frozenset([*WORDS["brands"], *WORDS["drugs"].split()])
_NAMES = {other: name for name, others in (WORDS["brands"] | WORDS["synonyms"]).items() for other in others.split(", ")}
_OTHER_NAME = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(_NAMES, key=len, reverse=True)))})\b")


class Topics(NamedTuple):
    main: tuple[str, ...]  # in the line's order
    weak: frozenset[str]  # "stable", "repeat"
    drugs: frozenset[str]

    @property
    def subject(self) -> tuple[str, ...]:
        """The first, if there is one."""
        return self.main[:1]


def find_topics(text: str) -> Topics:
    """
    >>> find_topics("Increase Lasix to 80 mg IV for worsening oedema").main
    ('furosemid', 'edema')
    """
    spelt = spelt_out(text)
    words = dict.fromkeys(_words(spelt))
    stems = {word: _stem(word) for word in words if word not in _SILENT}
    main = tuple(dict.fromkeys(stem for stem in stems.values() if stem not in _WEAK))
    named = [stem for word, stem in stems.items() if word in _DRUGS or (len(word) > 6 and _DRUG_STEM.search(word))]
    drugs = named or (main[:1] if _DOSE.search(text) or _FREQUENCY.search(spelt) else ())
    return Topics(main, _WEAK.intersection(stems.values()), frozenset(drugs))


def spelt_out(text: str) -> str:
    """In lower case, without shorthand or brand names."""
    return " ".join(applied(text, [Change(*rewrite) for rewrite in _shorthand().rewrites(text)]).casefold().split())


def _words(spelt: str) -> list[str]:
    """Without amounts, and with one name for each thing."""
    return _WORD.findall(_OTHER_NAME.sub(lambda other: _NAMES[other[0]], _AMOUNT.sub(" ", spelt)))


def _stem(word: str) -> str:
    """One for British and American spellings, too."""
    return _ENDING.sub("", re.sub(r"[ao]e(?=\w\w)", "e", word).replace("iz", "is"))


_WEAK = frozenset(map(_stem, WORDS["weak"].split()))


@cache
def _shorthand() -> Shorthand:
    """The same whichever encoder is chosen, so that what is copied does not depend on one."""
    return Shorthand.model_validate_json(asset("encoders", CRPT, SHORTHAND_FILE).read_bytes())
