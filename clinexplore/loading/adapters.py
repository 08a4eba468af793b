"""LoRA adapters: add one to train, and save and load it in PEFT's own file layout."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import nn

from clinexplore.errors import ModelError

ADAPTER_FILE = "adapter_model.safetensors"
ADAPTER_SETTINGS_FILE = "adapter_config.json"


def add_adapter(encoder: Any, layers: int, rank: int) -> Any:
    """LoRA on every linear map of the top layers. The backward pass stops below them, which saves time."""
    from peft import LoraConfig, get_peft_model

    depth = encoder.config.num_hidden_layers
    top = {str(layer) for layer in range(depth - layers, depth)}
    targets = [n for n, m in encoder.named_modules() if isinstance(m, nn.Linear) and top & set(n.split("."))]
    return get_peft_model(encoder, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets))


def save_adapter(adapted: Any, base: str, folder: Path) -> None:
    from peft import get_peft_model_state_dict

    save_file(get_peft_model_state_dict(adapted, save_embedding_layers=False), folder / ADAPTER_FILE)
    settings = adapted.peft_config["default"].to_dict()
    kept = {key: settings[key] for key in ("peft_type", "r", "lora_alpha")}
    kept |= {"target_modules": sorted(settings["target_modules"]), "base_model_name_or_path": base}
    (folder / ADAPTER_SETTINGS_FILE).write_text(json.dumps(kept, indent=1) + "\n", encoding="utf-8")


@torch.no_grad()
def merge_adapter(encoder: Any, folder: Path) -> Any:
    """Add the folder's adapter into the encoder's own weights, as PEFT does, but without the wait for its import."""
    settings, saved = json.loads((folder / ADAPTER_SETTINGS_FILE).read_bytes()), load_file(folder / ADAPTER_FILE)
    endings = tuple(f".{target}" for target in settings["target_modules"])
    layers = {name: own for name, own in encoder.named_modules(prefix="base_model.model") if name.endswith(endings)}
    if not layers or saved.keys() != {f"{name}.lora_{half}.weight" for name in layers for half in "AB"}:
        raise ModelError("its adapter does not fit its base model.")
    for name, layer in layers.items():
        change = saved[f"{name}.lora_B.weight"].float() @ saved[f"{name}.lora_A.weight"].float()
        if change.shape != layer.weight.shape:
            raise ModelError("its adapter does not fit its base model.")
        layer.weight += change.to(layer.weight.device) * (settings["lora_alpha"] / settings["r"])
    return encoder.requires_grad_(False)
