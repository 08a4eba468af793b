"""A BERT-style model's forward pass, written out over the model's own weights.

It runs chunks end to end, with no padding, and in the last layer only the rows that the head reads. How each
non-linear step is taken is an argument, so an explanation never has to patch a model that others are using.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, groupby
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from clinexplore.outcomes.tasks import Task

Function = Callable[[Tensor], Tensor]


class Pooled(NamedTuple):
    vectors: Tensor  # (chunks, width)
    attention: Tensor | None = None  # (chunks,): the log of each chunk's sum of attention, before any softmax


class Outputs(NamedTuple):
    logits: dict[Task, Tensor]  # (chunks, classes)
    attention: Tensor | None = None  # as in `Pooled`


class Operations(NamedTuple):
    norm: Callable[[nn.LayerNorm, Tensor], Tensor]
    activate: Callable[[Function, Tensor], Tensor]
    attend: Callable[[Tensor, Tensor, Tensor], Tensor]  # queries, keys, values: each (chunks, heads, tokens, width)
    weigh: Function = partial(torch.softmax, dim=0)  # attention pooling's scores to its weights


PLAIN = Operations(lambda norm, x: norm(x), lambda function, x: function(x), nn.functional.scaled_dot_product_attention)


class Linear(Protocol):
    @property
    def weight(self) -> Tensor: ...

    def __call__(self, x: Tensor, /) -> Tensor: ...


class Layer(NamedTuple):
    query: Linear
    key: Linear
    value: Linear
    mix: Linear
    mixed_norm: nn.LayerNorm
    widen: Linear
    activation: Function
    narrow: Linear
    last_norm: nn.LayerNorm


@dataclass(frozen=True, eq=False)
class Network:
    positions: Tensor  # (longest chunk, width): what is added to each word's embedding
    first_norm: nn.LayerNorm
    layers: Sequence[Layer]
    attention_heads: int
    reads_first_token: bool  # or else the mean of all
    pooler: tuple[Function, Function] | None  # a linear map and its activation
    heads: Callable[[Tensor], dict[Task, Tensor]]
    scorer: Function | None = None  # with attention pooling, each token's score, and the mean is weighted by them

    def __call__(self, words: Tensor, lengths: Sequence[int], ops: Operations = PLAIN) -> dict[Task, Tensor]:
        """The word embeddings of chunks laid end to end, (tokens, width), to each task's logits, (chunks, classes)."""
        return self.heads(self.pooled(words, lengths, ops).vectors)

    def pooled(self, words: Tensor, lengths: Sequence[int], ops: Operations = PLAIN) -> Pooled:
        return self.pool(self.states(words, lengths, ops), lengths, ops)

    def states(self, words: Tensor, lengths: Sequence[int], ops: Operations = PLAIN) -> Tensor:
        """The last layer's output. `explain/relevance.py` takes these steps in reverse."""
        states = ops.norm(self.first_norm, words + torch.cat([self.positions[:length] for length in lengths]))
        for layer in self.layers:
            only_first = self.reads_first_token and layer is self.layers[-1]
            rows = states[[0, *accumulate(lengths[:-1])]] if only_first else states
            attended = list(self._attend(layer.query(rows), layer.key(states), layer.value(states), lengths, ops))
            mixed = layer.mix(torch.cat(attended) if len(attended) > 1 else attended[0])
            states = ops.norm(layer.mixed_norm, rows + mixed)
            wide = ops.activate(layer.activation, layer.widen(states))
            states = ops.norm(layer.last_norm, states + layer.narrow(wide))
        return states

    def pool(self, states: Tensor, lengths: Sequence[int], ops: Operations = PLAIN) -> Pooled:
        if self.scorer:
            chunks = list(zip(states.split(list(lengths)), self.scorer(states)[:, 0].split(list(lengths)), strict=True))
            vectors = torch.stack([ops.weigh(scores) @ chunk for chunk, scores in chunks])
            return Pooled(vectors, torch.stack([scores.float().logsumexp(0) for _, scores in chunks]))
        if not self.reads_first_token:
            states = torch.stack([chunk.mean(0) for chunk in states.split(list(lengths))])
        if self.pooler:
            states = ops.activate(self.pooler[1], self.pooler[0](states))
        return Pooled(states)

    def _attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, lengths: Sequence[int], ops: Operations
    ) -> Iterator[Tensor]:
        """Each chunk attends to itself alone. Neighbours of one length go as one batch."""
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]
        sizes = [chunks * length for chunks, length in runs]
        asking = sizes if len(queries) == len(keys) else [chunks for chunks, _ in runs]
        width = keys.shape[1] // self.attention_heads
        for (chunks, _), *parts in zip(
            runs, queries.split(asking), keys.split(sizes), values.split(sizes), strict=True
        ):
            by_head = (part.view(chunks, -1, self.attention_heads, width).transpose(1, 2) for part in parts)
            yield ops.attend(*by_head).transpose(1, 2).reshape(-1, keys.shape[1])
