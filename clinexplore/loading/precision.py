"""Whether predictions multiply in bf16. Hardware that lacks it would emulate it, tens of times slower than fp32."""

import os

import torch

from clinexplore.errors import InputError

_SETTING = "CLINEXPLORE_PRECISION"


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def use_bf16(device: torch.device) -> bool:
    """Only on request, so that a note gives the same numbers on every computer."""
    asked = os.environ.get(_SETTING, "").strip().lower() or "full"
    if asked not in ("full", "reduced"):
        raise InputError(f"{_SETTING} must be full or reduced.")
    return asked == "reduced" and has_bf16(device)
