"""Early stopping: which validation was the best, and whether to go on."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

History = Mapping[int, float]  # the watched figure at each step that was validated, in order


@dataclass(frozen=True)
class Stopping:
    watch: str  # the validation figure to raise
    patience: int  # validations without a gain
    least_gain: float = 0.0

    def is_over(self, history: History) -> bool:
        mark, stale = -inf, 0
        for score in history.values():
            mark, stale = (score, 0) if score > mark and score - mark >= self.least_gain else (mark, stale + 1)
        return stale >= self.patience


def best_step(history: History) -> int | None:
    return max(history, key=history.__getitem__, default=None)
