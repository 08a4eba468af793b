"""The supervised part of training, which the paper lacks: sentences and terms that mean the same."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from random import Random

from clinexplore.errors import InputError, quoted
from training.crpt.corpus.arrays import Split
from training.crpt.corpus.triplets import Triplet
from training.crpt.recipe import Supervision
from training.data.meanings import TRIPLETS, Meaning, read_meanings

_MOST_ALIKE = 0.7  # in spelling; a plural or a hyphen makes no synonym


class Meanings:
    """A step's share follows from the seed and the step alone."""

    def __init__(self, settings: Supervision, data: Path, split: Split, seed: int) -> None:
        self.settings, self.seed = settings, seed
        self.triplets = written_triplets(settings, data, "train")
        self.synonyms = synonyms(split) if settings.synonyms else []
        if not self.triplets:
            raise InputError(f"{quoted(triplets_file(settings, data))} has no triplet in its training split.")
        if settings.synonyms and not self.synonyms:
            raise InputError("The notes use no two terms for one concept. Set meaning.synonyms to 0.")
        self._shuffled = lru_cache(maxsize=4)(self._shuffle)

    def added_to(self, triplets: Sequence[Triplet], step: int) -> list[Triplet]:
        """Dealt among the step's triplets, so that they are shared among processes and passes as those are."""
        drawn = self._next("triplets", step, self.settings.batch_size)
        drawn += self._next("synonyms", step, self.settings.synonyms)
        return [triplet._replace(meanings=tuple(drawn[i :: len(triplets)])) for i, triplet in enumerate(triplets)]

    def _next(self, kind: str, step: int, size: int) -> list[Meaning]:
        places = (divmod(number, len(getattr(self, kind))) for number in range(step * size, (step + 1) * size))
        return [self._shuffled(kind, epoch)[place] for epoch, place in places]

    def _shuffle(self, kind: str, epoch: int) -> list[Meaning]:
        rows = getattr(self, kind)
        return Random(f"{self.seed} {kind} {epoch}").sample(rows, len(rows))


def triplets_file(settings: Supervision, data: Path) -> Path:
    return data / settings.triplets if settings.triplets else TRIPLETS


def written_triplets(settings: Supervision, data: Path, split: str) -> list[Meaning]:
    return [meaning for meaning in read_meanings(triplets_file(settings, data)) if meaning.split == split]


def synonyms(split: Split) -> list[Meaning]:
    """Pairs of the terms that the notes use for one concept. Most of a dictionary's synonyms are never used."""
    terms: defaultdict[int, set[str]] = defaultdict(set)
    for sentence in map(split.sentence, range(len(split.sentences))):
        for mention in sentence.mentions:
            terms[mention.concept].add(sentence.text[mention.start : mention.end].lower())
    return [
        Meaning(f"concept {concept}", one, other)
        for concept, own in sorted(terms.items())
        for one, other in combinations(sorted(own), 2)
        if SequenceMatcher(None, one, other).ratio() < _MOST_ALIKE
    ]
