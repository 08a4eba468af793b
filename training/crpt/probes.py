"""Score an encoder as it is, with no fine-tuning: on held-out sentences, and on BIOSSES."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from clinexplore.stats.metrics import RESAMPLES, resamples
from training.crpt.corpus.arrays import Split
from training.crpt.corpus.triplets import negative
from training.crpt.recipe import NegativeKind
from training.data.meanings import Meaning

Vector = NDArray[np.float64]
Embed = Callable[[list[str]], NDArray[np.floating]]

RECALL = "R@10"
TWIN_FIRST = "twin first"
OVER_LOOKALIKE = "twin over look-alike"
BEATS: dict[NegativeKind, str] = {
    "section": "beats another section",
    "patient": "beats another patient",
    "type": "beats another note type",
}
_NEAREST = 10


@dataclass(frozen=True, repr=False)
class Pool:
    """Anchors, and the sentences after them, among which each anchor must find its own."""

    anchors: list[str]
    following: list[str]
    negatives: dict[NegativeKind, dict[int, str]]  # by the anchor's place; not every anchor has every kind
    patients: list[int]


@dataclass(frozen=True)
class Outcomes:
    hits: list[float]
    patients: list[int]

    def resampled(self) -> Vector:
        """The mean, then its value on each bootstrap resample of patients. Every encoder gets the same resamples."""
        weights = resamples(np.array(self.patients, np.uint64))
        return weights @ self.hits / weights.sum(1)


def draw_pools(
    split: Split, source: int, size: int, count: int, kinds: Sequence[NegativeKind] = get_args(NegativeKind)
) -> list[Pool]:
    """Up to `count` whole pools, always the same. No anchor or next sentence is in a pool twice."""
    random, anchors = Random(0), split.anchors[source]
    pools, seen = [Pool([], [], {kind: {} for kind in kinds}, [])], set[tuple[int, str]]()
    for place in random.sample(range(len(anchors)), min(len(anchors), 10 * size * count)):
        index, pool = int(anchors[place]), pools[-1]
        pair = split.sentence(index), split.sentence(index + 1)
        if seen & (roles := set(enumerate(sentence.words for sentence in pair))):
            continue
        seen |= roles
        for kind in kinds:
            if found := negative(split, source, index, kind, pair, Random(f"{kind} {index}")):
                pool.negatives[kind][len(pool.anchors)] = found.text
        pool.anchors.append(pair[0].text)
        pool.following.append(pair[1].text)
        pool.patients.append(int(split.note_of(index)["patient"]))
        if len(pool.anchors) == size:
            if len(pools) == count:
                return pools
            pools.append(Pool([], [], {kind: {} for kind in kinds}, []))
            seen = set()
    return pools[:-1]


def score_pools(embed: Embed, pools: Sequence[Pool]) -> dict[str, Outcomes]:
    """Whether each next sentence is among its anchor's ten nearest, and nearer than each kind of negative."""
    outcomes: dict[str, Outcomes] = {}

    def add(measure: str, hits: NDArray[np.bool_], patients: list[int]) -> None:
        earlier = outcomes.get(measure, Outcomes([], []))
        outcomes[measure] = Outcomes(earlier.hits + hits.astype(float).tolist(), earlier.patients + patients)

    for pool in pools:
        anchors = _unit(embed, pool.anchors)
        cosines = anchors @ _unit(embed, pool.following).T
        cosines[np.array(pool.anchors)[:, None] == pool.following] = -1  # an anchor may be another pair's next sentence
        own = cosines.diagonal()
        add(RECALL, (cosines >= own[:, None]).sum(1) <= _NEAREST, pool.patients)  # a tie counts against the encoder
        for kind, negatives in pool.negatives.items():
            if places := list(negatives):
                rivals = (anchors[places] * _unit(embed, list(negatives.values()))).sum(1)
                add(BEATS[kind], own[places] > rivals, [pool.patients[place] for place in places])
    return outcomes


def score_meanings(embed: Embed, rows: Sequence[Meaning]) -> dict[str, Outcomes]:
    """Whether each sentence's twin is nearer than the twins of all other facts, and than its own look-alike."""
    sentences = _unit(embed, [row.sentence for row in rows])
    cosines = sentences @ _unit(embed, [row.same for row in rows]).T
    facts = np.unique([row.fact for row in rows], return_inverse=True)[1]
    rivals = {
        TWIN_FIRST: np.where(facts[:, None] == facts, -1, cosines).max(1),
        OVER_LOOKALIKE: (sentences * _unit(embed, [row.lookalike for row in rows])).sum(1),
    }
    return {
        measure: Outcomes((cosines.diagonal() > rival).astype(float).tolist(), facts.tolist())
        for measure, rival in rivals.items()
    }


def correlations(embed: Embed, firsts: list[str], seconds: list[str], scores: Sequence[float]) -> Vector:
    """Pearson's r between cosines and scores, then its value on each bootstrap resample of pairs."""
    both = np.array([(_unit(embed, firsts) * _unit(embed, seconds)).sum(1), scores])
    draws = np.random.default_rng(0).integers(len(scores), size=(RESAMPLES, len(scores)))
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.array([np.corrcoef(both[:, draw])[0, 1] for draw in (slice(None), *draws)])


def _unit(embed: Embed, texts: list[str]) -> Vector:
    vectors = embed(texts).astype(np.float64)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
