"""A phrase, a value or a section, with the notes that hold it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from clinexplore.notes.spans import Span
from clinexplore.stats.metrics import Labels

LEAST_PATIENTS = 5  # who share an item. A rarer phrase may tell who the patient is, and a rarer effect is noise


class Effect(NamedTuple):
    row: int
    span: Span
    score: float


@dataclass(frozen=True, eq=False, repr=False)
class Item:
    name: str
    effects: list[Effect]  # a note's mentions are added up under the span of the strongest. The largest comes first
    patients: int
    share: float | None = None  # a section's, of all attribution in absolute value
    as_in: str | None = None  # the commonest longer phrase around a phrase, if enough patients share that too

    @classmethod
    def of(cls, name: str, mentions: Iterable[Effect], patients: Labels, share: float | None = None) -> "Item":
        by_row = defaultdict(list)
        for mention in mentions:
            by_row[mention.row].append(mention)
        effects = [
            Effect(row, max(own, key=lambda one: abs(one.score)).span, sum(one.score for one in own))
            for row, own in by_row.items()
        ]
        effects.sort(key=lambda effect: -abs(effect.score))
        return cls(name, effects, len(set(patients[list(by_row)].tolist())), share)

    @property
    def total(self) -> float:
        return sum(effect.score for effect in self.effects)

    @property
    def mean(self) -> float:
        return self.total / len(self.effects)
