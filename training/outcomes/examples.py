"""Put cases into the batches of one epoch, and a batch into passes. The same seed gives the same order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from random import Random

from scipy.special import expit

from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.tasks import MORTALITY
from training.data.cases import Case
from training.outcomes.recipe import SourceRecipe

_BATCHES_PER_POOL = 32
_DEATH_BOOST = 4  # how much likelier a death is to be drawn than a survival, less one


@dataclass(frozen=True)
class Example:
    case: Case
    chunks: tuple[list[Chunk], ...]  # for each member

    @property
    def tokens(self) -> int:
        return sum(len(chunk.ids) for chunks in self.chunks for chunk in chunks)


def in_batches(examples: list[Example], size: int, random: Random, like_lengths: bool = True) -> list[list[Example]]:
    """In training order. The last batch may be short."""
    random.shuffle(examples)
    whole = len(examples) - len(examples) % size
    batches = []
    for start in range(0, whole, size * _BATCHES_PER_POOL):
        pool = examples[start : min(start + size * _BATCHES_PER_POOL, whole)]
        if like_lengths:
            pool.sort(key=lambda item: item.tokens)
        batches += [pool[at : at + size] for at in range(0, len(pool), size)]
    random.shuffle(batches)
    return batches + ([examples[whole:]] if examples[whole:] else [])


def in_passes(examples: Sequence[Example], budget: int) -> list[list[Example]]:
    """Notes of like length together, at most `budget` tokens per pass. A note that has more goes alone."""
    passes: list[list[Example]] = []
    room = 0
    for item in sorted(examples, key=lambda item: -item.tokens):
        if item.tokens > room:
            passes.append([])
            room = budget
        passes[-1].append(item)
        room -= item.tokens
    return passes


def draw(cases: Mapping[str, Sequence[Case]], source: SourceRecipe, random: Random) -> list[Case]:
    """Without replacement, favouring deaths: they are rare, and the source's offset absorbs the changed rate.

    Where there are estimates, the gravely ill are favoured instead, which changes no note's target.
    """

    def turn(case: Case) -> float:
        estimate = case.estimates.get(MORTALITY)
        death = case.targets.get(MORTALITY, (1, 0))[1] if estimate is None else sqrt(expit(estimate))
        return random.expovariate(1 + _DEATH_BOOST * death)

    return sorted(cases[source.name], key=turn)[: source.sample] * source.repeats
