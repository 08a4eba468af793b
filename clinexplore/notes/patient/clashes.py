"""Words that would contradict another age or sex: a pregnancy, a prostate, "retired"."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from clinexplore.notes.lexicon import table
from clinexplore.notes.patient.pronouns import Sex
from clinexplore.notes.rules import Passage, Rule, compile_rule, matches
from clinexplore.notes.spans import Span

_NO_LIMIT = 200


class AgeClash(NamedTuple):
    span: Span
    fits: range  # the ages that these words allow


def sex_clashes(text: str, passages: Sequence[Passage], sex: Sex) -> tuple[Span, ...]:
    """Words that go with `sex` alone."""
    rules = [rule for fields, rule in _rules() if fields.get("sex") == sex]
    return tuple(p.span(match) for p in passages for rule in rules for match in matches(rule, p, text))


def age_clashes(text: str, passages: Sequence[Passage], own: range | None) -> Iterator[AgeClash]:
    """Words that do not fit the patient's `own` age either are taken to be about someone else."""
    for passage in passages:
        for fields, rule in _rules():
            for match in () if "sex" in fields else matches(rule, passage, text):
                least = int(match.groupdict().get("since") or fields.get("from", 0))
                fits = range(least, fields.get("to", _NO_LIMIT) + 1)
                if any(years in fits for years in own or range(18, 100)):
                    yield AgeClash(passage.span(match), fits)


@cache
def _rules() -> list[tuple[dict[str, Any], Rule]]:
    shared = table("patient/clashes")
    return [(fields, compile_rule(shared | fields)) for fields in shared["rules"]]
