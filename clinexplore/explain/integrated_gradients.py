"""Integrated gradients from a chunk of [PAD] tokens, with more steps where the path needs them."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import torch

from clinexplore.errors import ModelError
from clinexplore.explain import INTEGRATED_GRADIENTS, TOLERANCE
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.members.interface import Attributing, Objective, TokenScores
from clinexplore.outcomes.members.transformer import TransformerMember

_FIRST_CUTS = [0, 1 / 3, 2 / 3, 1]
_STEPS_PER_SEGMENT = 4


class _Segment(NamedTuple):
    """A part of the straight path from the baseline, at 0, to the chunk, at 1."""

    start: float
    end: float
    scores: torch.Tensor  # (tokens,)
    error: float


@dataclass(frozen=True)
class IntegratedGradients:
    """It works on the input embeddings and sets no hooks, so the model can be shared."""

    tolerance: float = TOLERANCE
    most_steps: int = 300  # a chunk whose change is next to nothing may never come within a share of it
    name: str = INTEGRATED_GRADIENTS

    def attribute(self, member: TransformerMember, chunk: Chunk, objectives: Sequence[Objective]) -> Attributing:
        found = []
        try:
            for objective in objectives:
                found.append((yield from self._integrate(member, chunk, objective)))
        except (NotImplementedError, TypeError):
            raise ModelError(f"{member.name} cannot be explained: it fails on embeddings in place of tokens.") from None
        yield found

    def _integrate(
        self, member: TransformerMember, chunk: Chunk, objective: Objective
    ) -> Generator[None, None, TokenScores]:
        """The output's true change over each segment is known, so the one with the worst error is halved next."""
        from captum.attr import IntegratedGradients as Captum

        ids = torch.tensor([chunk.ids], device=member.device)
        blank = ids.clone()
        blank[:, chunk.content] = member.chunker.pad_id
        baseline, embeddings = member.model.embed(blank), member.model.embed(ids)

        def forward(points: torch.Tensor) -> torch.Tensor:  # (batch, tokens, width) -> (batch,)
            return objective(member.from_embeddings(points))

        @cache
        def output(share: float) -> float:
            with torch.no_grad():
                return float(forward(baseline.lerp(embeddings, share)))

        def segment(start: float, end: float) -> _Segment:
            scores = Captum(forward).attribute(
                baseline.lerp(embeddings, end),
                baseline.lerp(embeddings, start),
                n_steps=_STEPS_PER_SEGMENT,
                # A backward pass keeps every layer's activations, so it gets a smaller batch than a prediction.
                internal_batch_size=max(member.batch_tokens // 4 // len(chunk.ids), 1),
            )[0, chunk.content]
            return _Segment(start, end, scores.detach().sum(-1), float(scores.sum()) - (output(end) - output(start)))

        segments: list[_Segment] = []
        cuts, change, steps = _FIRST_CUTS, output(1) - output(0), 0
        while True:
            for ends in pairwise(cuts):
                segments.append(segment(*ends))
                steps += _STEPS_PER_SEGMENT
                yield
            if abs(sum(s.error for s in segments)) <= self.tolerance * abs(change) or steps >= self.most_steps:
                return TokenScores(torch.stack([s.scores for s in segments]).sum(0).tolist(), change, steps)
            segments.sort(key=lambda s: abs(s.error))
            start, end, *_ = segments.pop()
            cuts = [start, (start + end) / 2, end]
