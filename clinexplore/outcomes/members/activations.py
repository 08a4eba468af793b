"""What relevance propagation needs of a forward pass. A prediction can keep it, and so spare its explanation one."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from threading import Lock
from weakref import WeakSet

import torch
from torch import Tensor, nn

from clinexplore.outcomes.members.network import PLAIN, Function, Network, Operations

MOST_BYTES = 400_000_000  # for all visitors together; about 3,000 tokens of a note, with `open`


@dataclass(frozen=True, eq=False)
class Activations:
    """Of one chunk, from the first layer to the last."""

    scales: list[Tensor]  # each LayerNorm's, (tokens, 1)
    wides: list[Tensor]  # each activation function's input
    attending: list[tuple[Tensor, Tensor]]  # queries and keys, each (heads, tokens, width)
    states: Tensor  # the last layer's output
    size: int  # in bytes


Kept = dict[Hashable, Activations]  # by member and the chunk's key
_alive: WeakSet[Activations] = WeakSet()
_counting = Lock()


def has_room(network: Network, tokens: int) -> bool:
    with _counting:
        return sum(own.size for own in _alive) + _size(network, tokens) <= MOST_BYTES


def _size(network: Network, tokens: int) -> int:
    wide, width = network.layers[0].widen.weight.shape
    return 4 * tokens * (len(network.layers) * (2 * width + wide + 2) + width + 1)


@torch.no_grad()
def record(network: Network, words: Tensor, lengths: Sequence[int]) -> tuple[Tensor, list[Activations]]:
    """Exactly what `network.states` gives, and each chunk's activations."""
    scales, wides, attending = [], [], list[tuple[Tensor, Tensor]]()

    def by_chunk(rows: Tensor) -> Sequence[Tensor]:
        return rows.split(list(lengths) if len(rows) == len(words) else 1)  # the last layer may have first tokens only

    def norm(layer: nn.LayerNorm, x: Tensor) -> Tensor:
        normed, _, scale = torch.native_layer_norm(x, layer.normalized_shape, layer.weight, layer.bias, layer.eps)
        scales.append(by_chunk(scale))
        return normed

    def activate(function: Function, x: Tensor) -> Tensor:
        wides.append(by_chunk(x))
        return function(x)

    def attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        attending.extend(zip(queries, keys, strict=True))
        return PLAIN.attend(queries, keys, values)

    states = network.states(words, lengths, Operations(norm, activate, attend))
    found = [
        Activations(
            [parts[i] for parts in scales],
            [parts[i] for parts in wides],
            attending[i :: len(lengths)],
            own,
            _size(network, lengths[i]),
        )
        for i, own in enumerate(by_chunk(states))
    ]
    with _counting:
        _alive.update(found)
    return states, found
