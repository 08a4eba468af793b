"""The layers that pretraining puts on an encoder, taken from the base's files where it has them."""

from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoModelForMaskedLM, BertForNextSentencePrediction
from transformers.activations import get_activation

from clinexplore.errors import ModelError


def word_head(folder: Path, encoder: Any) -> tuple[nn.Sequential, bool]:
    """The base's masked-word head as a module of its own, so that it can run on masked positions alone.

    Also whether the base's files held it trained.
    """
    model, missing = _load(AutoModelForMaskedLM, folder, encoder)
    decoder = model.get_output_embeddings()
    inner = set(model.base_model.modules())
    layers = [m for m in model.modules() if isinstance(m, nn.Linear | nn.LayerNorm) and m not in {*inner, decoder}]
    if [type(layer) for layer in layers] != [nn.Linear, nn.LayerNorm]:
        raise ModelError("its masked-word head is not built like BERT's.")
    if decoder.weight is model.get_input_embeddings().weight:
        decoder.weight = encoder.get_input_embeddings().weight
    activation = get_activation(getattr(encoder.config, "hidden_act", "gelu"))
    return nn.Sequential(layers[0], activation, layers[1], decoder), not missing


def next_sentence_head(folder: Path, encoder: Any) -> nn.Sequential:
    """On the first token. Class 0 is "follows", as in BERT."""
    if encoder.config.model_type == "bert":
        model, _ = _load(BertForNextSentencePrediction, folder, encoder)
        return nn.Sequential(model.bert.pooler.dense, nn.Tanh(), model.cls.seq_relationship)
    width = encoder.config.hidden_size
    return nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 2))


def projection(width: int, start: str) -> nn.Sequential:
    """The paper's tanh layer. Started as the identity, it keeps the geometry of a base that already has one."""
    dense = nn.Linear(width, width)
    if start == "identity":
        nn.init.eye_(dense.weight)
        nn.init.zeros_(dense.bias)
    return nn.Sequential(dense, nn.Tanh())


def _load(model_class: Any, folder: Path, encoder: Any) -> tuple[Any, set[str]]:
    model, report = model_class.from_pretrained(
        folder, config=encoder.config, dtype=torch.float32, output_loading_info=True, weights_only=True
    )
    return model, set(report["missing_keys"])
