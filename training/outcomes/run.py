"""A run: train the recipe's members that are still missing, then make them a calibrated ensemble."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import tomli_w
from accelerate import Accelerator

from clinexplore.cohort.evaluation_set import EvaluationSet, number_patients
from clinexplore.cohort.recalibration import LEAST_PATIENTS
from clinexplore.documents.reading import read_document
from clinexplore.errors import InputError
from clinexplore.files import write_whole
from clinexplore.notes.lexicon import PLACEHOLDER
from clinexplore.outcomes.description import DESCRIPTION_FILE
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.ensemble_file import ENSEMBLE_FILE, Calibration, EnsembleFile, MemberEntry
from clinexplore.outcomes.inputs.windows import MAX_CHUNKS
from clinexplore.outcomes.seen import note_hash, write_seen
from clinexplore.outcomes.tasks import TaskDefinition
from clinexplore.stats.calibration import calibrated, fit_calibration
from clinexplore.stats.guards import doubts
from clinexplore.stats.metrics import auroc, base_rates
from training.outcomes.evaluation.cards import write_cards
from training.outcomes.evaluation.evaluate import RESULTS_FILE
from training.outcomes.evaluation.predictions import Scored, for_task, score_cases, write_predictions
from training.outcomes.experiment import Experiment
from training.outcomes.recipe import MemberRecipe, Recipe, Stage
from training.outcomes.train import Hardware, train_additive, train_stage
from training.outcomes.trainee import Trainee
from training.runs import start_run


def missing_stages(recipe: Recipe, run: Path, only: str | None = None) -> list[Stage]:
    """`only` names one member, so that several can be trained side by side."""
    if only:
        if only not in (member.name for member in recipe.members):
            raise InputError(f"The recipe has no member {only!r}.")
        if recipe.joint and len(recipe.members) > 1:
            raise InputError("This recipe trains its members jointly, so --member cannot pick one.")
        recipe = recipe.model_copy(update={"members": [member for member in recipe.members if member.name == only]})
    return [s for s in recipe.stages if not all((run / m.name / DESCRIPTION_FILE).exists() for m in s.members)]


def check_members(experiment: Experiment, members: Iterable[MemberRecipe]) -> None:
    """Load each base, and give it the notes that it might refuse, so that nothing fails after hours of training."""
    recipe = experiment.recipe
    cases = [case for source in experiment.sources.values() for case in source.cases]
    blank = [c for c in cases if recipe.shorthand and not re.search(r"[^\W_]", re.sub(PLACEHOLDER, "", c.text))]
    for member in members:
        trainee = Trainee(recipe, member, list(recipe.tasks), tokens_per_pass=1)
        for case in (*blank, *(c for c in cases if len(c.text) > MAX_CHUNKS * (member.window - member.overlap))):
            trainee.chunks(case, case.text)


def train(hardware: Hardware, experiment: Experiment, run: Path, stages: Iterable[Stage]) -> None:
    """Every process must bring the same `stages`, and have checked them."""
    accelerator = hardware.accelerator
    start_run(accelerator, run, experiment.recipe)
    if accelerator.is_main_process:
        experiment.record_data(run)
    for stage in stages:
        train_stage(hardware, experiment, stage, run)
    if not missing_stages(experiment.recipe, run):
        additive = experiment.recipe.additive
        if additive and accelerator.is_main_process and not (run / additive.name / DESCRIPTION_FILE).exists():
            train_additive(experiment, additive, run)
        accelerator.wait_for_everyone()
        _assemble(accelerator, experiment, run)


def _seen(experiment: Experiment) -> Iterator[str]:
    for source in experiment.sources.values():
        used = ("train", "val") if source is experiment.first else ("train",)
        for text in (case.text for case in source.cases if case.split in used):
            with suppress(InputError):  # `evaluate` takes the text from a cell's markup before it looks a note up
                text = read_document(text).text
            yield note_hash(text)


def _cautions(task: TaskDefinition, scored: Scored, fit: Calibration) -> list[str]:
    """What the validation split says against the run."""
    found = doubts(scored.labels, calibrated(scored.raw, fit.scale, fit.offsets), scored.patients)
    judged = EvaluationSet(task, np.arange(len(scored.labels)), scored.labels, number_patients(scored.patients))
    shortfall = judged.shortfall(LEAST_PATIENTS)
    return [*found, f"Too few to trust its calibration: {shortfall}."] if shortfall else found


def _assemble(accelerator: Accelerator, experiment: Experiment, run: Path) -> None:
    recipe = experiment.recipe
    members = [MemberEntry(model=member.name) for stage in recipe.stages for member in stage.members]
    if recipe.additive:
        members.append(MemberEntry(model=recipe.additive.name, weight=recipe.additive.weight))
    file = EnsembleFile(
        **recipe.model_dump(
            include={"name", "description", "limits", "download_mb", "average", "chunk_weights", "tasks"}
        ),
        results=RESULTS_FILE,
        members=members,
    )
    located = [m.model_copy(update={"model": str((run / m.model).resolve()), "name": m.model}) for m in members]
    ensemble = Ensemble(file.model_copy(update={"members": located}))
    rows = score_cases(accelerator, ensemble, experiment.first.split("val", *recipe.tasks))
    if accelerator.is_main_process:
        calibrations = {}
        for task in recipe.tasks:
            scored = Scored.of(for_task(rows, task), ensemble.definitions[task].labels)
            print(f"{recipe.name}: validation AUROC for {task} {auroc(scored.labels, scored.raw):.4f}", file=sys.stderr)
            scale, offsets = fit_calibration(scored.labels, np.log(scored.raw))
            calibrations[task] = Calibration(
                population=f"{len(scored.labels):,} held-out {recipe.calibrated_on}",
                base_rates=base_rates(scored.labels, scored.raw.shape[1]),
                scale=scale,
                offsets=offsets,
                fitted_with=ensemble.setup(task),
                digests=ensemble.digests(task),
                sections="benchmark" if experiment.first.origin.sections else None,
            )
            caveats = [file.tasks[task].caveat, *_cautions(ensemble.definitions[task], scored, calibrations[task])]
            changes = {"calibration": calibrations[task], "caveat": " ".join(filter(None, caveats)) or None}
            file.tasks[task] = file.tasks[task].model_copy(update=changes)
        write_seen(run, _seen(experiment))
        write_whole(run / ENSEMBLE_FILE, tomli_w.dumps(file.model_dump(exclude_none=True)))
        write_cards(run)
        write_predictions(run, "val", (row.calibrated(calibrations[row.task]) for row in rows))
    accelerator.wait_for_everyone()
