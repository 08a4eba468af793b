"""The baseline, as a user would write it: transformers in fp32, chunk by chunk, and captum's layer method."""

import numpy as np
import torch
from captum.attr import LayerIntegratedGradients
from numpy.typing import NDArray

from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.outcomes.tasks import Task


@torch.no_grad()
def transformers_of(ensemble: Ensemble) -> list[TransformerMember]:
    return [member for member in ensemble.members.values() if isinstance(member, TransformerMember)]


def stock_logits(member: TransformerMember, chunk: Chunk) -> dict[Task, torch.Tensor]:
    ids = torch.tensor([chunk.ids], device=member.device)
    return member.model(ids, torch.ones_like(ids))


def stock_integrated_gradients(member: TransformerMember, chunk: Chunk, task: Task) -> NDArray[np.float64]:
    """A score for each token: 50 steps from [PAD], for the last class against the first."""
    ids = torch.tensor([chunk.ids], device=member.device)
    blank = ids.clone()
    blank[:, chunk.content] = member.chunker.pad_id

    def forward(batch: torch.Tensor) -> torch.Tensor:
        logits = member.model(batch, torch.ones_like(batch))[task]
        return logits[:, -1] - logits[:, 0]

    method = LayerIntegratedGradients(forward, member.model.encoder.get_input_embeddings())
    # All 50 steps at once, the default, is slower and takes many gigabytes.
    scores = method.attribute(ids, blank, n_steps=50, internal_batch_size=2)
    return scores[0, chunk.content].sum(-1).cpu().numpy()
