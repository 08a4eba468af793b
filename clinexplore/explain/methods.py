"""What a way of attributing one chunk's output to its tokens must offer."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import torch

from clinexplore.outcomes.chunking import Chunk
from clinexplore.outcomes.member import Member
from clinexplore.outcomes.tasks import Task

# Each task's logits, (batch, classes), to the one number that is explained, (batch,).
Quantity = Callable[[dict[Task, torch.Tensor]], torch.Tensor]


class TokenScores(NamedTuple):
    scores: list[float]  # one for each of the chunk's own tokens
    change: float  # the quantity at the chunk, less the quantity at the method's baseline
    steps: int = 1  # gradients taken


Attributing = Iterator[list[TokenScores] | None]  # ends with the scores for each quantity


class Method(Protocol):
    @property
    def name(self) -> str: ...

    def attribute(self, member: Member, chunk: Chunk, quantities: Sequence[Quantity]) -> Attributing:
        """A slow method yields None after each short step, so that it can be stopped or made to wait."""
