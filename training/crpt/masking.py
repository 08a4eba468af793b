"""Tokenize sentences and hide some tokens, words or concepts, by BERT's 80/10/10 rule."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from training.crpt.corpus.arrays import Sentence
from training.crpt.recipe import Masking
from training.encoders import Tokens

UNSCORED = -100


class Masked(NamedTuple):
    tokens: Tokens
    labels: list[int]  # the true token where one is to be predicted


class Masker:
    def __init__(self, tokenizer: Any, max_tokens: int, unit: Masking, rate: float) -> None:
        self.tokenizer, self.max_tokens, self.unit, self.rate = tokenizer, max_tokens, unit, rate
        self.mask_id = tokenizer.mask_token_id
        self.ordinary = sorted(set(range(len(tokenizer))) - set(tokenizer.all_special_ids))

    def mask(self, rows: Sequence[Sequence[Sentence]], seeds: Sequence[int]) -> list[Masked]:
        """A row is one sentence, or a pair to be read together."""
        texts = zip(*([sentence.text for sentence in row] for row in rows), strict=True)
        encodings = self._encode(*texts)
        return [self._mask(*items) for items in zip(encodings, rows, map(Random, seeds), strict=True)]

    def unmasked(self, texts: Sequence[str]) -> list[Tokens]:
        return [Tokens(encoding.ids, encoding.type_ids) for encoding in self._encode(texts)]

    def _encode(self, *sides: Sequence[str]) -> list[Any]:
        settings = {"truncation": True, "max_length": self.max_tokens, "split_special_tokens": True}
        return self.tokenizer(*map(list, sides), **settings).encodings

    def _mask(self, encoding: Any, row: Sequence[Sentence], random: Random) -> Masked:
        ids, labels = encoding.ids, [UNSCORED] * len(encoding)
        for unit in self._units(encoding, row):
            if random.random() < self.rate:
                fate = random.random()  # one for the whole unit, so that no word is partly masked
                for at in unit:
                    labels[at] = ids[at]
                    if fate < 0.9:
                        ids[at] = self.mask_id if fate < 0.8 else random.choice(self.ordinary)
        return Masked(Tokens(ids, encoding.type_ids), labels)

    def _units(self, encoding: Any, row: Sequence[Sentence]) -> Iterator[list[int]]:
        unit: list[int] = []
        last_word, concept_end = None, 0
        places = zip(encoding.sequence_ids, encoding.word_ids, encoding.offsets, strict=True)
        for at, (side, word, (start, end)) in enumerate(places):
            if side is None:  # [CLS] or [SEP]
                concept_end = 0
                continue
            if unit and (self.unit == "token" or ((side, word) != last_word and start >= concept_end)):
                yield unit
                unit = []
            unit.append(at)
            last_word = side, word
            if self.unit == "concept":
                concept_end = max([concept_end, *(m.end for m in row[side].mentions if start <= m.start < end)])
        if unit:
            yield unit
