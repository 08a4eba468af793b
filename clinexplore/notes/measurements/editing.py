"""Write another value in the place of one that was read."""

from clinexplore.errors import InputError
from clinexplore.notes.edits import Change
from clinexplore.notes.measurements.labels import units_of
from clinexplore.notes.measurements.quantities import QUANTITIES
from clinexplore.notes.measurements.results import Measurement, Notation


def with_value(text: str, measurement: Measurement, value: float) -> Change:
    """The edit which makes this mention read as `value`, given in the standard unit and written in the note's own.

    A flag or a second unit that would no longer be true goes with the old number.
    """
    quantity = QUANTITIES[measurement.name]
    if not quantity.plausible.holds(value):
        low, high = quantity.plausible
        raise InputError(f"{quantity.title} must be from {low:g} to {high:g} {quantity.unit}".rstrip() + ".")
    notation = measurement.notation or Notation(measurement.number)
    digits = _digits(value, notation, quantity.decimals)
    if "." not in digits and notation.point:
        digits += ".0"
    new = notation.prefix + digits + notation.suffix + _unit_if_needed(float(digits), notation)
    return Change(notation.span, new + " " * text[notation.span.end : notation.span.end + 1].isdigit())


def _digits(value: float, notation: Notation, decimals: int) -> str:
    """The fewest that read back as the value, to the quantity's own precision."""
    typed = notation.conversion.to_typed(value)
    for places in range(4):
        if abs(notation.conversion.to_standard(round(typed, places)) - value) < 0.5 * 10**-decimals:
            break
    return f"{typed:.{places}f}"


def _unit_if_needed(typed: float, notation: Notation) -> str:
    """Where the new number alone could be taken for another unit, or for no value at all."""
    units = [unit for unit in units_of(notation.key) if unit.name] if notation.key else []
    fitting = [unit.conversion for unit in units if unit.bare.holds(typed)]
    if not units or fitting == [notation.conversion]:
        return ""
    return next(f" {unit.name}" for unit in units if unit.conversion == notation.conversion)
