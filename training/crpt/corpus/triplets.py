"""Draw the paper's triplets. A step's triplets follow from the seed and the step alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

from training.crpt.corpus.arrays import Sentence, Split
from training.crpt.recipe import NegativeKind
from training.data.meanings import Meaning

_NEARBY = (-2, -1, 2)  # besides the next sentence
_GOLDEN = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio
_TRIES = 30


class Triplet(NamedTuple):
    anchor: Sentence
    positive: Sentence
    negative: Sentence | None
    kind: NegativeKind | None
    seed: int  # for its masks
    rehearsed: tuple[str, ...] = ()  # sentences of other sources, to be kept where the base has them
    meanings: tuple[Meaning, ...] = ()  # its share of the step's supervised rows


class Triplets:
    def __init__(
        self,
        split: Split,
        shares: Sequence[float],
        mix: Mapping[NegativeKind, float],
        seed: str,
        rehearsal: Sequence[float] = (),
    ) -> None:
        """`shares` weighs the sources. What `mix` leaves short of 1 is the share of anchors with no negative."""
        self.split, self.seed, self.rehearsal = split, seed, rehearsal
        self.mix = {kind: share for kind, share in mix.items() if share}
        self.bounds = [bound / sum(shares) for bound in accumulate(shares, initial=0.0)]
        self.start = Random(seed).getrandbits(64)

    def batch(self, step: int, size: int) -> list[Triplet]:
        random = Random(f"{self.seed} {step}")
        return [self._triplet(*self._anchor(step * size + slot), random) for slot in range(size)]

    def _anchor(self, number: int) -> tuple[int, int]:
        """Golden-ratio strides visit a source's anchors evenly, as a shuffle would, with no list to keep."""
        place = ((self.start + number * _GOLDEN) % 2**64 >> 12) / 2**52
        source = bisect_right(self.bounds, place) - 1
        low, high = self.bounds[source : source + 2]
        anchors = self.split.anchors[source]
        return source, int(anchors[int((place - low) / (high - low) * len(anchors))])

    def _triplet(self, source: int, index: int, random: Random) -> Triplet:
        anchor = self.split.sentence(index)
        positive = self.split.sentence(random.choice(positives(self.split, index)))
        seed = random.getrandbits(32)
        rehearsed = tuple(
            self.split.sentence(anchors[random.randrange(len(anchors))]).text
            for anchors, chance in zip(self.split.anchors, self.rehearsal, strict=False)
            if chance and random.random() < chance
        )
        if random.random() < round(sum(self.mix.values()), 9):
            # A note of one section has no negative from another, and so takes another kind of the mix.
            for kind in sorted(self.mix, key=lambda kind: random.expovariate(self.mix[kind])):
                if found := negative(self.split, source, index, kind, (anchor, positive), random):
                    return Triplet(anchor, positive, found, kind, seed, rehearsed)
        return Triplet(anchor, positive, None, None, seed, rehearsed)


def positives(split: Split, index: int) -> list[int]:
    """The next sentence, and any within two of the anchor, in its section, that shares a concept with it."""
    anchor, row = split.sentence(index), split.sentences[index]
    concepts = {mention.concept for mention in anchor.mentions}
    found = [index + 1]
    for other in (index + offset for offset in _NEARBY if concepts and 0 <= index + offset < len(split.sentences)):
        near, sentence = split.sentences[other], split.sentence(other)
        if (
            (near["note"], near["section"]) == (row["note"], row["section"])
            and abs(near["position"] - row["position"]) <= 2
            and concepts & {mention.concept for mention in sentence.mentions}
            and sentence.words != anchor.words
        ):
            found.append(other)
    return found


def negative(
    split: Split, source: int, index: int, kind: NegativeKind, unlike: Sequence[Sentence], random: Random
) -> Sentence | None:
    """A sentence from another section, patient or type of note, with none of the texts in `unlike`."""
    taken = {sentence.words for sentence in unlike}
    for _ in range(_TRIES):
        if not (choices := _candidates(split, source, index, kind, random)):
            if kind == "patient":
                continue
            return None
        if (sentence := split.sentence(random.choice(choices))).words not in taken:
            return sentence
    return None


def _candidates(split: Split, source: int, index: int, kind: NegativeKind, random: Random) -> Sequence[int]:
    """The sentences of the anchor's other sections, or those of one note of the wanted kind."""
    note = split.note_of(index)
    if kind == "section":
        sections = split.sentences[note["start"] : note["end"]]["section"]
        return (note["start"] + (sections != split.sentences[index]["section"]).nonzero()[0]).tolist()
    if kind == "patient":
        other = split.note_of(split.anchors[source][random.randrange(len(split.anchors[source]))])
        return range(other["start"], other["end"]) if other["patient"] != note["patient"] else ()
    order = split.notes_by_type
    first, last = (
        side(order, note["type"], key=lambda i: split.notes[i]["type"]) for side in (bisect_left, bisect_right)
    )
    if last - first == len(order):
        return ()
    place = random.randrange(len(order) - (last - first))
    other = split.notes[order[place if place < first else place + last - first]]
    return range(other["start"], other["end"])
