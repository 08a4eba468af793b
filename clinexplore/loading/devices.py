"""Which device runs the models, and whether it multiplies in bf16."""

import logging
import os
from functools import cache

import torch

from clinexplore.errors import InputError, first_line

_DEVICE, _PRECISION = "CLINEXPLORE_DEVICE", "CLINEXPLORE_PRECISION"


def best_device() -> torch.device:
    """The one that the environment names, or else a GPU that works, or else the CPU."""
    asked = os.environ.get(_DEVICE, "").strip().lower() or "auto"
    if asked not in ("auto", "cpu", "cuda", "mps"):
        raise InputError(f"{_DEVICE} must be auto, cpu, cuda or mps. CUDA_VISIBLE_DEVICES picks among several GPUs.")
    return torch.device(asked if asked == "cpu" else _working(asked))


@cache
def _working(asked: str) -> str:
    found = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if asked not in ("auto", found):
        raise InputError(f"{_DEVICE} is {asked}, but torch {torch.__version__} finds no such GPU.")
    try:  # torch also calls a card available that is too old for it, and fails at the first operation
        ones = torch.ones(2, 2, device=found)
        (ones @ ones).sum().item()
    except RuntimeError as error:
        fault = f"torch {torch.__version__} cannot use this GPU ({first_line(error)})"
        if asked == found:
            raise InputError(f"{_DEVICE} is {asked}, but {fault}.") from None
        advice = "An older card, such as a V100, P100 or GTX 10xx, needs a build of torch for CUDA 12.6."
        logging.getLogger("clinexplore").warning("The CPU is used, because %s. %s", fault, advice)
        return "cpu"
    return found


def device_name(device: torch.device) -> str:
    """For a sentence. On Windows, pip installs a torch that sees no GPU, so the reason is given."""
    if device.type == "cuda":
        return f"the GPU ({torch.cuda.get_device_name(device)})"
    if device.type == "mps":
        return "the GPU (Apple MPS)"
    has_gpu_support = torch.backends.cuda.is_built() or torch.backends.mps.is_built()
    return "the CPU" if has_gpu_support else "the CPU (this build of torch cannot use a GPU)"


def has_bf16(device: torch.device) -> bool:
    """Hardware that lacks it would emulate it, tens of times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def use_bf16(device: torch.device) -> bool:
    """Only on request, so that a note gives the same numbers on every computer."""
    asked = os.environ.get(_PRECISION, "").strip().lower() or "full"
    if asked not in ("full", "reduced"):
        raise InputError(f"{_PRECISION} must be full or reduced.")
    return asked == "reduced" and has_bf16(device)
