"""What an ensemble asks of a member: to cut a note into chunks, to predict, to attribute and to describe itself."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import torch

from clinexplore.notes.note import Note
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.outcomes.members.activations import Kept
from clinexplore.outcomes.members.network import Outputs
from clinexplore.outcomes.tasks import Task, TaskDefinition

if TYPE_CHECKING:
    from clinexplore.outcomes.members.transformer import TransformerMember

# Each task's logits, (batch, classes), to the one number that is explained, (batch,).
Objective = Callable[[dict[Task, torch.Tensor]], torch.Tensor]


class TokenScores(NamedTuple):
    scores: list[float]  # one for each row of the chunk's `offsets`
    change: float  # the objective at the chunk, less the objective at the method's baseline
    steps: int = 1  # gradients taken


Attributing = Iterator[list[TokenScores] | None]  # ends with the scores for each objective


class Method(Protocol):
    """A way of attributing a transformer's output for one chunk to its tokens."""

    @property
    def name(self) -> str: ...

    def attribute(self, member: "TransformerMember", chunk: Chunk, objectives: Sequence[Objective]) -> Attributing:
        """A slow method yields None after each short step, so that it can be stopped or made to wait."""


class MemberFacts(NamedTuple):
    cpu_parameters: int  # how many weights a token passes through on the CPU, for pacing long jobs
    has_relevance_rules: bool


class Member(Hashable, Protocol):
    @property
    def name(self) -> str: ...

    @property
    def weight(self) -> float: ...

    @property
    def tasks(self) -> Mapping[Task, TaskDefinition]: ...

    @property
    def trained_on(self) -> str | None: ...

    @property
    def windows(self) -> Windows | None:
        """None for a member that reads a note whole."""

    def windows_with(self, size: int | None, overlap: int | None) -> Windows | None: ...

    def chunks(self, note: Note, windows: Windows | None) -> list[Chunk]: ...

    def predict(self, chunks: Sequence[Chunk], kept: Kept | None = None) -> Outputs:
        """In float64, on the CPU. A member may leave in `kept` what an explanation would have to work out again."""

    def attribute(self, chunk: Chunk, objectives: Sequence[Objective], method: Method) -> Attributing:
        """A member that can attribute exactly has no use for `method`."""

    def describe(self) -> MemberFacts: ...
