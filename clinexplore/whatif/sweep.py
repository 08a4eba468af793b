"""The same note with one vital sign or lab at each of a range of values, written in the note's own unit."""

import re
import tomllib
from collections.abc import Iterator
from math import floor, log10
from pathlib import Path

from clinexplore.notes.lexicon import table
from clinexplore.notes.measurements import QUANTITIES, Measurement, Range, with_value
from clinexplore.notes.measurements.labels import quantity_of, units_of
from clinexplore.notes.measurements.results import Conversion
from clinexplore.notes.note import Note
from clinexplore.whatif.probing import Axis, Remark, Version, Versions

VALUES: dict[str, list[float]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

_STANDARD = Conversion()
_WIDE = 50  # a range whose top is this many times its foot gets a logarithmic axis
_CAVEAT = (
    "Only the number was changed: the other values, and words such as “hypotensive”, stay as written. "
    "This shows how the models read the value, not what correcting it would do."
)


def sweepable(note: Note) -> dict[str, Measurement]:
    return {name: own for name, own in note.measurements.used.items() if name in VALUES}


def most_abnormal(note: Note) -> str | None:
    found = sweepable(note)
    return max(found, key=lambda name: QUANTITIES[name].severity(found[name].value), default=None)


def sweep(note: Note, name: str | None) -> Versions:
    """Every mention is rewritten. One that was left might count instead, and flatten the curve."""
    own = sweepable(note).get(name or "")
    if own is None:
        title = f"{QUANTITIES[name].title} was not found" if name in VALUES else "No vital sign or lab value was found"
        return Versions(remarks=(Remark("absent", title, rest="in the text that is read. Add it under Edit."),))
    mentions = [one for one in note.measurements.found if one.name == name]
    conversion = own.notation.conversion if own.notation else _STANDARD
    unit, written, (fits, other) = _unit(own.name, conversion), _as_typed(note, own, conversion), _room(note, own)
    if unit == "mmol/L" and re.search("meq|equivalent", own.span.of(note.text), re.IGNORECASE):
        unit = "mEq/L"  # read as the same number

    def version(typed: float) -> Version:
        value = own.value if typed == written else conversion.to_standard(typed)
        differing = (one for one in mentions if typed != written or one.value != own.value)
        changes = tuple(with_value(note.text, one, value) for one in differing)
        return Version(f"{typed:,.10g} {unit}".rstrip(), changes, typed, typed != written and not fits.holds(value))

    versions = tuple(map(version, sorted({*_typed_values(own.name, conversion), written})))
    remarks = []
    if len(mentions) > 1:
        spans = tuple(one.span for one in mentions)
        remarks.append(Remark("several", f"All {len(spans)} mentions are given the same value:", spans))
    if other and any(one.at_odds for one in versions):
        rest = "Where the diastolic pressure is not below the systolic, the note is not a real one."
        remarks.append(Remark("clash", "The other pressure stays at", (other.number,), rest))
    title = "Urea" if name == "bun" and conversion != _STANDARD else own.title
    normal = Range(*map(conversion.to_typed, QUANTITIES[own.name].normal))
    is_wide = versions[0].position > 0 and VALUES[own.name][-1] >= _WIDE * VALUES[own.name][0]
    return Versions(versions, _CAVEAT, tuple(remarks), Axis(f"{title}, {unit}".rstrip(", "), written, normal, is_wide))


def _typed_values(name: str, conversion: Conversion) -> Iterator[float]:
    """In another unit, each is rounded as far as its distance from its neighbours allows."""
    typed = [conversion.to_typed(value) for value in VALUES[name]]
    for value in typed:
        gap = min(abs(value - other) for other in typed if other != value)
        yield value if conversion == _STANDARD else round(value, -floor(log10(min(gap, value) / 2)))


def _as_typed(note: Note, own: Measurement, conversion: Conversion) -> float:
    """The standard value has been rounded, so converting it back may miss what the note says."""
    digits = own.number.of(note.text)
    is_plain = conversion != _STANDARD and digits.replace(".", "", 1).isdecimal()
    return float(digits) if is_plain else round(conversion.to_typed(own.value), 3)


def _unit(name: str, conversion: Conversion) -> str:
    keys = (key for key in table("measurements/labels") if quantity_of(key) == name)
    others = (unit.name for key in keys for unit in units_of(key) if unit.name and unit.conversion == conversion)
    unit = QUANTITIES[name].unit if conversion == _STANDARD else next(others)
    return re.sub(r"x?10\^(\d)", lambda power: "×10" + "⁰¹²³⁴⁵⁶⁷⁸⁹"[int(power[1])], unit).replace("u", "µ")


def _room(note: Note, own: Measurement) -> tuple[Range, Measurement | None]:
    """The values that the other half of a blood pressure leaves possible, and that half."""
    whole = QUANTITIES[own.name].plausible
    for other in note.measurements.found:
        if (own.name, other.name, other.span.start) == ("systolic_bp", "diastolic_bp", own.span.end + 1):
            return whole._replace(low=other.value + 1), other
        if (own.name, other.name, other.span.end) == ("diastolic_bp", "systolic_bp", own.span.start - 1):
            return whole._replace(high=other.value - 1), other
    return whole, None
