"""The product's model with what only training needs: standardised heads, an offset for each source, and the loss."""

from collections.abc import Sequence

import torch
from torch import nn

from clinexplore.outcomes.aggregation import chunk_shares, pool
from clinexplore.outcomes.chunking import Chunker, batches_by_length
from clinexplore.outcomes.model import OutcomeModel
from clinexplore.outcomes.tasks import LABELS, Task
from training.outcomes.examples import Example
from training.outcomes.recipe import Recipe

_BATCH_TOKENS = 4096
_SAMPLE = 256  # notes that set the standardisation


class Learner(nn.Module):
    """The sources differ in style and in death rate. An offset for each takes up the rate, so the heads need not."""

    mean: torch.Tensor
    spread: torch.Tensor

    def __init__(self, model: OutcomeModel, chunker: Chunker, recipe: Recipe) -> None:
        super().__init__()
        self.model, self.chunker, self.recipe = model, chunker, recipe
        self.sources = [source.name for source in recipe.sources]
        self.offsets = nn.ParameterDict(
            {task: nn.Parameter(torch.zeros(len(self.sources), len(LABELS[task]))) for task in model.tasks}
        )
        self.register_buffer("mean", torch.zeros(model.encoder.config.hidden_size))
        self.register_buffer("spread", torch.ones(model.encoder.config.hidden_size))

    @torch.no_grad()
    def start_from(self, examples: Sequence[Example]) -> None:
        """Begin at each source's base rates, with heads that say nothing."""
        vectors = self._vectors(examples[:_SAMPLE])
        self.mean.copy_(vectors.mean(0))
        self.spread.copy_(vectors.std(0, correction=0).clamp(min=1e-4))
        for parameter in self.model.heads.parameters():
            parameter.zero_()
        for task in self.model.tasks:
            counts = torch.ones_like(self.offsets[task])
            for item in examples:
                if task in item.case.targets:
                    counts[self.sources.index(item.case.source)] += counts.new_tensor(item.case.targets[task])
            self.offsets[task].copy_((counts / counts.sum(1, keepdim=True)).log())

    def logits(self, examples: Sequence[Example]) -> dict[Task, torch.Tensor]:
        """Each task's logits for whole notes, (notes, classes), by the product's own aggregation."""
        vectors = (self._vectors(examples) - self.mean) / self.spread
        counts = [len(item.chunks) for item in examples]
        logits = {}
        for task in self.model.tasks:
            notes = []
            for item, chunks in zip(examples, self.model.heads[task](vectors).split(counts), strict=True):
                offset = self.offsets[task][self.sources.index(item.case.source)]
                weights = chunk_shares(item.chunks, self.recipe.chunk_weights)
                notes.append(pool(chunks + offset, weights, self.recipe.average))
            logits[task] = torch.stack(notes)
        return logits

    def forward(self, examples: Sequence[Example]) -> torch.Tensor:
        """Cross-entropy a note, summed over the tasks that it has a target for."""
        losses = []
        for task, logits in self.logits(examples).items():
            absent = (0.0,) * len(LABELS[task])
            targets = logits.new_tensor([item.case.targets.get(task, absent) for item in examples])
            losses.append(nn.functional.cross_entropy(logits, targets))
        return torch.stack(losses).sum()

    @torch.no_grad()
    def finish(self) -> OutcomeModel:
        """Fold the standardisation and the first source's offset into the heads. The learner is spent afterwards."""
        for task, head in self.model.heads.items():
            assert isinstance(head, nn.Linear)
            head.weight /= self.spread
            head.bias.add_(self.offsets[task][0] - head.weight @ self.mean)
        return self.model

    def _vectors(self, examples: Sequence[Example]) -> torch.Tensor:
        chunks = [chunk for item in examples for chunk in item.chunks]
        order, vectors = [], []
        for batch in batches_by_length(chunks, _BATCH_TOKENS):
            ids, mask = (tensor.to(self.mean.device) for tensor in self.chunker.pad([chunks[i] for i in batch]))
            vectors.append(self.model.pooled(self.model.embed(ids), mask))
            order += batch
        return torch.cat(vectors)[torch.tensor(order).argsort()]
