"""Load transformers files safely and quietly: no remote code, weights only, no randomly filled gaps.

transformers is slow to import, so only the functions that need it do so.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path
from pickle import UnpicklingError
from typing import TYPE_CHECKING, Any

import torch
from safetensors import SafetensorError

from clinexplore.errors import InputError, ModelError, first_line, shortage

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedTokenizerBase

_DAMAGED = re.compile(r"PytorchStreamReader|\[Errno 22\]|Unrecognized processing class")  # weights, twice; a tokenizer


@contextmanager
def loading(name: str) -> Iterator[None]:
    with naming_faults(name), _quietly():
        yield


@contextmanager
def naming_faults(name: str) -> Iterator[None]:
    """Turn whatever a damaged file raises into one line."""
    try:
        yield
    except InputError as error:
        raise ModelError(f"{name}: {error}") from None
    except Exception as error:
        raise ModelError(f"{name} could not be loaded: {_cause(error)}") from None


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep the library's load reports off the terminal."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _cause(error: Exception) -> str:
    if lacking := shortage(error):
        return lacking
    if isinstance(error, UnpicklingError) or "trust_remote_code" in str(error):  # the library would suggest running it
        return "its files hold code, or something else besides weights and settings, and model files are never run."
    if isinstance(error, SafetensorError | EOFError | JSONDecodeError) or _DAMAGED.search(str(error)):
        return (
            "one of its files is missing, cut short or damaged. Copy it again or, for a hub model, "
            "remove it with `hf cache rm model/OWNER/NAME` so that it downloads anew."
        )
    return first_line(error)


@_quietly()
def load_config(folder: Path) -> "PreTrainedConfig":
    from transformers import AutoConfig, BertConfig, PreTrainedConfig

    if not (folder / "config.json").is_file():
        raise ModelError("it has no config.json, so it is not a transformers model.")
    settings, _ = PreTrainedConfig.get_config_dict(folder)
    # Early BERT checkpoints name no model type.
    config = (
        AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if "model_type" in settings
        else BertConfig(**settings)
    )
    if config._attn_implementation not in (None, "eager", "sdpa"):  # it can name a kernel to fetch and run
        config._attn_implementation = None
    return config


@_quietly()
def load_weights(
    folder: Path, config: "PreTrainedConfig", classifier: bool = False, optional: tuple[str, ...] = ()
) -> Any:
    """The model in fp32. Refused if any weight, but for those under the `optional` prefixes, would be random."""
    from transformers import AutoModel, AutoModelForSequenceClassification

    auto_class: Any = AutoModelForSequenceClassification if classifier else AutoModel
    model, report = auto_class.from_pretrained(
        folder, config=config, dtype=torch.float32, output_loading_info=True, trust_remote_code=False, weights_only=True
    )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(optional)):
        raise ModelError(
            f"its files hold no trained {missing[0]}, which would be freshly initialised at random. "
            "Use a checkpoint that was fine-tuned for the outcome."
        )
    return model


@_quietly()
def load_tokenizer(folder: Path, config: "PreTrainedConfig", lowercase: bool | None) -> "PreTrainedTokenizerBase":
    from transformers import AutoTokenizer

    casing = {} if lowercase is None else {"do_lower_case": lowercase}
    tokenizer = AutoTokenizer.from_pretrained(folder, config=config, trust_remote_code=False, **casing)
    if not config.vocab_size / 2 < len(tokenizer) <= config.vocab_size or len(tokenizer) <= len(
        tokenizer.all_special_ids
    ):
        raise ModelError(
            f"its tokenizer has {len(tokenizer):,} tokens and its model {config.vocab_size:,}. "
            "The vocabulary file is missing or belongs to another model."
        )
    return tokenizer
