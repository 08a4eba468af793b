"""Read a plain BERT without transformers, which takes longer to import than all the rest takes to predict.

Whatever is not plainly such a model is left to transformers, which also says what is wrong with it.
"""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors import safe_open
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from torch import nn

_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
_REQUIRED = {"model_type": "bert", "hidden_act": "gelu"}
_DEFAULTS = {"is_decoder": False, "add_cross_attention": False, "position_embedding_type": "absolute"}
_SIZES = set(
    "vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads max_position_embeddings "
    "type_vocab_size layer_norm_eps pad_token_id".split()
)
_TOKENIZERS = ("BertTokenizer", "BertTokenizerFast")
_SPECIAL = {f"{name}_token": f"[{name.upper()}]" for name in ("cls", "sep", "pad", "unk", "mask")}
_WORD_PIECE = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
# Besides those above: the keys that are honoured here, or that have no bearing on a prediction.
_OTHER_CONFIG = set(
    "_name_or_path architectures attention_probs_dropout_prob bos_token_id classifier_dropout dtype eos_token_id "
    "gradient_checkpointing hidden_dropout_prob id2label initializer_range label2id problem_type tie_word_embeddings "
    "torch_dtype transformers_version use_cache".split()
)
_OTHER_SETTINGS = set(
    "do_lower_case strip_accents tokenize_chinese_chars model_max_length tokenizer_class added_tokens_decoder backend "
    "clean_up_tokenization_spaces do_basic_tokenize is_local local_files_only name_or_path never_split max_length "
    "stride truncation_side truncation_strategy pad_to_multiple_of pad_token_type_id".split()
)
_FURTHER_FILES = ("added_tokens.json", "adapter_config.json")  # which transformers would apply


class Bert(nn.Module):
    """The weights of transformers' `BertModel`, under the same names. It has no forward pass: a `Network` runs it."""

    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        self.config, width, wide = config, config.hidden_size, config.intermediate_size

        def group(**parts: nn.Module) -> nn.ModuleDict:
            return nn.ModuleDict(parts)

        def table(rows: int) -> nn.Embedding:
            return nn.Embedding.from_pretrained(torch.empty(rows, width, device="meta"))

        def linear(inputs: int = width, outputs: int = width) -> nn.Linear:
            return nn.Linear(inputs, outputs, device="meta")

        def norm() -> nn.LayerNorm:
            return nn.LayerNorm(width, config.layer_norm_eps, device="meta")

        def layer() -> nn.Module:
            return group(
                attention=group(
                    self=group(query=linear(), key=linear(), value=linear()),
                    output=group(dense=linear(), LayerNorm=norm()),
                ),
                intermediate=group(dense=linear(outputs=wide), intermediate_act_fn=nn.GELU()),
                output=group(dense=linear(inputs=wide), LayerNorm=norm()),
            )

        self.embeddings = group(
            word_embeddings=table(config.vocab_size),
            position_embeddings=table(config.max_position_embeddings),
            token_type_embeddings=table(config.type_vocab_size),
            LayerNorm=norm(),
        )
        self.encoder = group(layer=nn.ModuleList(layer() for _ in range(config.num_hidden_layers)))
        self.pooler = group(dense=linear())

    @property
    def base_model(self) -> "Bert":
        return self

    def get_input_embeddings(self) -> nn.Module:
        return self.embeddings["word_embeddings"]


class WordPieces:
    """As much of transformers' `BertTokenizer` as a `Chunker` uses. Like that, it takes its rules from the settings."""

    padding_side = "right"

    def __init__(self, pieces: Tokenizer, settings: dict[str, Any], lowercase: bool | None) -> None:
        pieces.no_truncation()
        pieces.no_padding()
        pieces.encode_special_tokens = True
        pieces.normalizer = normalizers.BertNormalizer(
            handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
            strip_accents=settings.get("strip_accents"),
            lowercase=settings.get("do_lower_case", True) if lowercase is None else lowercase,
        )
        pieces.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        ids = pieces.get_vocab()
        pieces.post_processor = processors.BertProcessing(("[SEP]", ids["[SEP]"]), ("[CLS]", ids["[CLS]"]))
        self._pieces = pieces
        self.pad_token_id, self.unk_token_id = ids["[PAD]"], ids["[UNK]"]
        self.model_max_length = settings.get("model_max_length") or float("inf")

    def __call__(self, text: str, add_special_tokens: bool = True, **_: object) -> dict[str, list[Any]]:
        """A special token that is typed in the text is always read as text."""
        found = self._pieces.encode(text, add_special_tokens=add_special_tokens)
        return {
            "input_ids": found.ids,
            "offset_mapping": found.offsets,
            "special_tokens_mask": found.special_tokens_mask,
        }


def read_bert(folder: Path, lowercase: bool | None, layers: int | None = None) -> tuple[Bert, WordPieces] | None:
    """In fp32, with only its lowest `layers`."""
    if not all((folder / name).is_file() for name in _FILES) or any((folder / n).exists() for n in _FURTHER_FILES):
        return None
    config, settings = (json.loads((folder / name).read_bytes()) for name in ("config.json", "tokenizer_config.json"))
    if (folder / "special_tokens_map.json").is_file():
        settings |= json.loads((folder / "special_tokens_map.json").read_bytes())
    if not _is_plain(config, settings):
        return None
    try:
        pieces = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception:  # it raises nothing more particular
        return None
    if not _has_plain_pieces(pieces, config["vocab_size"]):
        return None
    bert = Bert(SimpleNamespace(**config | ({"num_hidden_layers": layers} if layers else {})))
    with safe_open(folder / "model.safetensors", "pt") as saved:
        if not bert.state_dict().keys() <= set(saved.keys()):
            return None
        # Copied, since the file may be replaced while the model is in use.
        weights = {name: saved.get_tensor(name).to(torch.float32, copy=True) for name in bert.state_dict()}
    bert.load_state_dict(weights, assign=True)
    return bert, WordPieces(pieces, settings, lowercase)


def _is_plain(config: dict[str, Any], settings: dict[str, Any]) -> bool:
    """A key that is not known here may matter, unless it is empty."""

    def text(token: Any) -> Any:
        return token.get("content") if isinstance(token, dict) else token

    return (
        (_REQUIRED | _DEFAULTS).items() <= (_DEFAULTS | config).items()
        and config.keys() >= _SIZES
        and not any(config[key] for key in config.keys() - {*_REQUIRED, *_DEFAULTS, *_SIZES, *_OTHER_CONFIG})
        and settings.get("tokenizer_class") in _TOKENIZERS
        and all(text(settings.get(key)) == token for key, token in _SPECIAL.items())
        and all(text(token) in _SPECIAL.values() for token in settings.get("added_tokens_decoder", {}).values())
        and settings.get("padding_side", "right") == "right"
        and not any(settings[key] for key in settings.keys() - {*_SPECIAL, *_OTHER_SETTINGS, "padding_side"})
    )


def _has_plain_pieces(pieces: Tokenizer, size: int) -> bool:
    return (
        isinstance(pieces.model, models.WordPiece)
        and all(getattr(pieces.model, key) == usual for key, usual in _WORD_PIECE.items())
        and size / 2 < pieces.get_vocab_size() <= size
        and None not in map(pieces.token_to_id, _SPECIAL.values())
        and all(own.special and own.content in _SPECIAL.values() for own in pieces.get_added_tokens_decoder().values())
    )
