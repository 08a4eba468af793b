"""What is measured: each quantity's title, standard unit and ranges, from `quantities.toml`."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from clinexplore.notes.lexicon import table


class Range(NamedTuple):
    """Both ends are included. An open end is infinite."""

    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


@dataclass(frozen=True)
class Quantity:
    title: str
    unit: str
    normal: Range
    dangerous: Range  # a value outside this is dangerous
    plausible: Range  # a value outside this is not read
    decimals: int  # how many are worth showing
    vital: bool = False  # a vital sign, taken at the bedside

    def abnormal(self, value: float) -> Literal["low", "high"] | None:
        return "low" if value < self.normal.low else "high" if value > self.normal.high else None

    def severity(self, value: float) -> float:
        """0 within the normal range and 1 where danger begins, so that a low value can be weighed against a high."""
        side = self.abnormal(value)
        if side is None:
            return 0.0
        end = 0 if side == "low" else 1
        return (value - self.normal[end]) / (self.dangerous[end] - self.normal[end])


QUANTITIES = {
    name: Quantity(**row | {key: Range(*row[key]) for key in ("normal", "dangerous", "plausible")})
    for name, row in table("measurements/quantities").items()
}
