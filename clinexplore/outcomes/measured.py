"""`checks.json`, beside an ensemble's results: how it does on text that has no outcomes."""

from typing import Literal

from pydantic import BaseModel

from clinexplore.stats.intervals import Interval

CHECKS_FILE = "checks.json"
LEAST_RISE, MOST_DRIFT = 0.2, 0.4  # in the log-odds of death

Expected = Literal["rise", "hold"]


class Agreement(BaseModel):
    source: str
    split: str
    notes: int
    spearman: Interval  # with a language model's estimates of the risk of death


class Behaviour(BaseModel):
    expected: Expected
    split: str
    edits: int
    failed: list[str]  # their names


class Checks(BaseModel):
    format: Literal[1] = 1
    agreements: list[Agreement] = []
    behaviours: list[Behaviour] = []
