"""Give an encoder a LoRA adapter to train."""

from typing import Any

from torch import nn


def add_adapter(encoder: Any, layers: int, rank: int) -> Any:
    """LoRA on every linear map of the top layers. The backward pass stops below them, which saves time."""
    from peft import LoraConfig, get_peft_model

    depth = encoder.config.num_hidden_layers
    top = {str(layer) for layer in range(depth - layers, depth)}
    targets = [n for n, m in encoder.named_modules() if isinstance(m, nn.Linear) and top & set(n.split("."))]
    return get_peft_model(encoder, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets))
