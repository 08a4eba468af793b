"""One member in training: the product's model and chunker, with what only training needs.

By default its heads read standardised vectors and start out saying nothing, and each source has an offset, which takes
up that source's death rate so that the heads need not. All of that is folded into the heads at the end. With
`plain_heads` there is none of it, and the heads start at random as a BERT classifier's do.
"""

from array import array
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from clinexplore.errors import InputError, quoted
from clinexplore.loading.adapters import add_adapter
from clinexplore.loading.pretrained import loading
from clinexplore.loading.sources import locate
from clinexplore.notes.note import whole_note
from clinexplore.outcomes.aggregation import chunk_shares, pool
from clinexplore.outcomes.description import DESCRIPTION_FILE, Description, read_description
from clinexplore.outcomes.inputs.chunking import Chunk, Chunker, batches_by_length
from clinexplore.outcomes.members.architectures import find_network
from clinexplore.outcomes.members.checkpoint import load_base, load_checkpoint
from clinexplore.outcomes.members.model import OutcomeModel, module_key
from clinexplore.outcomes.members.network import PLAIN, Network, Pooled
from clinexplore.outcomes.members.transformer import longest_window
from clinexplore.outcomes.tasks import Task
from training.data.cases import Case
from training.outcomes.distillation import as_logits, estimates_of
from training.outcomes.recipe import MemberRecipe, Recipe

_SAMPLE = 256  # notes that set the standardisation
_KEPT_AS_THEY_ARE = ("embeddings.", "pooler.")
_NO_OFFSETS = np.empty((0, 2), dtype=np.int64)

Notes = Sequence[list[Chunk]]


class Trainee(nn.Module):
    mean: torch.Tensor
    spread: torch.Tensor

    def __init__(self, recipe: Recipe, member: MemberRecipe, tasks: Sequence[Task], tokens_per_pass: int) -> None:
        super().__init__()
        self.recipe, self.member, self.tokens_per_pass = recipe, member, tokens_per_pass
        self.model, self.chunker = _load(recipe, member, tasks)
        self.sources = [source.name for source in recipe.sources]
        self.dropout = nn.Dropout(recipe.optimisation.head_dropout)
        self.offsets = nn.ParameterDict(
            {
                module_key(task): torch.zeros(len(self.sources), len(own.labels))
                for task, own in self.model.tasks.items()
            }
        )
        self.register_buffer("mean", torch.zeros(self.model.encoder.config.hidden_size))
        self.register_buffer("spread", torch.ones(self.model.encoder.config.hidden_size))
        if recipe.optimisation.plain_heads:
            self.offsets.requires_grad_(False)
            for name, parameter in self.model.heads.named_parameters():
                nn.init.normal_(parameter, std=0.02 if name.endswith("weight") else 0)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.model.encoder.train(mode and self.recipe.optimisation.encoder_dropout)
        return self

    def chunks(self, case: Case, text: str) -> list[Chunk]:
        """At four bytes per token, since a whole training split is held."""
        try:
            chunks = self.chunker.note_chunks(whole_note(text), self.member.windows)
            if not chunks:
                raise InputError("It has only placeholders and formatting.")
        except InputError as error:
            raise InputError(
                f"{self.member.name} cannot read the note with the id {quoted(case.id)}. {error}"
            ) from None
        return [replace(chunk, ids=array("i", chunk.ids), offsets=_NO_OFFSETS) for chunk in chunks]

    @torch.no_grad()
    def start_from(self, cases: Sequence[Case], notes: Notes) -> None:
        """Begin at each source's base rates, with heads that say nothing, or else what they said in an earlier run."""
        vectors = self._pooled(notes[:_SAMPLE], recompute=False).vectors
        self.mean.copy_(vectors.mean(0))
        self.spread.copy_(vectors.std(0, correction=0).clamp(min=1e-4))
        for head in self.model.heads.values():
            assert isinstance(head, nn.Linear)
            if self.recipe.start_from:  # the reverse of `finish`
                head.bias.add_(head.weight @ self.mean)
                head.weight *= self.spread
            else:
                head.weight.zero_()
                head.bias.zero_()
        for task in self.model.tasks:
            counts = torch.ones(self._offsets(task).shape)
            for case in cases:
                if task in case.targets:
                    counts[self.sources.index(case.source)] += torch.tensor(case.targets[task])
            self._offsets(task).copy_((counts / counts.sum(1, keepdim=True)).log())
            if self.recipe.distils:
                self._start_from_estimates(cases, task)

    def _start_from_estimates(self, cases: Sequence[Case], task: Task) -> None:
        """The heads begin at the mean estimate, and an offset at what its source's outcomes add to their estimates."""
        estimates, sources = estimates_of(cases, task), torch.tensor([self.sources.index(c.source) for c in cases])
        if not self.recipe.start_from:
            self.model.head(task).get_parameter("bias").copy_(as_logits(task, estimates.nanmean()[None])[0])
        expected = as_logits(task, estimates.nan_to_num(estimates.nanmean().item())).softmax(1)
        for source in sources.unique():
            self._offsets(task)[source] -= expected[sources == source].mean(0).log().to(self.mean.device)

    def _offsets(self, task: Task) -> torch.Tensor:
        """(sources, classes)"""
        return self.offsets[module_key(task)]

    def offsets_of(self, cases: Sequence[Case], task: Task) -> torch.Tensor:
        return self._offsets(task)[[self.sources.index(case.source) for case in cases]]

    def logits(self, cases: Sequence[Case], notes: Notes, recompute: bool) -> dict[Task, torch.Tensor]:
        """Each task's logits for whole notes, (notes, classes), by the product's own aggregation."""
        (vectors, attention), sizes = self._pooled(notes, recompute), list(map(len, notes))
        vectors = self.dropout((vectors - self.mean) / self.spread)
        attended = [None] * len(notes) if attention is None else attention.split(sizes)
        weights = [
            chunk_shares(own, self.recipe.chunk_weights, mass) for own, mass in zip(notes, attended, strict=True)
        ]
        logits = {}
        for task in self.model.tasks:
            scores = self.model.head(task)(vectors).float().split(sizes)
            parts = zip(scores, self.offsets_of(cases, task), weights, strict=True)
            logits[task] = torch.stack(
                [pool(own + offset, shares, self.recipe.average) for own, offset, shares in parts]
            )
        return logits

    @torch.no_grad()
    def finish(self) -> OutcomeModel:
        """Fold the standardisation into the heads, and the first source's offset unless estimates have set the scale.

        The trainee is spent afterwards.
        """
        for task in self.model.tasks:
            head = self.model.head(task)
            assert isinstance(head, nn.Linear)
            head.weight /= self.spread
            head.bias.add_((0 if self.recipe.distils else self._offsets(task)[0]) - head.weight @ self.mean)
        return self.model

    @cached_property
    def _network(self) -> Network | None:
        """It needs no padding, but has no dropout and takes the embeddings to be fixed. A GPU would rather pad."""
        fits = self.member.differences and self.mean.is_cpu and not self.recipe.optimisation.encoder_dropout
        return find_network(self.model) if fits else None

    def _pooled(self, notes: Notes, recompute: bool) -> Pooled:
        """With `recompute`, the backward pass runs each batch again, and so holds one batch's activations at a time."""
        chunks = [chunk for own in notes for chunk in own]
        order, parts = [], []
        fill = 0 if self._network else 0.75 if self.mean.is_cpu else 0.35  # a GPU would rather pad than be called often
        for batch in batches_by_length(chunks, self.tokens_per_pass, fill):
            ids, mask = (tensor.to(self.mean.device) for tensor in self.chunker.pad([chunks[i] for i in batch]))
            parts.append(checkpoint(self._pass, ids, mask, use_reentrant=False) if recompute else self._pass(ids, mask))
            order += batch
        back = torch.tensor(order).argsort()
        attention = [part.attention for part in parts if part.attention is not None]
        return Pooled(
            torch.cat([part.vectors for part in parts])[back], torch.cat(attention)[back] if attention else None
        )

    def _pass(self, ids: torch.Tensor, mask: torch.Tensor) -> Pooled:
        if self._network:
            steps = PLAIN._replace(attend=_attend_in_fp32)
            return self._network.pooled(self.model.embed(ids[mask == 1]), mask.sum(1).tolist(), steps)
        return self.model.pooled(self.model.embed(ids), mask)


