"""Where each family of BERT-style models keeps the parts of a `Network`."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor

from clinexplore.loading.bert import Bert
from clinexplore.outcomes.members.classifier import Classifier
from clinexplore.outcomes.members.model import OutcomeModel
from clinexplore.outcomes.members.network import Function, Layer, Network
from clinexplore.outcomes.members.onednn import through_onednn
from clinexplore.outcomes.tasks import Task

_BERT_LAYER = (
    "attention.self.query attention.self.key attention.self.value attention.output.dense attention.output.LayerNorm "
    "intermediate.dense intermediate.intermediate_act_fn output.dense output.LayerNorm"
).split()
_DISTILBERT_LAYER = (
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm "
    "ffn.lin1 ffn.activation ffn.lin2 output_layer_norm"
).split()
_FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert", "big_bird")


def find_network(model: OutcomeModel | Classifier) -> Network | None:
    """None for any other architecture, and for a variant whose answer to a probe is not the model's own."""
    config, base = model.encoder.config, model.encoder.base_model
    if config.model_type not in _FAMILIES or getattr(config, "attention_type", None) == "block_sparse":
        return None
    if config.model_type == "distilbert":
        layers = [_layer(layer, _DISTILBERT_LAYER) for layer in base.transformer.layer]
    else:
        layers = [_layer(layer, _BERT_LAYER) for layer in base.encoder.layer]
    reads_first_token = isinstance(model, Classifier) or model.pooling == "cls"
    pooler, heads = _top(model, layers[0].activation)
    network = Network(
        positions=_positions(base.embeddings),
        first_norm=base.embeddings.LayerNorm,
        layers=layers,
        attention_heads=config.num_attention_heads,
        reads_first_token=reads_first_token,
        pooler=pooler if reads_first_token else None,
        heads=heads,
        scorer=model.scorer if isinstance(model, OutcomeModel) else None,
    )
    return network if isinstance(base, Bert) or _agrees(network, model) else None


def _layer(layer: Any, names: list[str]) -> Layer:
    parts: list[Any] = [through_onednn(part) for part in attrgetter(*names)(layer)]
    return Layer(*parts)


def _positions(embeddings: Any) -> Tensor:
    table = embeddings.position_embeddings
    positions = table.weight[0 if table.padding_idx is None else table.padding_idx + 1 :]  # RoBERTa starts later
    types = getattr(embeddings, "token_type_embeddings", None)
    return positions if types is None else positions + types.weight[0]


def _top(
    model: OutcomeModel | Classifier, activation: Function
) -> tuple[tuple[Function, Function] | None, Callable[[Tensor], dict[Task, Tensor]]]:
    """The layer over the first token, if there is one, and the heads."""
    whole, family = model.encoder, model.encoder.config.model_type
    if isinstance(model, OutcomeModel):
        pooler: Any = getattr(whole, "pooler", None)
        return pooler and (getattr(pooler, "dense", pooler), torch.tanh), model.from_pooled
    top: tuple[Function, Function]
    if family == "bert":
        top, last = (whole.bert.pooler.dense, torch.tanh), whole.classifier
    elif family == "distilbert":
        top, last = (whole.pre_classifier, torch.relu), whole.classifier
    else:
        top = whole.classifier.dense, activation if family == "big_bird" else torch.tanh
        last = whole.classifier.out_proj
    return top, lambda pooled: model.by_task(last(pooled))


@torch.no_grad()
def _agrees(network: Network, model: OutcomeModel | Classifier) -> bool:
    stop = model.encoder.config.vocab_size
    ids = torch.arange(stop - min(8, len(network.positions)), stop, device=network.positions.device)
    ours, theirs = network(model.embed(ids), [len(ids)]), model(ids[None], torch.ones_like(ids)[None])
    return all(torch.allclose(ours[task], theirs[task], rtol=1e-4, atol=1e-4) for task in theirs)
