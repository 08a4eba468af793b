"""The baseline, as a user would write it: transformers in fp32, chunk by chunk, and captum's layer method."""

from copy import deepcopy
from functools import cache

import numpy as np
import torch
from captum.attr import LayerIntegratedGradients
from numpy.typing import NDArray
from transformers import BertConfig, BertModel

from clinexplore.loading.bert import Bert
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.members.classifier import Classifier
from clinexplore.outcomes.members.model import OutcomeModel
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.outcomes.tasks import Task


def transformers_of(ensemble: Ensemble) -> list[TransformerMember]:
    return [member for member in ensemble.members.values() if isinstance(member, TransformerMember)]


@cache
def stock_model(member: TransformerMember) -> OutcomeModel | Classifier:
    """The member's model, with an encoder of transformers' own over the same weights."""
    if not isinstance(plain := member.model.encoder, Bert):
        return member.model
    encoder = BertModel(BertConfig(**vars(plain.config)))
    encoder.load_state_dict(plain.state_dict(), assign=True)
    return deepcopy(member.model, {id(plain): encoder}).eval().requires_grad_(False).to(member.device)


def stock_logits(member: TransformerMember, chunk: Chunk) -> dict[Task, torch.Tensor]:
    ids = torch.tensor([chunk.ids], device=member.device)
    return stock_model(member)(ids, torch.ones_like(ids))


def stock_integrated_gradients(member: TransformerMember, chunk: Chunk, task: Task) -> NDArray[np.float64]:
    """A score for each token: 50 steps from [PAD], for the last class against the first."""
    ids = torch.tensor([chunk.ids], device=member.device)
    blank = ids.clone()
    blank[:, chunk.content] = member.chunker.pad_id

    def forward(batch: torch.Tensor) -> torch.Tensor:
        logits = stock_model(member)(batch, torch.ones_like(batch))[task]
        return logits[:, -1] - logits[:, 0]

    method = LayerIntegratedGradients(forward, stock_model(member).encoder.get_input_embeddings())
    # All 50 steps at once, the default, is slower and takes many gigabytes.
    scores = method.attribute(ids, blank, n_steps=50, internal_batch_size=2)
    return scores[0, chunk.content].sum(-1).cpu().numpy()
