"""A figure with its 95% interval, and how both are written. Stored model descriptions hold these, so it stays light."""

from pydantic import BaseModel


class Interval(BaseModel):
    value: float
    low: float
    high: float

    def bracketed(self, sign: str = "", places: int = 3, scale: float = 1) -> str:
        """The figure, then its interval. `sign="+"` marks a difference, and `scale=100` gives percentage points.

        >>> Interval(value=0.026, low=0.01, high=0.07).bracketed("+", places=2)
        '+0.03 (+0.01 to +0.07)'
        """
        value, low, high = (decimal(scale * end, sign, places) for end in (self.value, self.low, self.high))
        return f"{value} ({low} to {high})"


def decimal(value: float, sign: str = "", places: int = 3) -> str:
    """With a true minus sign, and none on what rounds to zero."""
    return f"{value:{sign}z.{places}f}".replace("-", "−")
