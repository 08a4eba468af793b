"""Split a sentence into terms (numbers, negations, sides, instructions and other words), and mark those that differ."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from clinexplore.notes.edits import common
from clinexplore.notes.lexicon import negation
from clinexplore.notes.spans import Span

TermKind = Literal["number", "negation", "side", "instruction", "wording"]
FLAGS: tuple[TermKind, ...] = ("instruction", "negation", "number", "side")  # what a cosine barely notices

WORDS = tomllib.loads(Path(__file__).with_name("topics.toml").read_text(encoding="utf-8"))
ORDERS, SIDES = frozenset(WORDS["orders"].split()), frozenset(WORDS["sides"].split())

# "-2", a lone "- 2", "-ve", "> 5" and "L. knee" open with no mark.
LIST_MARK = re.compile(
    r"(?:(?P<problem>#+\d{0,2}[.)]?(?!\d))"
    r"|(?P<number>\(?\d{1,2}(?:\)|\.(?!\d))(?=\s*\S))"
    r"|(?P<letter>(?:\(?[a-hA-H]\)|[a-h]\.|\(?[ivx]{1,4}[.)])(?=\s))"
    r"|(?P<dash>[-–—](?=\s(?!\d+\.?$)|(?!ve\b)[^\W\d]))"
    r"|(?P<bullet>[•●▪◦·‣○■→\uf0b7]|\*(?!\*)|--+>?|->|[>o](?=\s+[^\W\d])))\s*"
)
_TERM = re.compile(
    r"(?P<number>(?:[<>≤≥~±]=? ?)?(?:(?<![\w)%])[-+−–])?(?:(?<![\w.])\.)?\d+(?:[.,:/]\d+)*(?:\+(?!\w))?|[¼-¾⅐-⅞])"
    r"|(?P<sign>\([-+−]\)|(?<![^\s(,:])[-+−](?:ve\b|(?=[^\W\d_]))"
    r"|(?<=[^\W_])[-+−](?![^\s,;)])|(?<=: )[-+−](?![^\s,;])|^\+)"  # "COVID-", "culture: +" and "+ fever"
    r"|(?P<word>w/o\b|ruled out\b|[^\W\d_]+(?:['’][^\W\d_]+)?)"
    r"|_+|[^\s*]",
    re.I,
)
NUMBER_WORDS = frozenset(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million half quarter "
    "single double triple once twice thrice first second third fourth fifth sixth seventh eighth ninth tenth "
    "hourly daily nightly weekly monthly qd od bd bid tid tds qid qds qam qpm qhs qod".split()
)
UNITS = frozenset(
    "% ° / x mg mcg μg ug ng pg g gm gram grams kg lb lbs oz l ml dl cc liter liters litre litres meq mmol μmol "
    "umol u iu unit units mm cm m mmhg kpa bpm c f degrees percent s sec seconds min mins minute minutes h hr hrs "
    "hour hours d day days wk week weeks month months yr year years am pm times tab tabs tablet tablets puff puffs "
    "milligram milligrams microgram micrograms".split()
)
_PLAIN_SIGNS = str.maketrans("−–—’", "---'", " ")
_RANKED = frozenset("stage grade class type nyha".split())
_ROMAN = re.compile(r"(?:i{1,3}|iv|v)[abc]?")
_NEGATION = re.compile(negation("word"), re.I)
_NEGATED_WORD = re.compile(negation("prefix"))
_FILLERS = frozenset(
    "a an the of is was were are be been has had have he she his her it they their and or with to in on at for by as "
    "from that this there any patient pt does did do reports endorses positive present per every q day po iv im sc "
    "sq prn mouth".split()
)


class Term(NamedTuple):
    span: Span
    key: str  # equal for two terms that differ only in case or spacing
    kind: TermKind
    topic: str | None  # what it says the sentence is about: "afebrile" is about "febrile", and "40" about nothing


def split_terms(sentence: str, signed: bool = False, listed: bool = True) -> list[Term]:
    """The closing stop is no term, nor the mark of a `listed` one. If `signed`, a dash denies, as in "- fever"."""
    start, terms = 0, list[Term]()
    while listed and (mark := LIST_MARK.match(sentence, start)):
        if mark["number"] and sentence[:start].strip("# \ufeff"):  # a value, as in "- 8. Intubated"
            break
        start = mark.end()
        if mark["dash"] and signed:
            terms.append(Term(Span(*mark.span("dash")), "-", "negation", None))
    for match in _TERM.finditer(sentence, start, len(sentence.rstrip(".,; "))):
        key = match[0].casefold().translate(_PLAIN_SIGNS)
        if key in ORDERS and terms and terms[-1].key == "-":  # a bullet within a line, as in "CV: -Continue"
            terms.pop()
        terms.append(Term(Span(*match.span()), key, *_meaning(match, key, terms[-1] if terms else None)))
    return terms


def _meaning(match: re.Match[str], key: str, previous: Term | None) -> tuple[TermKind, str | None]:
    is_unit = previous and previous.kind == "number" and key in UNITS
    is_rank = previous and previous.key in _RANKED and _ROMAN.fullmatch(key)
    if match["number"] or key in NUMBER_WORDS or is_unit or is_rank:
        return "number", None
    if match["sign"] or _NEGATION.fullmatch(match[0]):
        return "negation", None
    if key in ORDERS:
        return "instruction", key
    if key in SIDES:
        return "side", key
    if prefix := _NEGATED_WORD.match(key):
        return "negation", key[prefix.end() :]
    return "wording", key if match["word"] and key not in _FILLERS else None


class Mark(NamedTuple):
    span: Span  # of the sentence as it is quoted
    kind: TermKind


def differences(first: Sequence[Term], second: Sequence[Term]) -> tuple[list[Mark], list[Mark]]:
    """In each sentence, the terms that the other lacks at that point."""
    shared = list(common([term.key for term in first], [term.key for term in second]))
    return _marks(first, {i for i, _ in shared}), _marks(second, {j for _, j in shared})


def flags(marks: tuple[list[Mark], list[Mark]]) -> list[TermKind]:
    kinds = {mark.kind for side in marks for mark in side}
    return [kind for kind in FLAGS if kind in kinds]


def _marks(terms: Sequence[Term], shared: set[int]) -> list[Mark]:
    """Neighbours of one kind become one mark."""
    marks: list[Mark] = []
    for i, term in enumerate(terms):
        if i in shared:
            continue
        if marks and i - 1 not in shared and marks[-1].kind == term.kind:
            marks[-1] = Mark(Span(marks[-1].span.start, term.span.end), term.kind)
        else:
            marks.append(Mark(term.span, term.kind))
    return marks
