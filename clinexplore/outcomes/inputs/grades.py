"""How far a value lies from normal: in words for a transformer, and as ramps for an additive member.

A small encoder cannot tell that a lactate of 6.1 is worse than one of 1.6, nor convert units. A member that reads
values carries its own table of limits, so that it goes on reading them as it was trained to.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from pydantic import BaseModel, ConfigDict

from clinexplore.notes.measurements import Measurement

AGE = "age"
_DEGREES = ("slightly {}", "{}", "very {}", "critically {}")
_AGES = ("young", "adult", "middle-aged", "older", "elderly", "very elderly")


class Scale(BaseModel):
    """Each side's limits run away from normal. Past the first is abnormal, and a ramp runs from each to the next."""

    model_config = ConfigDict(extra="forbid")

    words: str
    low: list[float] = []
    high: list[float] = []


class Grades(BaseModel):
    model_config = ConfigDict(extra="forbid")

    scales: dict[str, Scale]

    def in_words(self, measurement: Measurement) -> str | None:
        """As in "critically high lactate", or for an age "elderly". None for a name that the table lacks."""
        if (scale := self.scales.get(measurement.name)) is None:
            return None
        above = bisect_left(scale.high, measurement.value)
        below = bisect_left([-limit for limit in scale.low], -measurement.value)
        if measurement.name == AGE:
            return _AGES[min(above, len(_AGES) - 1)]
        if not (above or below):
            return f"normal {scale.words}"
        degree = _DEGREES[min(above or below, len(_DEGREES)) - 1]
        return f"{degree.format('high' if above else 'low')} {scale.words}"

    def ramps(self, name: str, value: float) -> Iterator[tuple[str, float]]:
        """Each ramp that the value has reached, and how far along it is, up to 1."""
        if (scale := self.scales.get(name)) is None:
            return
        if name == AGE:  # so that a note with no age is not taken for that of the youngest
            yield f"{AGE}=stated", 1.0
        for sign, limits in (("<", scale.low), (">", scale.high)):
            for start, end in pairwise(limits):
                if (along := (value - start) / (end - start)) > 0:
                    yield f"{name}{sign}{start:g}", min(along, 1.0)
