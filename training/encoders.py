"""How an encoder pools its tokens, and running one over texts of unlike lengths with almost no padding."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import torch
from sentence_transformers.sentence_transformer.modules import Pooling
from torch.nn.utils.rnn import pad_sequence

from clinexplore.similarity.description import DESCRIPTION_FILE, EncoderDescription

# What one more call of the encoder costs, in tokens. A GPU would rather pad than be called often.
_CALL_TOKENS = {"cpu": 48}
_ACCELERATOR_CALL_TOKENS = 2048
_WIDTH_STEP = 32  # oneDNN compiles a kernel for each shape, so few are used


class Tokens(NamedTuple):
    ids: list[int]
    segments: list[int]  # which text of a pair each token is from


def hidden_states(encoder: Any, rows: Sequence[Tokens]) -> list[torch.Tensor]:
    """The last layer for each row, (tokens, width)."""
    device, config = encoder.device, encoder.config
    if device.type == "cpu" and config.model_type == "bert":
        return _packed_states(encoder, rows)
    lengths = [len(row.ids) for row in rows]
    states: dict[int, torch.Tensor] = {}
    for group in _groups(lengths, _CALL_TOKENS.get(device.type, _ACCELERATOR_CALL_TOKENS)):
        counts = [lengths[i] for i in group]
        mask = torch.arange(counts[0]) < torch.tensor(counts)[:, None]
        inputs = {"input_ids": _padded([rows[i].ids for i in group], config.pad_token_id or 0), "attention_mask": mask}
        if getattr(config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = _padded([rows[i].segments for i in group], 0)
        output = encoder(**{name: tensor.long().to(device) for name, tensor in inputs.items()}).last_hidden_state
        real = output.flatten(0, 1).index_select(0, mask.flatten().nonzero()[:, 0].to(device))
        states.update(zip(group, real.split(counts), strict=True))
    return [states[i] for i in range(len(rows))]


def _packed_states(encoder: Any, rows: Sequence[Tokens]) -> list[torch.Tensor]:
    """In one call: short rows share a line of the batch, and each attends to itself alone."""
    width = -(-max(len(row.ids) for row in rows) // _WIDTH_STEP) * _WIDTH_STEP
    filled: list[int] = []
    starts = {}
    for i in sorted(range(len(rows)), key=lambda i: -len(rows[i].ids)):
        line = next((n for n, used in enumerate(filled) if used + len(rows[i].ids) <= width), len(filled))
        filled += [0] * (line == len(filled))
        starts[i] = line * width + filled[line]
        filled[line] += len(rows[i].ids)
    tokens = torch.tensor(
        [
            (starts[i] + position, token, segment, position, i + 1)
            for i, row in enumerate(rows)
            for position, (token, segment) in enumerate(zip(*row, strict=True))
        ]
    ).T
    grid = torch.zeros(4, len(filled) * width, dtype=torch.long).index_copy(1, tokens[0], tokens[1:])
    ids, segments, positions, owners = grid.view(4, -1, width)
    output = encoder(
        input_ids=ids,
        token_type_ids=segments if encoder.config.type_vocab_size > 1 else None,
        position_ids=positions,
        attention_mask=torch.where(owners[:, None, :, None] == owners[:, None, None, :], 0.0, -torch.inf),
    ).last_hidden_state
    return list(output.flatten(0, 1).index_select(0, tokens[0]).split([len(row.ids) for row in rows]))


def pooled(states: Sequence[torch.Tensor], pooling: str) -> torch.Tensor:
    """One vector for each row, (rows, width): its first token's, or the mean."""
    tokens = torch.cat(list(states)).float()
    lengths = torch.tensor([len(state) for state in states], device=tokens.device)
    if pooling == "cls":
        return tokens[lengths.cumsum(0) - lengths]
    rows = torch.repeat_interleave(lengths, output_size=len(tokens))
    return tokens.new_zeros(len(states), tokens.shape[1]).index_add(0, rows, tokens) / lengths[:, None]


def _groups(lengths: Sequence[int], call_tokens: int) -> Iterator[list[int]]:
    """From the longest row down. A group ends once its padding would cost more than another call."""
    group: list[int] = []
    padding = 0
    for i in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        if group and (padding := padding + lengths[group[0]] - lengths[i]) > call_tokens:
            yield group
            group, padding = [], 0
        group.append(i)
    yield group


def _padded(rows: Sequence[list[int]], value: int) -> torch.Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value)


def own_pooling(folder: Path) -> Literal["cls", "mean"]:
    """An encoder of this project, or of sentence-transformers, states its pooling. A plain BERT uses [CLS]."""
    if (folder / DESCRIPTION_FILE).exists():
        return EncoderDescription.read(folder).pooling
    if (settings := folder / "1_Pooling").is_dir() and Pooling.load(str(settings)).pooling_mode != "cls":
        return "mean"
    return "cls"
