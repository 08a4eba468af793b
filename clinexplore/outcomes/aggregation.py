"""Average chunks into a member, and members into the ensemble. Training and serving both use this."""

from collections.abc import Sequence

import torch

from clinexplore.outcomes.ensemble_file import Average, Calibration, ChunkWeights
from clinexplore.outcomes.inputs.chunking import Chunk


def shares(amounts: Sequence[float]) -> list[float]:
    total = sum(amounts)
    return [amount / total for amount in amounts]


def chunk_shares(chunks: Sequence[Chunk], weighting: ChunkWeights, attention: torch.Tensor | None) -> torch.Tensor:
    """Each chunk's share of its member's vote. A member with no `attention` of its own attends to every token alike."""
    if weighting == "attention" and attention is not None:
        return attention.softmax(0)
    amounts = [1 if weighting == "equal" else chunk.new_tokens for chunk in chunks]
    return torch.tensor(shares(amounts), dtype=torch.float64)


def pool(logits: torch.Tensor, weights: Sequence[float] | torch.Tensor, average: Average) -> torch.Tensor:
    """(voters, ..., classes) -> (..., classes). The result is logits again, so that pooling can be applied twice."""
    weight = torch.as_tensor(weights, dtype=logits.dtype).to(logits.device).view(-1, *[1] * (logits.ndim - 1))
    if average == "logits":
        return (weight * logits).sum(0)
    return (weight.log() + logits.log_softmax(-1)).logsumexp(0)


def calibrate(logits: torch.Tensor, calibration: Calibration) -> torch.Tensor:
    return calibration.scale * logits + logits.new_tensor(calibration.offsets)
