"""Which device runs the models, and whether it multiplies in bf16."""

import os

import torch

from clinexplore.errors import InputError

_SETTING = "CLINEXPLORE_PRECISION"


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_bf16(device: torch.device) -> bool:
    """Hardware that lacks it would emulate it, tens of times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def use_bf16(device: torch.device) -> bool:
    """Only on request, so that a note gives the same numbers on every computer."""
    asked = os.environ.get(_SETTING, "").strip().lower() or "full"
    if asked not in ("full", "reduced"):
        raise InputError(f"{_SETTING} must be full or reduced.")
    return asked == "reduced" and has_bf16(device)
