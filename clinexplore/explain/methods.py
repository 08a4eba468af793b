"""Ways to attribute one chunk's output to its tokens. `Explainer` takes any `Method`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from captum.attr import IntegratedGradients as CaptumIntegratedGradients

from clinexplore.outcomes.chunking import Chunk
from clinexplore.outcomes.member import Member
from clinexplore.outcomes.tasks import Task

# Each task's logits, (batch, classes), to the one number that is explained, (batch,).
Quantity = Callable[[dict[Task, torch.Tensor]], torch.Tensor]


class TokenScores(NamedTuple):
    scores: list[float]  # one for each of the chunk's own tokens
    change: float  # the quantity at the chunk, less the quantity at the method's baseline


class Method(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str: ...

    def attribute(self, member: Member, chunk: Chunk, quantity: Quantity) -> TokenScores: ...


@dataclass(frozen=True)
class IntegratedGradients:
    """On the input embeddings, from a chunk of [PAD] tokens. It sets no hooks, so the model can be shared."""

    steps: int = 12
    name: str = "integrated_gradients"

    @property
    def description(self) -> str:
        return f"Integrated gradients (captum) on the input embeddings, in {self.steps} steps from a [PAD] baseline."

    def attribute(self, member: Member, chunk: Chunk, quantity: Quantity) -> TokenScores:
        ids = torch.tensor([chunk.ids], device=member.device)
        blank = ids.clone()
        blank[:, chunk.content] = member.chunker.pad_id

        def forward(embeddings: torch.Tensor) -> torch.Tensor:  # (batch, tokens, width) -> (batch,)
            return quantity(member.model.from_embeddings(embeddings, ids.new_ones(embeddings.shape[:2])))

        scores, excess = CaptumIntegratedGradients(forward).attribute(
            member.model.embed(ids),
            member.model.embed(blank),
            n_steps=self.steps,
            # A backward pass keeps every layer's activations, so it gets a smaller batch than a prediction.
            internal_batch_size=max(member.batch_tokens // 4 // len(chunk.ids), 1),
            return_convergence_delta=True,
        )
        return TokenScores(scores[0, chunk.content].sum(-1).tolist(), float(scores.sum() - excess))
