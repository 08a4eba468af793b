"""Save and load this project's checkpoints: heads, and perhaps a LoRA adapter, over a pinned base."""

import json
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from transformers import AutoModel, PreTrainedTokenizerBase

from clinexplore.errors import ModelError
from clinexplore.hub import fetch
from clinexplore.outcomes.chunking import Chunker
from clinexplore.outcomes.description import Description
from clinexplore.outcomes.model import OutcomeModel
from clinexplore.outcomes.shorthand import Shorthand
from clinexplore.outcomes.tasks import LABELS
from clinexplore.pretrained import load_config, load_tokenizer, load_weights
from clinexplore.sources import locate

HEADS_FILE = "heads.safetensors"
ADAPTER_FILE = "adapter_model.safetensors"
ADAPTER_SETTINGS_FILE = "adapter_config.json"
SHORTHAND_FILE = "shorthand.json"


def load_base(base: str, revision: str | None, lowercase: bool | None) -> tuple[Any, PreTrainedTokenizerBase]:
    folder = fetch(base, revision)
    config = load_config(folder)
    encoder = load_weights(AutoModel, folder, config, optional=("pooler.",))  # mean pooling leaves it unused
    return encoder, load_tokenizer(folder, config, lowercase)


def save_checkpoint(folder: Path, model: OutcomeModel, shorthand: Shorthand | None, description: Description) -> None:
    """The description is written last: a folder without one is not a checkpoint."""
    folder.mkdir(parents=True, exist_ok=True)
    save_file(model.heads.state_dict(), folder / HEADS_FILE)
    if description.adapter:
        from peft import get_peft_model_state_dict

        save_file(get_peft_model_state_dict(model.encoder, save_embedding_layers=False), folder / ADAPTER_FILE)
        settings = model.encoder.peft_config["default"].to_dict()
        kept = {key: settings[key] for key in ("peft_type", "r", "lora_alpha")}
        kept |= {"target_modules": sorted(settings["target_modules"]), "base_model_name_or_path": description.base}
        (folder / ADAPTER_SETTINGS_FILE).write_text(json.dumps(kept, indent=1) + "\n", encoding="utf-8")
    if shorthand:
        (folder / SHORTHAND_FILE).write_text(shorthand.model_dump_json(indent=0) + "\n", encoding="utf-8")
    description.write(folder)


def load_checkpoint(folder: Path, description: Description, lowercase: bool | None) -> tuple[OutcomeModel, Chunker]:
    encoder, tokenizer = load_base(locate(description.base, folder), description.revision, lowercase)
    if description.adapter:
        encoder = _with_adapter(encoder, folder)
    model = OutcomeModel(encoder, description.tasks)
    saved = load_file(folder / HEADS_FILE)
    heads = {}
    for task, labels in description.tasks.items():
        if sorted(labels) != sorted(LABELS[task]):
            raise ModelError(f"its labels for {task} are {labels}, not {list(LABELS[task])}.")
        for key in (f"{task}.weight", f"{task}.bias"):
            if key not in saved:
                raise ModelError(f"its files hold no trained head for {task}, which would be freshly initialised.")
            heads[key] = saved[key][[labels.index(label) for label in LABELS[task]]]
    model.heads.load_state_dict(heads)
    shorthand = Shorthand.model_validate_json((folder / SHORTHAND_FILE).read_bytes()) if description.shorthand else None
    return model, Chunker(tokenizer, shorthand)


def _with_adapter(encoder: Any, folder: Path) -> Any:
    from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict

    settings = json.loads((folder / ADAPTER_SETTINGS_FILE).read_bytes())
    adapted = get_peft_model(
        encoder, LoraConfig(**{key: settings[key] for key in ("r", "lora_alpha", "target_modules")})
    )
    weights = load_file(folder / ADAPTER_FILE)
    if weights.keys() != get_peft_model_state_dict(adapted, save_embedding_layers=False).keys():
        raise ModelError("its adapter does not fit its base model.")
    set_peft_model_state_dict(adapted, weights)
    return adapted.merge_and_unload()
