"""The paper's two equations, and the terms that go beyond it. Vectors are (sentences, width)."""

import torch
from torch.nn import functional


def contrast(
    anchors: torch.Tensor, positives: torch.Tensor, negatives: torch.Tensor, margin: float, alpha: float
) -> torch.Tensor:
    """Equation 1: pull the positive in, and push the negative out to the margin, by Euclidean distance.

    With fewer negatives than anchors, they belong to the first ones, and the others only pull.
    """
    pull = (anchors - positives).square().sum()
    distances = torch.linalg.vector_norm(anchors[: len(negatives)] - negatives, dim=1)
    return (pull + alpha * (margin - distances).clamp(min=0).square().sum()) / len(anchors)


def total(mlm: torch.Tensor, sentence_loss: torch.Tensor, weight: float) -> torch.Tensor:
    """Equation 2."""
    return weight * mlm + (1 - weight) * sentence_loss


def in_batch(vectors: torch.Tensor, pairs: int, texts: torch.Tensor, scale: float) -> torch.Tensor:
    """Each anchor and each positive must pick its partner from every other sentence of the batch.

    `vectors` holds the anchors, then their positives, then any negatives. `texts` numbers their wording: a copy of
    either partner is no negative.
    """
    own = torch.arange(2 * pairs, device=vectors.device)
    partners = own.roll(pairs)
    copies = (texts == texts[own, None]) | (texts == texts[partners, None])
    copies[own, partners] = False
    return functional.cross_entropy((scale * _cosines(vectors)[own]).masked_fill(copies, -torch.inf), partners)


def keep(vectors: torch.Tensor, base_vectors: torch.Tensor) -> torch.Tensor:
    """How far the cosines have moved from the base's: what the base knew of meaning is lost without it."""
    return functional.mse_loss(_cosines(vectors), _cosines(base_vectors))


def rehearsal(vectors: torch.Tensor, base_vectors: torch.Tensor) -> torch.Tensor:
    """How far sentences have turned from the base's own vectors. It holds them far more firmly than `keep`."""
    return (1 - functional.cosine_similarity(vectors, base_vectors)).mean()


def _cosines(vectors: torch.Tensor) -> torch.Tensor:
    unit = functional.normalize(vectors, dim=1)
    return unit @ unit.T
