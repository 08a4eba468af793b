"""What an encoder's name stands for, worked out before any model loads."""

import warnings
from pathlib import Path
from typing import NamedTuple

from clinexplore.sources import locate

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CRPT = "crpt"
CRPT_BASE = "sentence-transformers/all-MiniLM-L6-v2"
PLAIN_BERT = "google-bert/bert-base-uncased"
_DEFAULT_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"


class EncoderSource(NamedTuple):
    name: str
    model: str
    revision: str | None


def find_encoder(name_or_path: str | Path) -> EncoderSource:
    if name_or_path == "crpt":
        warnings.warn(
            f"No CRPT encoder is shipped yet; {DEFAULT_ENCODER} runs instead, under its own name.", stacklevel=3
        )
    if name_or_path in ("crpt", DEFAULT_ENCODER, "all-MiniLM-L6-v2"):
        return EncoderSource(DEFAULT_ENCODER, DEFAULT_ENCODER, _DEFAULT_REVISION)
    model = locate(str(name_or_path), Path.cwd(), shipped=("crpt",))
    return EncoderSource(Path(model).name if Path(model).is_dir() else model, model, None)
