"""Save and load this project's checkpoints: heads over a pinned base, changes to that base, or a whole encoder."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from safetensors.torch import load_file, save_file
from torch import nn

from clinexplore.errors import ModelError
from clinexplore.loading.adapters import ADAPTER_FILE, merge_adapter, save_adapter
from clinexplore.loading.bert import read_bert
from clinexplore.loading.hub import fetch
from clinexplore.loading.pretrained import load_config, load_tokenizer, load_weights, loading
from clinexplore.loading.sources import locate
from clinexplore.outcomes.description import Checkpoint, Description
from clinexplore.outcomes.inputs.chunking import Chunker
from clinexplore.outcomes.inputs.rewriting import Rewriter
from clinexplore.outcomes.members.model import OutcomeModel
from clinexplore.outcomes.tasks import Task, TaskDefinition
from clinexplore.outcomes.weights import check_weights, file_digests

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

HEADS_FILE = "heads.safetensors"
DIFFERENCES_FILE = "differences.safetensors"
_STEP = ".step"
_PRETRAINED = "encoder.json"  # of a pretraining run, which names the base of its adapter


def load_base(
    base: str, revision: str | None, lowercase: bool | None, layers: int | None = None
) -> tuple[Any, "PreTrainedTokenizerBase"]:
    folder = fetch(base, revision)
    config = load_config(folder)
    if layers:
        config.num_hidden_layers = layers
    encoder = load_weights(folder, config, optional=("pooler.",))  # mean pooling leaves it unused
    return encoder, load_tokenizer(folder, config, lowercase)


def _load_fine_tuned(folder: Path, lowercase: bool | None) -> tuple[Any, "PreTrainedTokenizerBase"]:
    config = load_config(folder)
    return load_weights(folder, config), load_tokenizer(folder, config, lowercase)


def load_plain_encoder(folder: Path, lowercase: bool | None) -> tuple[OutcomeModel, Chunker]:
    """Any transformers model or pretraining run, mean-pooled. It has no head, and so it predicts nothing."""
    said = json.loads((folder / _PRETRAINED).read_bytes()) if (folder / _PRETRAINED).is_file() else {}
    digests = {name: own for name, own in said.get("sha256", {}).items() if "/" not in name}  # a Space has no more
    check_weights(folder, digests, _PRETRAINED)
    base, is_adapter, rewriting = folder, said and (folder / ADAPTER_FILE).is_file(), said.get("rewriting", False)
    if is_adapter:
        base, lowercase = fetch(locate(said["base"], folder), said.get("revision")), said.get("lowercase")
    config = load_config(base)
    if config.model_type == "big_bird":  # as for a classifier
        config.attention_type = "original_full"
    encoder = load_weights(base, config, optional=("pooler.",))
    model = OutcomeModel(merge_adapter(encoder, folder) if is_adapter else encoder, ())
    return model, Chunker(load_tokenizer(base, config, lowercase), Rewriter.read(folder, rewriting, rewriting))


def save_checkpoint(folder: Path, model: OutcomeModel, chunker: Chunker, description: Description) -> None:
    """The description is written last: a folder without one is not a checkpoint."""
    folder.mkdir(parents=True, exist_ok=True)
    heads = {f"{task}.{key}": value for task in model.tasks for key, value in model.head(task).state_dict().items()}
    save_file(heads | ({_scorer_key(description): model.scorer.weight} if model.scorer else {}), folder / HEADS_FILE)
    if description.differences:
        with loading(description.base):
            base, _ = load_base(description.base, description.revision, description.lowercase, description.layers)
        save_differences(model.encoder, base, folder)
    if description.adapter:
        save_adapter(model.encoder, description.base, folder)
    if description.fine_tuned:
        model.encoder.save_pretrained(folder)
        chunker.tokenizer.save_pretrained(folder)
    chunker.rewriter.write(folder)
    description.model_copy(update={"sha256": file_digests(folder)}).write(folder)


def load_checkpoint(folder: Path, description: Description, lowercase: bool | None) -> tuple[OutcomeModel, Chunker]:
    check_weights(folder, description.sha256)
    if description.fine_tuned:
        encoder, tokenizer = read_bert(folder, lowercase) or _load_fine_tuned(folder, lowercase)
    else:
        base, layers = fetch(locate(description.base, folder), description.revision), description.layers
        encoder, tokenizer = read_bert(base, lowercase, layers) or load_base(str(base), None, lowercase, layers)
    if description.differences:
        add_differences(encoder, folder)
    if description.adapter:
        encoder = merge_adapter(encoder, folder)
    model = OutcomeModel(encoder, description.definitions.values(), description.pooling)
    saved = load_file(folder / HEADS_FILE)
    heads = read_heads(saved, description)
    for task in model.tasks:
        model.head(task).load_state_dict({key: heads[f"{task}.{key}"] for key in ("weight", "bias")})
    if model.scorer:
        if _scorer_key(description) not in saved:
            raise ModelError("its files hold no trained attention, which would be freshly initialised.")
        model.scorer.load_state_dict({"weight": saved[_scorer_key(description)]})
    return model, Chunker(tokenizer, Rewriter.read(folder, description.shorthand, description.grades))


def _scorer_key(description: Description) -> str:
    return "attention.scorer" if "attention" in description.tasks else "attention.weight"


def read_heads(saved: dict[str, torch.Tensor], description: Checkpoint) -> dict[str, torch.Tensor]:
    """With their rows in the order of each task's definition."""
    heads = {}
    for task, labels in description.tasks.items():
        rows = [labels.index(label) for label in description.definitions[task].labels]
        for key in (f"{task}.weight", f"{task}.bias"):
            if key not in saved:
                raise ModelError(f"its files hold no trained head for {task}, which would be freshly initialised.")
            if len(saved[key]) != len(rows):
                raise ModelError(f"its head for {task} has {len(saved[key])} classes, but {len(rows)} labels.")
            heads[key] = saved[key][rows]
    return heads


def check_tasks(asked: Sequence[Task] | None, offered: Mapping[Task, TaskDefinition]) -> dict[Task, TaskDefinition]:
    if lacking := set(asked or ()) - set(offered):
        raise ModelError(f"it does not predict {lacking.pop()}.")
    return {task: offered[task] for task in asked or offered}


@torch.no_grad()
def save_differences(trained: nn.Module, base: nn.Module, folder: Path) -> None:
    """At one byte per weight. The differences are small, so rounding each row to 255 levels loses next to nothing."""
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
