"""The dry run: hours from a few timed steps on this hardware, and disk from the models' sizes. It writes nothing."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from statistics import mean

from training.grid.plan import GridPlan, Run
from training.loop import take_step
from training.markdown import markdown_table, plain
from training.outcomes.examples import Example
from training.outcomes.experiment import Experiment
from training.outcomes.learner import Learner
from training.outcomes.recipe import Optimisation, Stage
from training.outcomes.run import missing_stages
from training.outcomes.train import Hardware, make_plan

_SAMPLE = 100  # notes that give the mean length
_CPU_BATCH = 8  # notes a timed step; the paper's batch would take a CPU many minutes
_SCORING = 1 / 3  # a forward pass, as a share of a training step's work
_BYTES = 4


@dataclass(frozen=True)
class _Cost:
    """Of one stage."""

    fewest_hours: float
    most_hours: float
    kept: int  # bytes
    working: int  # more bytes while it trains


def estimate(hardware: Hardware, plan: GridPlan, runs: Sequence[Run]) -> str:
    known: dict[tuple[str, Stage], _Cost] = {}
    speeds: dict[tuple[object, ...], float] = {}
    rows, costs = [["Run", "Hours", "Disk"]], []
    for run in runs:
        stages = missing_stages(run.experiment.recipe, run.folder)
        for stage in stages:
            if (run.row, stage) not in known:
                known[run.row, stage] = _cost(hardware, run.experiment, stage, speeds)
        own = [known[run.row, stage] for stage in stages]
        state = "finished" if plan.is_scored(run.folder) else "trained"
        rows.append([plain(run.name), *(_cells(own) if own else [state, ""])])
        costs += own
    accelerator = hardware.accelerator
    precision = "fp32" if accelerator.mixed_precision == "no" else accelerator.mixed_precision
    return (
        f"{markdown_table([*rows, ['All', *_cells(costs)]])}\n\n"
        f"Timed on {accelerator.device.type} in {precision}; processes: {accelerator.num_processes}. A range runs "
        "from the earliest stop to the last epoch. A member that was begun is counted whole. While a run trains, "
        f"its states take up to {_size(max((cost.working for cost in costs), default=0))} more. Nothing was written."
    )


def _cost(hardware: Hardware, experiment: Experiment, stage: Stage, speeds: dict[tuple[object, ...], float]) -> _Cost:
    """`speeds` keeps the tokens per second of each kind of stage, so that each is timed once."""
    recipe, settings = experiment.recipe, experiment.recipe.optimisation
    learner = Learner(recipe, stage, hardware.tokens_per_pass)
    cases, random = [case for own in experiment.training(stage).values() for case in own], Random(0)
    sample = [learner.example(case) for case in random.sample(cases, min(_SAMPLE, len(cases)))]
    kind = (
        settings,
        *((member.base, member.window, member.fine_tune, member.adapted_layers) for member in stage.members),
    )
    if kind not in speeds:
        size = recipe.batch_size(stage)
        if hardware.accelerator.device.type == "cpu":
            size = min(size, _CPU_BATCH * hardware.accelerator.num_processes)
        batches = [random.choices(sample, k=size) for _ in range(4)]
        seconds = step_seconds(hardware, learner, settings, batches)
        speeds[kind] = sum(item.tokens for batch in batches[1:] for item in batch) / sum(seconds[1:])
    hours_per_note = mean(item.tokens for item in sample) / speeds[kind] / 3600

    notes = sum(experiment.notes_used(stage).values())
    val, test = (len(experiment.first.split(split, *stage.tasks)) for split in ("val", "test"))
    validations = 1 if settings.patience else notes / recipe.batch_size(stage) / settings.validate_every
    epoch = notes + _SCORING * val * validations
    once = settings.steadying_notes + _SCORING * (val + test)
    fewest = min(settings.patience + 1, settings.epochs) if settings.patience else settings.epochs
    weights = _BYTES * sum(parameter.numel() for parameter in learner.parameters())
    trained = _BYTES * sum(parameter.numel() for parameter in learner.parameters() if parameter.requires_grad)
    states = 3 if settings.patience else 2  # the best, the last, and the one being written
    return _Cost(
        fewest_hours=hours_per_note * (fewest * epoch + once),
        most_hours=hours_per_note * (settings.epochs * epoch + once),
        kept=trained,
        working=states * (weights + 2 * trained),  # AdamW keeps two moments
    )


def _cells(costs: Sequence[_Cost]) -> list[str]:
    ends = sum(cost.fewest_hours for cost in costs), sum(cost.most_hours for cost in costs)
    hours = dict.fromkeys(f"{end:,.0f}" if end >= 10 else f"{end:.2g}" for end in ends)
    return [" to ".join(hours), _size(sum(cost.kept for cost in costs))]


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"


def step_seconds(
    hardware: Hardware, learner: Learner, settings: Optimisation, batches: Sequence[Sequence[Example]]
) -> list[float]:
    """One for each batch; the first includes warming up. A step ends by reading its loss, so a GPU is waited for."""
    accelerator, plan = hardware.accelerator, make_plan(settings, len(batches), learner)
    prepared, optimizer = accelerator.prepare(learner, learner.to(accelerator.device).optimizer(settings))
    prepared.train()
    seconds = []
    for batch in batches:
        start = time.perf_counter()
        take_step(accelerator, prepared, optimizer, plan, batch)
        seconds.append(time.perf_counter() - start)
    accelerator.free_memory()
    return seconds
