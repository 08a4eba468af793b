"""Sentences as vectors, and a memory of them, so that an edit costs only the sentences that changed."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

BATCH, BATCH_CHARACTERS = 32, 6000  # the second counts padding, and keeps a batch of long sentences short
REMEMBERED = 4000  # sentences: twice the largest comparison


@dataclass(frozen=True, repr=False, eq=False)
class Embedding:
    vectors: NDArray[np.float32]  # of unit length, (sentences, width)
    truncated: tuple[int, ...]  # sentences longer than the encoder reads

    def cosines(self, other: "Embedding") -> NDArray[np.float32]:
        return (self.vectors @ other.vectors.T).clip(-1, 1)


class EmbeddingMemory:
    """What one encoder made of one visitor's latest sentences."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[NDArray[np.float32], bool]] = {}  # the least recently used come first

    def embed(self, texts: Sequence[str], encode: Callable[[list[str]], Embedding]) -> Generator[int, None, Embedding]:
        """Yields how many sentences are left before each batch. A caller that stops early keeps what is done."""
        found = {text: known for text in texts if (known := self._known.get(text))}
        missing = sorted(dict.fromkeys(text for text in texts if text not in found), key=len)  # so as to pad little
        while missing:
            yield len(missing)
            fitting = sum(size * len(text) <= BATCH_CHARACTERS for size, text in enumerate(missing[:BATCH], 1))
            batch, missing = missing[: fitting or 1], missing[fitting or 1 :]
            made = encode(batch)
            fresh = {text: (made.vectors[i], i in made.truncated) for i, text in enumerate(batch)}
            found |= fresh
            self._remember(fresh)
        self._remember(found)
        vectors = np.stack([found[text][0] for text in texts])
        return Embedding(vectors, tuple(i for i, text in enumerate(texts) if found[text][1]))

    def _remember(self, latest: dict[str, tuple[NDArray[np.float32], bool]]) -> None:
        """The dictionary is replaced, never changed, since two of a visitor's requests can overlap."""
        older = [item for item in self._known.items() if item[0] not in latest]
        self._known = dict([*older, *latest.items()][-REMEMBERED:])
