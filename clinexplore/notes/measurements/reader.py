"""Gather a note's values, convert them, and choose the one that counts for each name."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from clinexplore.notes.measurements.age import age_values
from clinexplore.notes.measurements.columns import column_values
from clinexplore.notes.measurements.context import past_values, present_values
from clinexplore.notes.measurements.labelled import labelled_values
from clinexplore.notes.measurements.labels import Unit, quantity_of
from clinexplore.notes.measurements.mentions import Mention
from clinexplore.notes.measurements.patterns import plain_text
from clinexplore.notes.measurements.quantities import QUANTITIES, Quantity
from clinexplore.notes.measurements.results import Measurement, Measurements, Notation, UnclearValue
from clinexplore.notes.measurements.units import possible_units, unit_system, units_by_size
from clinexplore.notes.measurements.unlabelled import unlabelled_values
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span

_NEAR = 12  # characters between a weak value and the one that vouches for it


def find_measurements(note: Note) -> Measurements:
    """Age, vital signs and labs in the sections that are read.

    Of a trend only the latest value can count. Of the rest the most abnormal does, and the later on a tie.
    A value of the past counts only if there is no other.
    """
    text = plain_text(note)
    ages = age_values(note)
    mentions = _vouched_for(present_values(text, _mentions(text, [age.span for age in ages])))
    system = unit_system(text, mentions)
    read: dict[int, Measurement] = {}
    unclear = []
    for mention in mentions:
        units = possible_units(text, mention, system)
        name, span = quantity_of(mention.key), Span(mention.start, mention.end)
        if len(units) > 1:
            reason = f"no unit is given, and it could be {' or '.join(str(unit.name) for unit in units)}"
            unclear.append(UnclearValue(name, span, reason))
        elif units and (measurement := _convert(note.text, mention, units[0])):
            read[id(mention)] = measurement
        elif mention.unit and units_by_size(mention) and not QUANTITIES[name].vital:
            unclear.append(UnclearValue(name, span, "the number does not fit the unit that is given"))
    present = [read[id(m)] for m in mentions if id(m) in read and not any(id(later) in read for later in m.later)]
    past = past_values(text, note.sections, mentions)
    present.sort(key=lambda m: (m.span.start not in past, QUANTITIES[m.name].severity(m.value)))
    counting = {m.name: m.span for m in present}
    found = [replace(m, used=True) if counting.get(m.name) == m.span else m for m in read.values()]
    return Measurements(tuple(sorted(ages + found, key=lambda m: m.span)), tuple(unclear))


def _mentions(text: str, ages: Sequence[Span]) -> list[Mention]:
    """In order, none overlapping. A column's header has the first claim on a number, and then a label."""
    taken = bytearray(len(text))
    for span in ages:
        taken[span.start : span.end] = b"\1" * (span.end - span.start)
    mentions = []
    for mention in (*column_values(text), *labelled_values(text), *unlabelled_values(text)):
        if taken.find(1, mention.start, mention.end) < 0:
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            mentions.append(mention)
    return sorted(mentions, key=lambda mention: mention.start)


def _vouched_for(mentions: list[Mention]) -> list[Mention]:
    """A weak value counts beside a value of another kind. For most vital signs, that must be a vital sign too."""
    for order in (mentions, mentions[::-1]):
        for one, other in pairwise(order):
            near = max(other.start - one.end, one.start - other.end) <= _NEAR
            alike = _quantity(one).vital or not _quantity(other).vital or other.key.endswith(("pressure", "_bp"))
            if near and alike and one.key != other.key and not one.weak:
                other.weak = False
    return [mention for mention in mentions if not mention.weak]


def _quantity(mention: Mention) -> Quantity:
    return QUANTITIES[quantity_of(mention.key)]


def _convert(text: str, mention: Mention, unit: Unit) -> Measurement | None:
    """Of a range, the more abnormal end."""
    name = quantity_of(mention.key)
    quantity = QUANTITIES[name]
    ends = [(unit.conversion.to_standard(typed), number) for typed, number in mention.numbers]
    if not all(quantity.plausible.holds(round(value, 2)) for value, _ in ends):
        return None
    value, number = max(reversed(ends), key=lambda end: quantity.severity(end[0]))
    value = round(value, 3 if unit.conversion.factor in (1, 10, 100, 0.1, 0.001) else max(quantity.decimals, 1))
    at = mention.numbers[-1][1].end
    typed_unit = text[at : at + len(mention.unit_text)] if mention.unit_text else ""
    prefix = "GCS " if name == "gcs" and text[mention.start] in "Ee" else ""
    untold = None if mention.unit and mention.unit.name is not None else mention.key
    point = name in ("temperature", "ph") or bool(mention.unit and mention.unit.count and unit is not mention.unit)
    notation = Notation(mention.written, unit.conversion, prefix, typed_unit, untold, point)
    return Measurement(name, float(value), quantity.unit, Span(mention.start, mention.end), number, False, notation)
