"""A subject as each of several encoders read it, and the sentences nearest to a given one."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinexplore.similarity.embedding import Embedding
from clinexplore.similarity.subject import Place, Subject

NEAREST = 5
_NARROWEST_SCALE = 0.01


class Neighbour(NamedTuple):
    place: Place
    cosine: float


@dataclass(frozen=True, repr=False, eq=False)
class EncodedSubject:
    encoder: str
    sides: tuple[Embedding, ...]  # one for each side of the subject

    @cached_property
    def matrix(self) -> NDArray[np.float32]:
        return self.sides[0].cosines(self.sides[-1])

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The lowest and the highest cosine. That of a sentence with itself says nothing, and is passed over."""
        values = self.matrix
        if len(self.sides) == 1 and len(values) > 1:
            values = values[~np.eye(len(values), dtype=bool)]
        low, high = float(values.min()), float(values.max())
        if high - low < _NARROWEST_SCALE:  # there is no spread to show, so the colour stands for the value itself
            return min(low, 0.0), 1.0
        return low, high

    @property
    def truncated(self) -> list[Place]:
        return [Place(side, position) for side, embedding in enumerate(self.sides) for position in embedding.truncated]

    @property
    def partners_found(self) -> int:
        """Of sentence pairs, how many A are nearer to their own B than to any other."""
        others = np.where(np.eye(len(self.matrix), dtype=bool), -np.inf, self.matrix)
        return int((self.matrix.diagonal() > others.max(axis=1)).sum())

    def nearest_to_place(self, place: Place) -> list[Neighbour]:
        """On the other side, or among a single note's other sentences."""
        side = len(self.sides) - 1 - place.side
        cosines = self.matrix[:, place.position] if place.side else self.matrix[place.position]
        return _best([found for found in _neighbours(side, cosines) if found.place != place])

    def nearest_to_typed(self, typed: Embedding) -> list[Neighbour]:
        sides = enumerate(self.sides)
        return _best([found for side, embedding in sides for found in _neighbours(side, typed.cosines(embedding)[0])])


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    subject: Subject
    readings: tuple[EncodedSubject, ...]


def _neighbours(side: int, cosines: NDArray[np.float32]) -> list[Neighbour]:
    return [Neighbour(Place(side, position), float(cosine)) for position, cosine in enumerate(cosines)]


def _best(neighbours: list[Neighbour]) -> list[Neighbour]:
    return sorted(neighbours, key=lambda neighbour: -neighbour.cosine)[:NEAREST]
