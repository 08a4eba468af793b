"""What a model's files say of how it turns tokens into one vector."""

from pathlib import Path
from typing import Literal

from sentence_transformers.sentence_transformer.modules import Pooling

from clinexplore.similarity.description import DESCRIPTION_FILE, EncoderDescription


def own_pooling(folder: Path) -> Literal["cls", "mean"]:
    """An encoder of this project, or of sentence-transformers, states its pooling. A plain BERT uses [CLS]."""
    if (folder / DESCRIPTION_FILE).exists():
        return EncoderDescription.read(folder).pooling
    if (settings := folder / "1_Pooling").is_dir() and Pooling.load(str(settings)).pooling_mode != "cls":
        return "mean"
    return "cls"
