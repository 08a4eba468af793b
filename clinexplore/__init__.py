"""Explained mortality and length-of-stay predictions from admission notes. For research and teaching.

The names below are the public interface, as docs/reference.md describes it. Every submodule is internal.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from clinexplore.errors import InputError

if TYPE_CHECKING:
    from clinexplore.explain.explainer import ExplainableEnsemble
    from clinexplore.similarity.encoder import Encoder

__version__ = "0.1.0"
__all__ = ["InputError", "__version__", "load_encoder", "load_ensemble"]


def load_ensemble(name_or_path: str | Path = "open") -> "ExplainableEnsemble":
    """Load `open`, `clinical`, a hub name, an ensemble file, a run or a checkpoint.

    >>> ensemble = load_ensemble("open")
    >>> result = ensemble.predict("HPI: 79M with fever and confusion. He is hypotensive despite fluids.")
    >>> list(result.to_dict()["tasks"])
    ['mortality', 'length_of_stay']
    """
    from clinexplore.outcomes.ensemble_file import find_ensemble

    file = find_ensemble(name_or_path)  # a bad file is refused before torch is imported
    from clinexplore.explain.explainer import ExplainableEnsemble

    return ExplainableEnsemble(file)


def load_encoder(name_or_path: str | Path | None = None) -> "Encoder":
    """Load `crpt`, which is the default, a hub name, a pretraining run or another model's folder.

    >>> encoder = load_encoder("crpt")
    >>> len(encoder.compare("He has a fever. He is confused. His lungs are clear.").to_dict()["matrix"])
    3
    """
    from clinexplore.similarity.names import DEFAULT_ENCODER, find_encoder

    source = find_encoder(DEFAULT_ENCODER if name_or_path is None else name_or_path)
    from clinexplore.similarity.encoder import Encoder

    return Encoder(source)
