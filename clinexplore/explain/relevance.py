"""Relevance propagation for transformers (Ali et al. 2022, "XAI for Transformers").

Each step gives its usual value. In the backward pass a LayerNorm's scale, an activation's gate and the attention
weights, those of attention pooling too, are constants, so the network is linear there, and gradient x input traces
the output back to the tokens.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from clinexplore.explain import RELEVANCE
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.members.interface import Attributing, Objective, TokenScores
from clinexplore.outcomes.members.network import Function, Operations
from clinexplore.outcomes.members.transformer import TransformerMember


@dataclass(frozen=True)
class Relevance:
    """Gives what captum's InputXGradient gives under these rules, but shares one forward pass between objectives."""

    name: str = RELEVANCE

    @torch.enable_grad()
    def attribute(self, member: TransformerMember, chunk: Chunk, objectives: Sequence[Objective]) -> Attributing:
        assert member.network is not None
        words = member.model.embed(torch.tensor(chunk.ids, device=member.device)).requires_grad_()
        logits = member.network(words, [len(words)], RULES)
        found = []
        for number, objective in enumerate(objectives, 1):
            output = objective(logits).sum()
            (gradient,) = torch.autograd.grad(output, words, retain_graph=number < len(objectives))
            # There is no baseline but an output of zero. Biases, positions and special tokens keep a part of it.
            found.append(TokenScores((gradient * words)[chunk.content].sum(-1).tolist(), output.item()))
        yield found


class _Norm(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, norm: nn.LayerNorm, x: Tensor) -> Tensor:
        normed, _, scale = torch.native_layer_norm(x, norm.normalized_shape, norm.weight, norm.bias, norm.eps)
        context.save_for_backward(scale, norm.weight)
        return normed

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        scale, weight = context.saved_tensors
        gradient = gradient * weight
        return None, gradient.sub_(gradient.mean(-1, keepdim=True)).mul_(scale)


class _Activation(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, function: Function, x: Tensor) -> Tensor:
        activated = function(x)
        context.save_for_backward((activated / x).nan_to_num_(0, 0, 0))  # an input of 0 has no relevance to pass on
        return activated

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, gradient * context.saved_tensors[0]


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    with torch.no_grad():
        weights = (queries * queries.shape[-1] ** -0.5 @ keys.mT).softmax(-1)
    return weights @ values


RULES = Operations(_Norm.apply, _Activation.apply, _attend, lambda scores: scores.detach().softmax(0))
