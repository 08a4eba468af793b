"""Linear layers through oneDNN, where the processor has AVX-512.

torch sends fp32 products to MKL, which uses AVX-512 on Intel's processors alone, and so runs at half speed on AMD's.
"""

import os
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from clinexplore.outcomes.members.network import Function, Linear

# oneDNN compiles a kernel for each number of tokens, and by default keeps hundreds of megabytes of them.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
os.environ.setdefault("LRU_CACHE_CAPACITY", "32")


def through_onednn(layer: Function) -> Function:
    """The same map, over the same weights. Gradients reach its input alone, so a layer that is being trained stays."""
    if type(layer) is not nn.Linear or layer.weight.requires_grad:
        return layer
    plain = layer.weight.is_cpu and layer.weight.dtype == torch.float32
    wide = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return _Linear(layer) if plain and wide else layer


def backward(layer: Linear, gradient: Tensor) -> Tensor:
    """From the gradient at a layer's output to that at its input."""
    return _product(gradient, layer.weight.T, None) if isinstance(layer, _Linear) else gradient @ layer.weight


@dataclass(frozen=True)
class _Linear:
    layer: nn.Linear

    @property
    def weight(self) -> Tensor:
        return self.layer.weight

    def __call__(self, x: Tensor) -> Tensor:
        if torch.is_autocast_enabled("cpu"):  # bf16 goes to oneDNN as it is
            return self.layer(x)
        return (_Product.apply if x.requires_grad else _product)(x, self.layer.weight, self.layer.bias)


def _product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x.contiguous(), weight, bias, "none", [], "")


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _product(gradient, context.saved_tensors[0].T, None), None, None
