"""Turn cases into the batches of one epoch. The same seed gives the same batches, so a run can resume."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from clinexplore.notes.spans import Span
from clinexplore.outcomes.chunking import Chunk, Chunker
from clinexplore.outcomes.tasks import MORTALITY
from clinexplore.outcomes.windows import Windows
from training.data.cases import Case
from training.outcomes.augment import augment
from training.outcomes.recipe import Recipe

_BATCHES_A_POOL = 32
_DEATH_BOOST = 4  # how much likelier a death is to be drawn than a survival, less one


@dataclass(frozen=True)
class Example:
    case: Case
    chunks: list[Chunk]


def example(case: Case, text: str, chunker: Chunker, windows: Windows) -> Example:
    return Example(case, chunker.chunks(text, [Span(0, len(text))], windows))


def epoch_examples(
    cases: Mapping[str, Sequence[Case]], recipe: Recipe, chunker: Chunker, windows: Windows, random: Random
) -> list[Example]:
    words = recipe.optimisation.augment_words
    examples = [
        example(case, augment(case.text, words, random) if words else case.text, chunker, windows)
        for source in recipe.sources
        for case in _draw(cases[source.name], source.sample, random)
    ]
    return in_batches(examples, recipe.optimisation.batch_size, random)


def in_batches(examples: list[Example], size: int, random: Random) -> list[Example]:
    """In training order: each run of `size` examples is a batch of like lengths."""
    random.shuffle(examples)
    whole = len(examples) - len(examples) % size
    batches = []
    for start in range(0, whole, size * _BATCHES_A_POOL):
        pool = examples[start : min(start + size * _BATCHES_A_POOL, whole)]
        pool.sort(key=lambda item: sum(chunk.tokens for chunk in item.chunks))
        batches += [pool[at : at + size] for at in range(0, len(pool), size)]
    random.shuffle(batches)
    return [item for batch in batches for item in batch] + examples[whole:]


def _draw(cases: Sequence[Case], count: int | None, random: Random) -> list[Case]:
    """Without replacement, favouring deaths: they are rare, and the source's offset absorbs the changed rate."""

    def turn(case: Case) -> float:
        return random.expovariate(1 + _DEATH_BOOST * case.targets.get(MORTALITY, (1, 0))[1])

    return sorted(cases, key=turn)[:count]
