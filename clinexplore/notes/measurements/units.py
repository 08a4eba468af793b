"""Tell the unit of a value that has none."""

import re
from collections.abc import Iterable
from functools import cache

from clinexplore.notes.lexicon import table
from clinexplore.notes.measurements.labels import Unit, units_of
from clinexplore.notes.measurements.mentions import Mention
from clinexplore.notes.measurements.patterns import compile_words


def unit_system(text: str, mentions: Iterable[Mention]) -> str | None:
    """Either "SI" or "US", by the values whose size leaves no doubt, or else by the note's words."""
    bare = (units_by_size(mention) for mention in mentions if not mention.unit and mention.key != "crp")
    systems = {units[0].system for units in bare if len(units) == 1} - {None}
    if len(systems) != 1:
        systems = {system for system, words in _system_words().items() if words.search(text)}
    return systems.pop() if len(systems) == 1 else None


def possible_units(text: str, mention: Mention, system: str | None) -> list[Unit]:
    """One if it can be told, several if it can't, and none if the number fits no unit."""
    value, number = mention.numbers[0]
    fractional = "." in number.of(text) or value % 1 != 0
    unit = mention.unit
    if unit and unit.name is not None and not (unit.count and fractional):  # "13.2/uL" has lost its power of ten
        return [unit] if not unit.count or value >= unit.bare.low else []
    units = units_by_size(mention)
    for chosen in (
        [unit for unit in units if system and unit.system == system],
        [unit for unit in units if fractional and unit.fractional],
        [unit for unit in units if unit.usual.holds(value)],
    ):
        if len(chosen) == 1:
            return chosen
    return units


def units_by_size(mention: Mention) -> list[Unit]:
    return [unit for unit in units_of(mention.key) if unit.bare.holds(mention.typed)]


@cache
def _system_words() -> dict[str, re.Pattern[str]]:
    return {system: compile_words(words) for system, words in table("measurements/patterns")["system"].items()}
