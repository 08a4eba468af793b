"""This project's outcome model: one encoder, pooled, with a linear head for each task."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn

from clinexplore.outcomes.description import Pooling
from clinexplore.outcomes.members.network import Pooled
from clinexplore.outcomes.tasks import BUILT_IN, Task, TaskDefinition


def module_key(task: Task) -> str:
    """torch refuses a name that has a full stop, or that one of its own attributes has, such as "training"."""
    return task if task in BUILT_IN else f"task_{task.encode().hex()}"


class OutcomeModel(nn.Module):
    def __init__(self, encoder: Any, tasks: Iterable[TaskDefinition], pooling: Pooling = "mean") -> None:
        super().__init__()
        self.encoder, self.pooling = encoder, pooling
        self.tasks = {task.name: task for task in tasks}
        width = encoder.config.hidden_size
        self.heads = nn.ModuleDict({module_key(t.name): nn.Linear(width, len(t.labels)) for t in self.tasks.values()})
        self.scorer = nn.Linear(width, 1, bias=False) if pooling == "attention" else None

    def head(self, task: Task) -> nn.Module:
        return self.heads[module_key(task)]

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
        return {task: self.head(task)(pooled) for task in self.tasks}
