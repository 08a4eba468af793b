"""The fastest peer: the same encoders in ONNX Runtime, in fp32. It needs `pip install onnx onnxruntime`."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

import onnxruntime
import torch
from torch import Tensor, nn

from benchmarks.stock import stock_model
from clinexplore.outcomes.members.network import PLAIN, Network, Operations
from clinexplore.outcomes.members.transformer import TransformerMember


class _Encoder(nn.Module):
    def __init__(self, member: TransformerMember) -> None:
        super().__init__()
        self.encoder = deepcopy(stock_model(member).encoder.base_model).cpu()
        self.encoder.set_attn_implementation("eager")

    def forward(self, words: Tensor) -> Tensor:
        return self.encoder(inputs_embeds=words).last_hidden_state


@dataclass(frozen=True, eq=False)
class _OnnxNetwork(Network):
    session: Any = None

    def states(self, words: Tensor, lengths: Sequence[int], ops: Operations = PLAIN) -> Tensor:
        runs = (self.session.run(None, {"words": chunk[None].numpy()}) for chunk in words.cpu().split(list(lengths)))
        rows = slice(1 if self.reads_first_token else None)
        return torch.cat([torch.from_numpy(states[0, rows]) for (states,) in runs]).to(words.device)


def through_onnx_runtime(member: TransformerMember) -> TransformerMember:
    """Only the encoder's layers change hands. Reading the note, pooling and the heads stay as they are."""
    assert member.network
    config, exported = member.model.encoder.config, BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Encoder(member).eval(),
            (torch.zeros(1, 8, config.hidden_size),),
            exported,  # type: ignore[arg-type]
            input_names=["words"],
            dynamic_axes={"words": {1: "tokens"}},
            dynamo=False,
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it would slow whatever is timed next
    session = onnxruntime.InferenceSession(exported.getvalue(), options, ["CPUExecutionProvider"])
    return replace(member, network=_OnnxNetwork(**vars(member.network), session=session))
