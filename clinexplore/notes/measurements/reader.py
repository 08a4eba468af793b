"""Gather a note's values, convert them, and choose the one that counts for each name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from clinexplore.notes.ages import find_age
from clinexplore.notes.measurements.context import present_values
from clinexplore.notes.measurements.labelled import labelled_values
from clinexplore.notes.measurements.labels import Unit, quantity_of
from clinexplore.notes.measurements.mentions import Mention
from clinexplore.notes.measurements.patterns import plain_text
from clinexplore.notes.measurements.quantities import QUANTITIES
from clinexplore.notes.measurements.results import Measurement, Measurements, Notation, UnclearValue
from clinexplore.notes.measurements.units import possible_units, unit_system
from clinexplore.notes.measurements.unlabelled import unlabelled_values
from clinexplore.notes.note import Note
from clinexplore.notes.passages import split_passages
from clinexplore.notes.spans import Span

_NEAR = 12  # characters between a weak value and the one that vouches for it


def find_measurements(note: Note) -> Measurements:
    """Age, vital signs and labs in the sections that are read.

    Of a trend only the latest value can count. Of the rest the most abnormal does, and the later on a tie.
    """
    text = plain_text(note)
    ages = list(_ages(note))
    mentions = present_values(text, _mentions(text, [age.span for age in ages]))
    system = unit_system(text, mentions)
    read: dict[int, Measurement] = {}
    unclear = []
    for mention in mentions:
        units = possible_units(text, mention, system)
        if len(units) > 1:
            reason = f"no unit is given, and it could be {' or '.join(str(unit.name) for unit in units)}"
            unclear.append(UnclearValue(quantity_of(mention.key), Span(mention.start, mention.end), reason))
        elif units and (measurement := _convert(note.text, mention, units[0])):
            read[id(mention)] = measurement
    present = [read[id(m)] for m in mentions if id(m) in read and not any(id(later) in read for later in m.later)]
    counting = {m.name: m.span for m in sorted(present, key=lambda m: QUANTITIES[m.name].severity(m.value))}
    found = [replace(m, used=True) if counting.get(m.name) == m.span else m for m in read.values()]
    return Measurements(tuple(sorted(ages + found, key=lambda m: m.span)), tuple(unclear))


def _ages(note: Note) -> Iterator[Measurement]:
    """The first counts. A decade is read as its middle, and "over 90" as 90."""
    mentions = [m for m in find_age(note.text, list(split_passages(note, note.sentences))).own if m.years]
    counting = next((m for m in mentions if m.years and len(m.years) == 1), mentions[0] if mentions else None)
    end = 0
    for mention in mentions:
        if mention.years and mention.span.start >= end:
            years = mention.years[5 if len(mention.years) == 10 else 0]
            span, end = mention.span, mention.span.end
            if note.text[end - 1] in "MFmf" and mention.form == "age" and end > mention.number.end:
                span = Span(span.start, span.start + len(note.text[span.start : end - 1].rstrip(" /")))  # not the sex
            yield Measurement("age", float(years), "years", span, mention.number, mention is counting)


def _mentions(text: str, ages: Sequence[Span]) -> list[Mention]:
    """In order, none overlapping. A label has the first claim on a number."""
    taken = bytearray(len(text))
    for span in ages:
        taken[span.start : span.end] = b"\1" * (span.end - span.start)
    mentions = []
    for mention in (*labelled_values(text), *(m for group in unlabelled_values(text) for m in group)):
        if taken.find(1, mention.start, mention.end) < 0:
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            mentions.append(mention)
    mentions.sort(key=lambda mention: mention.start)
    for order in (mentions, mentions[::-1]):
        for one, other in zip(order, order[1:], strict=False):  # noqa: RUF007
            if not one.weak and max(other.start - one.end, one.start - other.end) <= _NEAR:
                other.weak = False
    return [mention for mention in mentions if not mention.weak]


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
    notation = Notation(mention.written, unit.conversion, typed_unit, None if mention.unit else mention.key)
    return Measurement(name, float(value), quantity.unit, Span(mention.start, mention.end), number, False, notation)
