"""What notes call each quantity and the units that they give it in, from `labels.toml`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from clinexplore.notes.lexicon import table
from clinexplore.notes.measurements.patterns import compile_pattern, compile_words
from clinexplore.notes.measurements.quantities import Range
from clinexplore.notes.measurements.results import Conversion

_ROLES = ("labels", "findings", "weak")
_NOTHING = (1, 0)


@dataclass(frozen=True)
class Unit:
    name: str | None  # None for one that says nothing, such as "degrees"
    pattern: re.Pattern[str]
    conversion: Conversion
    bare: Range
    usual: Range
    system: str | None
    fractional: bool
    count: bool  # whole cells


class Label(NamedTuple):
    key: str  # its table in labels.toml
    role: str  # one of _ROLES
    start: int
    end: int


def find_labels(text: str) -> Iterator[Label]:
    for match in _any_label().finditer(text):
        yield Label(*_identify(match[0]), *match.span())


def quantity_of(key: str) -> str:
    return str(table("measurements/labels")[key].get("quantity", key))


def parts_of(key: str) -> list[str]:
    return list(table("measurements/labels")[key].get("parts", []))


def beyond_the_analyser(key: str, typed: float) -> bool:
    exact = table("measurements/labels")[key].get("exact")
    return exact is not None and not Range(*exact).holds(typed)


@cache
def units_of(key: str) -> tuple[Unit, ...]:
    return tuple(_unit(row) for row in table("measurements/labels")[key].get("units", []))


def _unit(row: dict[str, Any]) -> Unit:
    return Unit(
        name=row.get("name"),
        pattern=compile_pattern(row["pattern"], "%s((?<![a-z])|(?![a-z]))"),
        conversion=Conversion(row.get("factor", 1), row.get("zero", 0)),
        bare=Range(*row.get("bare", _NOTHING)),
        usual=Range(*row.get("usual", _NOTHING)),
        system=row.get("system"),
        fractional=row.get("fractional", False),
        count=row.get("count", False),
    )


@cache
def _sources() -> dict[tuple[str, str], list[str]]:
    return {
        (key, role): row[role] for role in _ROLES for key, row in table("measurements/labels").items() if role in row
    }


@cache
def _any_label() -> re.Pattern[str]:
    return compile_words([source for sources in _sources().values() for source in sources])


@cache
def _each_label() -> dict[tuple[str, str], re.Pattern[str]]:
    return {kind: compile_pattern(sources) for kind, sources in _sources().items()}


@lru_cache(maxsize=2048)
def _identify(label: str) -> tuple[str, str]:
    """Apart from the search, which a group for each label would slow several times over."""
    return next((kind for kind, each in _each_label().items() if each.fullmatch(label)), ("other", "labels"))
