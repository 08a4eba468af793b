"""The values that were read from a note."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from clinexplore.notes.measurements.quantities import QUANTITIES
from clinexplore.notes.spans import Span


class Conversion(NamedTuple):
    """From the unit that was typed to the standard one."""

    factor: float = 1.0
    zero: float = 0.0  # the typed number that stands for 0, such as 32 °F

    def to_standard(self, typed: float) -> float:
        return (typed - self.zero) * self.factor

    def to_typed(self, value: float) -> float:
        return value / self.factor + self.zero


class Notation(NamedTuple):
    """How a value is typed, so that another can be written the same way."""

    span: Span  # what a correction replaces
    conversion: Conversion = Conversion()
    prefix: str = ""  # what the number needs before it once `span` is gone
    suffix: str = ""  # and after it, such as the unit
    key: str | None = None  # the table of labels.toml, if the unit is not typed and has to be told from the number
    point: bool = False  # whether a whole number needs ".0" to be read the same way


@dataclass(frozen=True)
class Measurement:
    name: str
    value: float
    unit: str
    span: Span  # all of "lactate 6.1 mmol/L (H)"
    number: Span  # "6.1"
    used: bool  # whether this is the one that counts for its name
    notation: Notation | None = None  # None: `number`, in the standard unit

    @property
    def title(self) -> str:
        return QUANTITIES[self.name].title

    @property
    def abnormal(self) -> Literal["low", "high"] | None:
        return QUANTITIES[self.name].abnormal(self.value)

    @property
    def dangerous(self) -> bool:
        return not QUANTITIES[self.name].dangerous.holds(self.value)

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "value": self.value, "unit": self.unit, **self.span._asdict(), "used": self.used}


@dataclass(frozen=True)
class UnclearValue:
    """A value that is left out because its unit can't be told."""

    name: str
    span: Span
    reason: str

    @property
    def title(self) -> str:
        return QUANTITIES[self.name].title


@dataclass(frozen=True)
class Measurements:
    found: tuple[Measurement, ...] = ()  # in the order of the text; their spans never overlap
    unclear: tuple[UnclearValue, ...] = ()

    @cached_property
    def used(self) -> dict[str, Measurement]:
        """The value that counts for each name, in display order."""
        by_name = {measurement.name: measurement for measurement in self.found if measurement.used}
        return {name: by_name[name] for name in QUANTITIES if name in by_name}
