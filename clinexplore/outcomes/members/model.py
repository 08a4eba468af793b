"""This project's outcome model: one encoder, pooled, with a linear head for each task."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn

from clinexplore.outcomes.description import Pooling
from clinexplore.outcomes.members.network import Pooled
from clinexplore.outcomes.tasks import LABELS, Task


class OutcomeModel(nn.Module):
    def __init__(self, encoder: Any, tasks: Iterable[Task], pooling: Pooling = "mean") -> None:
        super().__init__()
        self.encoder, self.pooling = encoder, pooling
        self.tasks = tuple(tasks)
        self.heads = nn.ModuleDict(
            {task: nn.Linear(encoder.config.hidden_size, len(LABELS[task])) for task in self.tasks}
        )
        self.scorer = nn.Linear(encoder.config.hidden_size, 1, bias=False) if pooling == "attention" else None

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.encoder.get_input_embeddings()(ids)

    def pooled(self, embeddings: torch.Tensor, mask: torch.Tensor) -> Pooled:
        """From (chunks, tokens, width)."""
        output = self.encoder(inputs_embeds=embeddings, attention_mask=mask)
        states = output.last_hidden_state
        if self.pooling == "cls":  # through the encoder's own tanh layer if it has one, as in a BERT classifier
            # A view would keep every token's state alive for as long as the vector is held.
            return Pooled(states[:, 0].clone() if output.get("pooler_output") is None else output.pooler_output)
        if self.scorer:
            scores = self.scorer(states).float().masked_fill(mask[..., None] == 0, -torch.inf)
            return Pooled((states * scores.softmax(1)).sum(1), scores.logsumexp(1)[:, 0])
        return Pooled((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> dict[Task, torch.Tensor]:
        """Each task's logits, (chunks, classes)."""
        return self.from_embeddings(self.embed(ids), mask)

    def from_embeddings(self, embeddings: torch.Tensor, mask: torch.Tensor) -> dict[Task, torch.Tensor]:
        return self.from_pooled(self.pooled(embeddings, mask).vectors)

    def from_pooled(self, pooled: torch.Tensor) -> dict[Task, torch.Tensor]:
        return {task: self.heads[task](pooled) for task in self.tasks}
