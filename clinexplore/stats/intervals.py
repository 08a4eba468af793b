"""A figure with its 95% interval, and how both are written. Stored model descriptions hold these, so it stays light."""

from pydantic import BaseModel


class Interval(BaseModel):
    value: float
    low: float
    high: float
