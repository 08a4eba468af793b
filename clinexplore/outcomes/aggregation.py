"""Average chunks into a member, and members into the ensemble. Training and serving both use this."""

from collections.abc import Sequence

import torch

from clinexplore.outcomes.chunking import Chunk
from clinexplore.outcomes.ensemble_file import Average, Calibration, ChunkWeights


def shares(amounts: Sequence[float]) -> list[float]:
    total = sum(amounts)
    return [amount / total for amount in amounts]


def chunk_shares(chunks: Sequence[Chunk], weighting: ChunkWeights) -> list[float]:
    """Each chunk's share of its member's vote."""
    return shares([chunk.new_tokens if weighting == "new_tokens" else 1 for chunk in chunks])


def pool(logits: torch.Tensor, weights: Sequence[float], average: Average) -> torch.Tensor:
    """(voters, ..., classes) -> (..., classes). The result is logits again, so that pooling can be applied twice."""
    weight = logits.new_tensor(weights).view(-1, *[1] * (logits.ndim - 1))
    if average == "logits":
        return (weight * logits).sum(0)
    return (weight.log() + logits.log_softmax(-1)).logsumexp(0)


def calibrate(logits: torch.Tensor, calibration: Calibration) -> torch.Tensor:
    return calibration.scale * logits + logits.new_tensor(calibration.offsets)
