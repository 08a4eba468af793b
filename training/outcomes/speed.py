"""Time real training steps, for the dry run and the benchmark."""

import time
from collections.abc import Sequence

from training.loop import take_step
from training.outcomes.examples import Example
from training.outcomes.learner import Learner
from training.outcomes.recipe import Optimisation
from training.outcomes.train import Hardware, make_plan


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