@torch.autocast("cpu", enabled=False)
def _attend_in_fp32(*parts: torch.Tensor) -> torch.Tensor:
    """On a CPU with bf16, the products gain threefold by it, but attention's backward pass loses fourfold."""
    return PLAIN.attend(*(part.float() for part in parts))


def _load(recipe: Recipe, member: MemberRecipe, tasks: Sequence[Task]) -> tuple[OutcomeModel, Chunker]:
    with loading(member.name):
        base = locate(member.base, Path.cwd())
        encoder, tokenizer = load_base(base, member.revision, member.lowercase, member.layers)
        for name, weights in encoder.named_parameters():
            weights.requires_grad_(member.fine_tune and not (member.differences and name.startswith(_KEPT_AS_THEY_ARE)))
        if member.adapted_layers:
            encoder = add_adapter(encoder, member.adapted_layers, recipe.optimisation.adapter_rank)
        model = OutcomeModel(encoder, map(recipe.definition, tasks), member.pooling)
        chunker = Chunker(tokenizer, recipe.rewriter)
        if model.scorer:
            nn.init.zeros_(model.scorer.weight)  # it starts as the mean
        if recipe.start_from:
            _carry_on(model, Path(recipe.start_from, member.name))
        if member.window > (longest := longest_window(model, chunker)):
            raise InputError(f"the window ({member.window}) is longer than its base can read ({longest}).")
    return model, chunker


def _carry_on(model: OutcomeModel, folder: Path) -> None:
    if not ((folder / DESCRIPTION_FILE).is_file() and isinstance(description := read_description(folder), Description)):
        raise InputError(f"{quoted(folder)} is not a transformer's checkpoint, so training cannot start from it.")
    earlier = load_checkpoint(folder, description, description.lowercase)[0].state_dict()
    if {name: weights.shape for name, weights in earlier.items()} != {
        n: w.shape for n, w in model.state_dict().items()
    }:
        raise InputError(f"{quoted(folder)} has other layers, tasks or pooling than this member.")
    model.load_state_dict(earlier)
