"""Save and load this project's checkpoints: heads over a pinned base, its LoRA adapter, or a whole encoder."""

from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from transformers import AutoModel, PreTrainedTokenizerBase

from clinexplore.adapters import merge_adapter, save_adapter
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
SHORTHAND_FILE = "shorthand.json"


def load_base(base: str, revision: str | None, lowercase: bool | None) -> tuple[Any, PreTrainedTokenizerBase]:
    folder = fetch(base, revision)
    config = load_config(folder)
    encoder = load_weights(AutoModel, folder, config, optional=("pooler.",))  # mean pooling leaves it unused
    return encoder, load_tokenizer(folder, config, lowercase)


def _load_fine_tuned(folder: Path, lowercase: bool | None) -> tuple[Any, PreTrainedTokenizerBase]:
    config = load_config(folder)
    return load_weights(AutoModel, folder, config), load_tokenizer(folder, config, lowercase)


def save_checkpoint(folder: Path, model: OutcomeModel, chunker: Chunker, description: Description) -> None:
    """The description is written last: a folder without one is not a checkpoint."""
    folder.mkdir(parents=True, exist_ok=True)
    save_file(model.heads.state_dict(), folder / HEADS_FILE)
    if description.adapter:
        save_adapter(model.encoder, description.base, folder)
    if description.fine_tuned:
        model.encoder.save_pretrained(folder)
        chunker.tokenizer.save_pretrained(folder)
    if chunker.shorthand:
        (folder / SHORTHAND_FILE).write_text(chunker.shorthand.model_dump_json(indent=0) + "\n", encoding="utf-8")
    description.write(folder)


def load_checkpoint(folder: Path, description: Description, lowercase: bool | None) -> tuple[OutcomeModel, Chunker]:
    if description.fine_tuned:
        encoder, tokenizer = _load_fine_tuned(folder, lowercase)
    else:
        encoder, tokenizer = load_base(locate(description.base, folder), description.revision, lowercase)
    if description.adapter:
        encoder = merge_adapter(encoder, folder)
    model = OutcomeModel(encoder, description.tasks, description.pooling)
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
