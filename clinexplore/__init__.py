"""Explained mortality and length-of-stay predictions from admission notes. For research and teaching.

The names below are the public interface, as docs/reference.md describes it. Every submodule is internal.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from clinexplore.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from clinexplore.explain.explainer import ExplainableEnsemble
    from clinexplore.similarity.encoder import Encoder

__version__ = "0.1.0"
__all__ = ["InputError", "__version__", "load_encoder", "load_ensemble", "train"]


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


def train(
    table: "pd.DataFrame | str | Path",
    outcome: str | Sequence[str],
    output: str | Path,
    start_from: str | Path = "open",
    sections: str = "admission",
    text_column: str | None = None,
    patient_column: str | None = None,
) -> "pd.DataFrame":
    """Train a model into the folder `output`, as `clinexplore train` does. `load_ensemble(output)` then opens it.

    Returns the out-of-fold figures, with a row for each outcome and each model, the baselines among them.
    """
    from clinexplore.cohort.fitting.run import check_output, find_source, train_model, write_run
    from clinexplore.cohort.fitting.targets import training_cohort
    from clinexplore.tables.frames import frame_table
    from clinexplore.tables.reading import load_table
    from clinexplore.views.cohort.training import training_report

    check_output(folder := Path(output))
    source, names = find_source(start_from), [outcome] if isinstance(outcome, str) else list(outcome)
    path = Path(table) if isinstance(table, str | Path) else None
    read = load_table(path, [text_column, patient_column, *names]) if path else frame_table(table)
    cohort, tasks = training_cohort(read, names, text_column, patient=patient_column, path=path)
    trained = train_model(cohort, tasks, source, sections, folder)
    write_run(folder, trained, training_report(trained))
    return trained.to_frame()
