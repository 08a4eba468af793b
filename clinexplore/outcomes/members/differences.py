"""Keep a fine-tuned encoder as its differences from its base, at a byte a weight.

The differences are small beside the weights, so rounding them to 255 levels a row loses next to nothing.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn

from clinexplore.errors import ModelError

DIFFERENCES_FILE = "differences.safetensors"
_STEP = ".step"


@torch.no_grad()
def save_differences(trained: nn.Module, base: nn.Module, folder: Path) -> None:
    saved: dict[str, torch.Tensor] = {}
    for name, weights in trained.named_parameters():
        if weights.requires_grad:
            difference = weights.cpu() - base.get_parameter(name)
            step = difference.abs().amax(-1, keepdim=True).clamp(min=1e-12) / 127
            saved |= {name: (difference / step).round().to(torch.int8), name + _STEP: step}
    save_file(saved, folder / DIFFERENCES_FILE)


@torch.no_grad()
def add_differences(base: nn.Module, folder: Path) -> None:
    saved, weights = load_file(folder / DIFFERENCES_FILE), dict(base.named_parameters())
    for name in (name for name in saved if not name.endswith(_STEP)):
        if name not in weights or weights[name].shape != saved[name].shape:
            raise ModelError("its weights do not fit its base model.")
        weights[name].add_(saved[name] * saved[name + _STEP])
