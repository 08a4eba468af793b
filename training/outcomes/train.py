"""Train the members of one stage, and save each as a checkpoint."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, inf
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from torch import nn

from clinexplore.errors import InputError
from clinexplore.loading.hub import commit_of
from clinexplore.loading.sources import locate
from clinexplore.outcomes.description import AdditiveDescription, DataSource, Description
from clinexplore.outcomes.members.additive import save_additive
from clinexplore.outcomes.members.checkpoint import save_checkpoint
from clinexplore.outcomes.members.model import OutcomeModel
from clinexplore.stats.calibration import fit_calibration
from training.data.cases import Case
from training.loop import Plan, Stopping, drop_states, fit, has_state
from training.outcomes.additive import fit_additive
from training.outcomes.augmentation.splice import splice
from training.outcomes.augmentation.steadying import steadying_examples
from training.outcomes.augmentation.words import augment
from training.outcomes.examples import Example, draw, in_batches
from training.outcomes.experiment import Experiment
from training.outcomes.learner import WATCHED, Learner, Validated, aurocs, validate
from training.outcomes.recipe import AdditiveRecipe, MemberRecipe, Optimisation, Stage
from training.runs import WORK

Batches = list[list[Example]]


@dataclass(frozen=True)
class Hardware:
    """What may change between a kill and the resume, since it changes nothing that is learnt from."""

    accelerator: Accelerator
    tokens_per_pass: int  # it bounds memory


def train_stage(hardware: Hardware, experiment: Experiment, stage: Stage, run: Path) -> None:
    accelerator, recipe, settings = hardware.accelerator, experiment.recipe, experiment.recipe.optimisation
    work, size, cases = run / WORK / stage.name, recipe.batch_size(stage), experiment.training(stage)
    set_seed(recipe.seed)
    learner = Learner(recipe, stage, hardware.tokens_per_pass).to(accelerator.device)
    set_seed(recipe.seed, device_specific=True)  # each process has its own dropout
    held_out = [learner.example(case) for case in experiment.first.split("val", *stage.tasks)]
    epoch = _epochs(experiment, stage, cases, learner)

    def figures() -> dict[str, float]:
        with accelerator.autocast():
            return aurocs(validate(accelerator, learner, held_out))

    def run_epochs(settings: Optimisation, batches: Callable[[int], Batches], steps: int, work: Path) -> None:
        plan, optimizer = make_plan(settings, steps, learner), learner.optimizer(settings)
        learner.train()
        try:
            fit(accelerator, learner, optimizer, plan, lambda at: batches(at // steps)[at % steps], work, figures)
        except torch.OutOfMemoryError:
            raise InputError(
                f"The GPU ran out of memory. Run it again with --tokens-per-pass below {hardware.tokens_per_pass}."
            ) from None
        learner.eval()

    if not (settings.plain_heads or has_state(work)):
        learner.start_from([item for batch in epoch(0) for item in batch])
    run_epochs(settings, epoch, ceil(_notes_per_epoch(experiment, stage) / size), work)

    if settings.steadying_notes and any(member.adapted_layers or member.fine_tune for member in stage.members):
        random = Random(f"{recipe.seed} {stage.name} steadying")
        pool = [case for source in recipe.sources for case in cases[source.name][: source.sample]]
        twins = in_batches(steadying_examples(learner, pool, settings.steadying_notes, random), size, random)
        # Only the encoder moves: the heads and offsets were fitted to real outcomes.
        gentle = settings.model_copy(update={"epochs": 1, "patience": None, "head_rate": 0.0, "offset_rate": 0.0})
        run_epochs(gentle, lambda _: twins, len(twins), work / "steadying")

    # Only members that were trained apart, on outcomes alone, need bringing to one scale before they are averaged.
    apart = len(recipe.members) > len(stage.members) and not recipe.distils
    scored = validate(accelerator, learner, held_out) if apart and not settings.plain_heads else {}
    if accelerator.is_main_process:
        for trainee in learner.trainees:
            model, member = trainee.finish(), trainee.member
            _calibrate_heads(model, scored)
            save_checkpoint(run / member.name, model, trainee.chunker, _description(experiment, stage, member))
        drop_states(work)
    accelerator.wait_for_everyone()


def train_additive(experiment: Experiment, settings: AdditiveRecipe, run: Path) -> None:
    recipe, random = experiment.recipe, Random(f"{experiment.recipe.seed} {settings.name}")
    stage = Stage((), tuple(recipe.tasks))
    cases = experiment.training(stage)
    drawn = [case for _ in range(settings.epochs) for source in recipe.sources for case in draw(cases, source, random)]
    edited = [splice(case, random) for case in drawn] if recipe.optimisation.splice else drawn
    reader, heads = fit_additive(settings, recipe.rewriter, edited, stage.tasks)
    save_additive(run / settings.name, reader, heads, AdditiveDescription(**_provenance(experiment, stage)))


def make_plan(settings: Optimisation, steps_per_epoch: int, learner: Learner) -> Plan:
    steps = steps_per_epoch * settings.epochs
    return Plan(
        steps=steps,
        warmup_steps=round(settings.warmup * steps) if settings.warmup_steps is None else settings.warmup_steps,
        save_every=settings.save_every,
        validate_every=steps_per_epoch if settings.patience else settings.validate_every,
        clip=settings.clip or inf,
        passes=learner.passes,
        stopping=Stopping(WATCHED, settings.patience, settings.least_gain) if settings.patience else None,
    )


def _notes_per_epoch(experiment: Experiment, stage: Stage) -> int:
    return ceil(experiment.recipe.optimisation.share * sum(experiment.notes_used(stage).values()))


def _epochs(
    experiment: Experiment, stage: Stage, cases: Mapping[str, Sequence[Case]], learner: Learner
) -> Callable[[int], Batches]:
    """A note is tokenized once, unless augmenting rewrites it."""
    recipe, settings = experiment.recipe, experiment.recipe.optimisation
    kept: dict[int, Example] = {}

    def example(case: Case, random: Random) -> Example:
        if settings.splice:
            return learner.example(splice(case, random))
        if settings.augment_words:
            return learner.example(case, augment(case.text, settings.augment_words, random))
        if id(case) not in kept:
            kept[id(case)] = learner.example(case)
        return kept[id(case)]

    @lru_cache(maxsize=1)
    def epoch(number: int) -> Batches:
        # The members of a recipe gain by seeing other notes, but the rows of a grid must see the same.
        random = Random(f"{recipe.seed} {stage.name if len(recipe.members) > len(stage.members) else ''} {number}")
        drawn: Iterator[Case] = (case for source in recipe.sources for case in draw(cases, source, random))
        if settings.share < 1:
            drawn = iter(random.sample(list(drawn), _notes_per_epoch(experiment, stage)))
        examples = [example(case, random) for case in drawn]
        return in_batches(examples, recipe.batch_size(stage), random, settings.like_lengths)

    return epoch


@torch.no_grad()
def _calibrate_heads(model: OutcomeModel, scored: Validated) -> None:
    """Undo the sampling's and the teacher's inflated death rate, so that members' scores share the ensemble's scale."""
    for task, (labels, logits) in scored.items():
        scale, offsets = fit_calibration(labels, logits)
        head = model.head(task)
        assert isinstance(head, nn.Linear)
        head.weight *= scale
        head.bias.copy_(scale * head.bias + head.bias.new_tensor(offsets))


def _description(experiment: Experiment, stage: Stage, member: MemberRecipe) -> Description:
    reading = {"layers", "lowercase", "window", "overlap", "first_window_only", "pooling", "differences"}
    base = locate(member.base, Path.cwd())
    return Description(
        **member.model_dump(include=reading),
        **_provenance(experiment, stage),
        base=base,
        revision=commit_of(base, member.revision),
        fine_tuned=member.fine_tune and not member.differences,
        adapter=member.adapted_layers > 0,
    )


def _provenance(experiment: Experiment, stage: Stage) -> dict[str, Any]:
    recipe, used = experiment.recipe, experiment.notes_used(stage)
    return recipe.model_dump(include={"shorthand", "grades", "trained_on", "licence"}) | {
        "tasks": {task: list(recipe.definition(task).labels) for task in stage.tasks},
        "data": [
            DataSource(**source.model_dump(), notes_used=used[source.name] // source.repeats)
            for source in recipe.sources
            if used[source.name]
        ],
    }
