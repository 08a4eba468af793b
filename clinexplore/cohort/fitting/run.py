"""Train into a folder: the ensemble file, which holds the heads and the card, a report, and the seen notes."""

import os
import sys
from pathlib import Path

from tqdm import tqdm

from clinexplore.assets import asset
from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.fitting.result import Trained
from clinexplore.cohort.recalibration import ensemble_text
from clinexplore.errors import InputError, quoted
from clinexplore.files import write_whole
from clinexplore.outcomes.ensemble_file import ENSEMBLE_FILE, EnsembleFile, find_ensemble
from clinexplore.outcomes.seen import write_seen
from clinexplore.outcomes.tasks import Task

REPORT_FILE = "report.html"


def find_source(name_or_path: str | Path) -> EnsembleFile:
    """Whatever names an ensemble, or an encoder."""
    shipped = {folder.name: folder for folder in asset("encoders").iterdir()}
    return find_ensemble(shipped.get(name_or_path, name_or_path) if isinstance(name_or_path, str) else name_or_path)


def check_output(folder: Path) -> None:
    """Before the work, which can take hours. Nothing is ever overwritten."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK)):
        raise InputError(f"Cannot write to {quoted(folder)}: it must be a folder that you can write to.")
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{quoted(folder)} is not empty. Choose a new or empty output folder.")


def train_model(cohort: Cohort, tasks: list[Task], source: EnsembleFile, sections: str, folder: Path) -> Trained:
    """The model is named after its folder. Progress goes to standard error."""
    from clinexplore.cohort.fitting.encoding import Encoders
    from clinexplore.cohort.fitting.training import TrainingJob

    job = TrainingJob(cohort, tasks, sections, Encoders.of(source), folder.resolve().name)
    every = 0.2 if sys.stderr.isatty() else 30  # seconds; a log keeps every update
    for title, unit, steps in (("Reading", " notes", job.encode(None, None)), ("Fitting", " fits", job.fit())):
        with tqdm(desc=title, unit=unit, leave=False, smoothing=0.05, mininterval=every, delay=every) as bar:
            for progress in steps:
                bar.total = progress.rows
                bar.update(progress.done - bar.n)
    return job.result()


def write_run(folder: Path, trained: Trained, report: str) -> None:
    """The ensemble file is written last: a folder without one is not a run."""
    if (folder / ENSEMBLE_FILE).exists():
        raise InputError(f"Another run has finished in {quoted(folder)} meanwhile. Choose a new output folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_seen(folder, trained.seen)
        write_whole(folder / REPORT_FILE, report)
        write_whole(folder / ENSEMBLE_FILE, ensemble_text(trained.ensemble.file, with_paths=True))
    except OSError as error:
        raise InputError(f"Cannot write to {quoted(folder)}: {error.strerror}.") from None
