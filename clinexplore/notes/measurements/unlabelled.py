"""Values that their unit or their place names: "91% on RA", "98.6 110 84/50 24 91%", "7.29/61/64", "E3 V2 M5"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from clinexplore.notes.lexicon import table
from clinexplore.notes.measurements.labelled import with_series
from clinexplore.notes.measurements.mentions import Mention, match_unit, read_value
from clinexplore.notes.measurements.patterns import pattern
from clinexplore.notes.spans import Span

_BEFORE = 40  # characters in which a run's first items, or its header, may lie
_DIGITS = re.compile(r"(?<![\w./:-])\d")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def unlabelled_values(text: str) -> Iterator[Mention]:
    """The surest first, as two may overlap."""
    for match in pattern("runs", "gas").finditer(text):
        yield from (_with_unit(text, key, match, key) for key in ("ph", "paco2", "bicarbonate") if match[key])
    for match in pattern("runs", "coma").finditer(text):
        yield _coma_score(match)
    for match in pattern("runs", "pressure").finditer(text):
        yield from _run(text, match)
    for match in pattern("runs", "start").finditer(text):
        yield from _named_by_unit(text, match.start()) or _lone(text, match.start())


def _with_unit(text: str, key: str, match: re.Match[str], group: str) -> Mention:
    mention = Mention.of_number(key, match, group)
    if unit := match_unit(text, mention.end, key):
        mention.unit, mention.end = unit
    return mention


def _coma_score(match: re.Match[str]) -> Mention:
    """A verbal score that a tube prevents counts as 1."""
    total = sum(int(match[part]) if match[part].isdigit() else 1 for part in ("e", "second", "third"))
    parts = Span(*match.span("parts"))
    return Mention("gcs", match.start(), match.end(), [(total, parts)], parts, anchor=match.start())


def _named_by_unit(text: str, start: int) -> list[Mention]:
    number = _NUMBER.match(text, start)
    for key in table("measurements/patterns")["unlabelled"]:
        if number and pattern("unlabelled", key).match(text, number.end()) and (values := read_value(text, start, key)):
            return with_series(text, values)
    return []


def _lone(text: str, start: int) -> list[Mention]:
    for key in table("measurements/patterns")["lone"]:
        if pattern("lone", key).match(text, start) and not _follows("after_word", text, start):
            return [replace(value, weak=True) for value in read_value(text, start, key)]
    return []


def _follows(name: str, text: str, position: int) -> bool:
    return bool(pattern("runs", name).search(text, max(position - _BEFORE, 0), position))


def _run(text: str, pressure: re.Match[str]) -> list[Mention]:
    """Temperature, pulse, respiratory rate and saturation come in that order, with the blood pressure among them."""
    pressures = read_value(text, pressure.start(), "blood_pressure")
    if len(pressures) < 2 or pressures[0].typed < 40:
        return []
    before = _items_before(text, pressure.start())
    items = before + _items_after(text, pressures[-1].end)
    keys = ["temperature", "heart_rate", "respiratory_rate", "spo2"]
    mentions: list[Mention] = []
    for i, item in enumerate(items):
        key = next((key for key in keys if _fits(key, item, len(items) - i, i < len(before), text)), None)
        if key and (mentions or key != "respiratory_rate" or i >= len(before)):
            keys = keys[keys.index(key) + 1 :]
            mentions.append(_with_unit(text, key, item, "number"))
        elif i >= len(before):
            break
    start = min(mention.start for mention in mentions + pressures)
    if len(mentions) < 2 and pressures[0].typed <= pressures[1].typed:
        return []
    alone = pressures[-1].unit or pattern("runs", "pressure_restated").match(text, pressure.start())
    for mention in mentions + pressures:
        mention.weak = not (len(mentions) > 1 or alone or _follows("header", text, start))
    return sorted(mentions + with_series(text, pressures), key=lambda mention: mention.start)


def _fits(key: str, item: re.Match[str], left: int, before_pressure: bool, text: str) -> bool:
    """`left` counts this item and those after it."""
    value, fractional, unit = float(item["number"]), "." in item["number"], (item["unit"] or "").strip()
    if unit == "%" or pattern("unlabelled", "spo2").match(text, item.end("number")):
        return key == "spo2"
    if key == "temperature":
        leads = before_pressure and left > 3  # the first of a full set
        return (fractional or bool(unit) or leads) and (24 <= value <= 44 or 75 <= value <= 112)
    if fractional or unit:
        return False
    if key == "heart_rate":
        return value >= 15 and (before_pressure or left > 2 or value > 45)
    return 2 <= value <= 70 if key == "respiratory_rate" else not before_pressure and 50 <= value <= 100


def _items_before(text: str, end: int) -> list[re.Match[str]]:
    items: list[re.Match[str]] = []
    for digit in reversed(list(_DIGITS.finditer(text, max(end - _BEFORE, 0), end))):
        item = pattern("runs", "item").match(text, digit.start())
        if not item or len(items) == 3 or not pattern("runs", "separator").fullmatch(text, item.end(), end):
            break
        items.insert(0, item)
        end = item.start()
    return items


def _items_after(text: str, position: int) -> list[re.Match[str]]:
    items: list[re.Match[str]] = []
    while len(items) < 4 and (separator := pattern("runs", "separator").match(text, position)):
        item = pattern("runs", "item").match(text, separator.end())
        if not item or pattern("runs", "not_an_item").match(text, item.end()):
            break
        items.append(item)
        position = item.end()
    return items
