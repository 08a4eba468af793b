"""What an encoder's name stands for, worked out before any model loads."""

from pathlib import Path
from typing import NamedTuple

from clinexplore.assets import asset
from clinexplore.loading.sources import locate

CRPT = "crpt"
SHIPPED = (CRPT, "crpt-1")  # the second was trained on neighbouring sentences alone
CRPT_BASE = "sentence-transformers/all-MiniLM-L6-v2"
PLAIN_BERT = "google-bert/bert-base-uncased"
DEFAULT_ENCODER = CRPT
_BASE_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"  # the one that crpt is pinned to, so it downloads once


class EncoderSource(NamedTuple):
    name: str
    model: str
    revision: str | None


def find_encoder(name_or_path: str | Path) -> EncoderSource:
    if isinstance(name_or_path, str) and name_or_path in SHIPPED:
        return EncoderSource(name_or_path, str(asset("encoders", name_or_path)), None)
    if name_or_path in (CRPT_BASE, "all-MiniLM-L6-v2"):
        return EncoderSource(CRPT_BASE, CRPT_BASE, _BASE_REVISION)
    model = locate(str(name_or_path), Path.cwd(), shipped=SHIPPED)
    return EncoderSource(Path(model).name if Path(model).is_dir() else model, model, None)
