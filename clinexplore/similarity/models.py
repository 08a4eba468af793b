"""Load an encoder as a sentence-transformers model: as it was saved, or from an adapter over its base."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

from clinexplore.adapters import ADAPTER_FILE, merge_adapter
from clinexplore.errors import ModelError
from clinexplore.hub import fetch
from clinexplore.pretrained import best_device, loading
from clinexplore.similarity.description import DESCRIPTION_FILE, EncoderDescription
from clinexplore.similarity.names import EncoderSource
from clinexplore.sources import locate

PROJECTION_FILE = "projection.safetensors"


def load_model(source: EncoderSource) -> SentenceTransformer:
    folder = fetch(source.model, source.revision)
    with loading(source.name):
        if (folder / DESCRIPTION_FILE).exists() and (folder / ADAPTER_FILE).exists():
            description = EncoderDescription.read(folder)
            base = fetch(locate(description.base, folder), description.revision)
            model = assemble(base, description, load_file(folder / PROJECTION_FILE))
            merge_adapter(model[0].auto_model, folder)
            return model.to(best_device()).eval()
        if not any((folder / name).exists() for name in ("modules.json", "config.json", "adapter_config.json")):
            raise ModelError("it is neither a finished pretraining run nor a model's folder.")
        return SentenceTransformer(
            str(folder),
            device=str(best_device()),
            local_files_only=True,
            trust_remote_code=False,
            model_kwargs={"dtype": "float32"},
            processor_kwargs={"split_special_tokens": True},
        )


def assemble(base: Path, description: EncoderDescription, projection: dict[str, torch.Tensor]) -> SentenceTransformer:
    """The base, its pooling, and the paper's tanh layer where one was trained."""
    casing = {} if description.lowercase is None else {"do_lower_case": description.lowercase}
    words = Transformer(
        str(base),
        max_seq_length=description.max_tokens,
        model_kwargs={"dtype": "float32"},
        processor_kwargs={"split_special_tokens": True, **casing},
    )
    width = words.get_embedding_dimension()
    modules: list[torch.nn.Module] = [words, Pooling(width, pooling_mode=description.pooling)]
    if projection:
        weights = {"init_weight": projection["weight"], "init_bias": projection["bias"]}
        modules.append(Dense(width, width, activation_function=torch.nn.Tanh(), **weights))
    return SentenceTransformer(modules=modules, device="cpu")
