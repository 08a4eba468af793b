"""Explained mortality and length-of-stay predictions from admission notes. For research and teaching.

The names below are the public interface, as docs/reference.md describes it. Every submodule is internal.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from clinexplore.errors import InputError
from clinexplore.version import __version__

if TYPE_CHECKING:
    import pandas as pd

    from clinexplore.explain.explainer import ExplainableEnsemble
    from clinexplore.similarity.encoder import Encoder
    from clinexplore.tables.labels import StayUnit

__all__ = ["InputError", "__version__", "evaluate", "load_encoder", "load_ensemble", "score", "train"]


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


def score(
    notes: "pd.DataFrame | Iterable[str] | str | Path",
    ensemble: "str | Path | ExplainableEnsemble" = "open",
    *,
    sections: str = "admission",
    columns: Mapping[str, str] | None = None,
) -> "pd.DataFrame":
    """Predict many notes: a row for each, under the index that it had, with each member's result too.

    `notes` is a frame, a list or series of texts, or a table's path. `columns`, such as {"text": "story"}, names
    those that have unusual titles.

    >>> scores = score(["HPI: 79M with fever and confusion.", "HPI: 24F with a sore knee."], load_ensemble("open"))
    >>> list(scores.columns[:3]), list(scores["status"])
    (['id', 'status', 'p_died'], ['ok', 'ok'])
    """
    from clinexplore.frames import score_notes

    return score_notes(notes, ensemble, sections, columns or {})


def evaluate(
    notes: "pd.DataFrame | str | Path",
    ensemble: "str | Path | ExplainableEnsemble | list[str | Path | ExplainableEnsemble]" = "open",
    *,
    sections: str = "admission",
    columns: Mapping[str, str] | None = None,
    stay_unit: "StayUnit | None" = None,
    comparators: Sequence[str] = (),
    bedside_scores: bool = False,
) -> "pd.DataFrame":
    """Judge one ensemble or several against a table's outcomes: a row for each figure, with its 95% interval.

    What was left out, and any doubt about the figures, comes as a warning.

    >>> import pandas as pd
    >>> notes = pd.DataFrame({"text": [f"HPI: {age}M with fever." for age in range(40, 80)], "died": [0, 1] * 20})
    >>> list(evaluate(notes, load_ensemble("open"))["metric"][:3])
    ['auroc', 'auprc', 'brier']
    """
    from clinexplore.frames import evaluate_notes

    return evaluate_notes(notes, ensemble, sections, columns or {}, stay_unit, comparators, bedside_scores)


def train(
    notes: "pd.DataFrame | str | Path",
    outcome: str | Sequence[str],
    output: str | Path,
    *,
    start_from: str | Path = "open",
    sections: str = "admission",
    columns: Mapping[str, str] | None = None,
) -> "pd.DataFrame":
    """Train a model for one column or several, into the folder `output`, which `load_ensemble` then opens.

    Returns the out-of-fold figures of the model and its baselines, as `evaluate` does. Any doubt comes as a warning.
    """
    from clinexplore.frames import train_on_notes

    return train_on_notes(notes, outcome, Path(output), start_from, sections, columns or {})
