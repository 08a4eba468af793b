"""Relevance propagation for transformers (Ali et al. 2022, "XAI for Transformers").

Each step gives its usual value. In the backward pass a LayerNorm's scale, an activation's gate and the attention
weights, those of attention pooling too, are constants, so the network is linear there, and gradient x input traces
the output back to the tokens.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from clinexplore.explain import RELEVANCE
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.members.activations import Activations, Kept, record
from clinexplore.outcomes.members.interface import Attributing, Objective, TokenScores
from clinexplore.outcomes.members.network import PLAIN, Function, Network
from clinexplore.outcomes.members.onednn import backward
from clinexplore.outcomes.members.transformer import TransformerMember


@dataclass(frozen=True)
class Relevance:
    """Gives what captum's InputXGradient gives under these rules, but the objectives share one backward pass."""

    name: str = RELEVANCE
    kept: Kept = field(default_factory=dict, compare=False, repr=False)  # by the prediction; each is used once

    def attribute(self, member: TransformerMember, chunk: Chunk, objectives: Sequence[Objective]) -> Attributing:
        network = member.network
        assert network is not None
        words = member.model.embed(torch.tensor(chunk.ids, device=member.device))
        activations = self.kept.pop((member, chunk.key), None) or record(network, words, [len(words)])[1][0]
        outputs, gradients = _through_heads(network, activations.states, objectives)
        scores = (_through_layers(network, activations, gradients) * words)[:, chunk.content].sum(-1).tolist()
        del activations  # now, and not whenever this generator is next resumed
        # There is no baseline but an output of zero. Biases, positions and special tokens keep a part of it.
        yield [TokenScores(*own) for own in zip(scores, outputs, strict=True)]


@torch.enable_grad()
def _through_heads(network: Network, states: Tensor, objectives: Sequence[Objective]) -> tuple[list[float], Tensor]:
    """Each objective's value, and its gradient at the last layer's output."""
    rules = PLAIN._replace(
        activate=lambda function, x: x * _gate(function, x.detach()), weigh=lambda scores: scores.detach().softmax(0)
    )
    states = states.detach().requires_grad_()
    logits = network.heads(network.pool(states, [len(states)], rules).vectors)
    outputs = [objective(logits).sum() for objective in objectives]
    gradients = [torch.autograd.grad(output, states, retain_graph=True)[0] for output in outputs]
    return [output.item() for output in outputs], torch.stack(gradients)


@torch.no_grad()
def _through_layers(network: Network, activations: Activations, gradient: Tensor) -> Tensor:
    """`Network.states` in reverse. A gradient is (objectives, tokens, width)."""
    scales, wides, attending = (
        reversed(activations.scales),
        reversed(activations.wides),
        reversed(activations.attending),
    )
    for layer in reversed(network.layers):
        gradient = _through_norm(layer.last_norm, next(scales), gradient)
        gradient += backward(layer.widen, backward(layer.narrow, gradient).mul_(_gate(layer.activation, next(wides))))
        gradient = _through_norm(layer.mixed_norm, next(scales), gradient)
        below = backward(layer.value, _through_attention(*next(attending), backward(layer.mix, gradient)))
        below[:, : gradient.shape[1]] += gradient  # in the last layer, that may be the first token's alone
        gradient = below
    return _through_norm(network.first_norm, next(scales), gradient)


def _through_norm(norm: nn.LayerNorm, scale: Tensor, gradient: Tensor) -> Tensor:
    gradient = gradient * norm.weight
    return gradient.sub_(gradient.mean(-1, keepdim=True)).mul_(scale)


def _through_attention(queries: Tensor, keys: Tensor, gradient: Tensor) -> Tensor:
    """To the values. The weights are worked out again, since keeping them would take twice the memory."""
    heads, _, width = keys.shape
    weights = (queries * width**-0.5 @ keys.mT).softmax(-1)
    by_head = gradient.unflatten(2, (heads, width)).transpose(0, 2).flatten(2)  # (heads, tokens, objectives x width)
    return (weights.mT @ by_head).unflatten(2, (-1, width)).transpose(0, 2).flatten(2)


def _gate(function: Function, x: Tensor) -> Tensor:
    return (function(x) / x).nan_to_num_(0, 0, 0)  # an input of 0 has no relevance to pass on
