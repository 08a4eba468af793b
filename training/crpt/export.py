"""Save a trained encoder: whole, for plain sentence-transformers, and where there is one as a small adapter."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from safetensors.torch import save_file

from clinexplore.loading.adapters import save_adapter
from clinexplore.loading.pretrained import loading
from clinexplore.outcomes.weights import file_digests
from clinexplore.similarity.description import EncoderDescription
from clinexplore.similarity.encoder import PROJECTION_FILE, assemble
from training.crpt.card import write_card
from training.crpt.learner import Learner

ADAPTER_FOLDER = "adapter"


def export(learner: Learner, description: EncoderDescription, run: Path) -> None:
    """The learner is spent afterwards."""
    encoder = learner.cpu().encoder
    projection = learner.sentence_head[0].state_dict() if learner.contrastive else {}
    if hasattr(encoder, "peft_config"):
        (run / ADAPTER_FOLDER).mkdir(exist_ok=True)
        save_adapter(encoder, description.base, run / ADAPTER_FOLDER)
        save_file(projection, run / ADAPTER_FOLDER / PROJECTION_FILE)
        learner.rewriter.write(run / ADAPTER_FOLDER)
        encoder = encoder.merge_and_unload()
    with loading(description.base):
        model: Any = assemble(learner.folder, description, projection)
        model[0].auto_model.load_state_dict(encoder.state_dict())
        model.save(str(run), create_model_card=False)
    learner.rewriter.write(run)
    _describe(description, run, file_digests)


def write_description(description: EncoderDescription, run: Path) -> None:
    """Of a finished run. Each folder keeps the digests that it was saved with."""
    _describe(description, run, lambda folder: EncoderDescription.read(folder).sha256)


def _describe(description: EncoderDescription, run: Path, digests: Callable[[Path], dict[str, str]]) -> None:
    """The run's own comes last: it marks the run as finished."""
    for folder in (run / ADAPTER_FOLDER, run):
        if folder.is_dir():
            write_card(description, folder)
            description.model_copy(update={"sha256": digests(folder)}).write(folder)
