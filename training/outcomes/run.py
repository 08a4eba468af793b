"""A run: train the recipe's members that are still missing, then make them a calibrated ensemble."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import tomli_w
from accelerate import Accelerator, DataLoaderConfiguration

from clinexplore.errors import InputError
from clinexplore.outcomes.description import DESCRIPTION_FILE
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.ensemble_file import ENSEMBLE_FILE, Calibration, EnsembleFile, MemberEntry
from clinexplore.outcomes.tasks import LABELS
from training.data.cases import Case, read_cases
from training.data.hindsight import hindsight_cases
from training.outcomes.evaluate import RESULTS_FILE, score_cases
from training.outcomes.metrics import auroc, base_rates, fit_calibration
from training.outcomes.recipe import RECIPE_FILE, Recipe, read_recipe
from training.outcomes.train import train_member


def train(recipe_path: Path, data: Path, run: Path, only: str | None = None) -> bool:
    """Whether this process finished the ensemble. `only` trains one member, so that several can run side by side."""
    recipe = read_recipe(recipe_path)
    if only and only not in (member.name for member in recipe.members):
        raise InputError(f"The recipe has no member {only!r}.")
    if (run / RECIPE_FILE).exists() and read_recipe(run / RECIPE_FILE) != recipe:
        raise InputError(f"{run} was started with another recipe. Choose a new output folder.")
    cases = {source.name: read_cases(data, source.name) for source in recipe.sources}
    validation = [case for case in cases[recipe.sources[0].name] if case.split == "val"]
    _check(recipe, cases, validation)

    accelerator = Accelerator(dataloader_config=DataLoaderConfiguration(split_batches=True))
    run.mkdir(parents=True, exist_ok=True)
    if accelerator.is_main_process and not (run / RECIPE_FILE).exists():
        (run / RECIPE_FILE).write_bytes(recipe_path.read_bytes())

    def missing() -> list[str]:
        return [member.name for member in recipe.members if not (run / member.name / DESCRIPTION_FILE).exists()]

    if members := [m for m in recipe.members if m.name in missing() and only in (None, m.name)]:
        training = {
            source.name: hindsight_cases(data, source.name, cases[source.name])
            if source.hindsight
            else [case for case in cases[source.name] if case.split == "train"]
            for source in recipe.sources
        }
        for member in members:
            train_member(accelerator, recipe, member, training, validation, run)
    finished = accelerator.is_main_process and not missing()
    if finished:
        _assemble(recipe, validation, run)
    return finished


def _check(recipe: Recipe, cases: Mapping[str, Sequence[Case]], validation: Sequence[Case]) -> None:
    for source, rows in cases.items():
        if len({(case.patient, case.split) for case in rows}) > len({case.patient for case in rows}):
            raise InputError(f"A patient of {source} is in two splits.")
    for task in recipe.tasks:
        if len({case.label(task) for case in validation if task in case.targets}) < len(LABELS[task]):
            raise InputError(f"The validation split of {recipe.sources[0].name} lacks a class of {task}.")


def _assemble(recipe: Recipe, validation: Sequence[Case], run: Path) -> None:
    file = EnsembleFile(
        **recipe.model_dump(
            include={"name", "description", "limits", "download_mb", "average", "chunk_weights", "tasks"}
        ),
        results=RESULTS_FILE,
        members=[MemberEntry(model=member.name) for member in recipe.members],
    )
    located = [MemberEntry(model=str((run / member.name).resolve())) for member in recipe.members]
    ensemble = Ensemble(file.model_copy(update={"members": located}))
    for task, scored in score_cases(ensemble, validation).items():
        print(f"ensemble: validation AUROC for {task} {auroc(scored.labels, scored.ensemble):.4f}")
        scale, offsets = fit_calibration(scored.labels, np.log(scored.ensemble))
        file.tasks[task] = file.tasks[task].model_copy(
            update={
                "calibration": Calibration(
                    population=f"{len(scored.labels):,} held-out {recipe.calibrated_on}",
                    base_rates=base_rates(scored.labels, len(LABELS[task])),
                    scale=scale,
                    offsets=offsets,
                    fitted_with=ensemble.setup(task),
                )
            }
        )
    (run / ENSEMBLE_FILE).write_text(tomli_w.dumps(file.model_dump(exclude_none=True)), encoding="utf-8")
