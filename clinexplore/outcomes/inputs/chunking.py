"""Cut the text that is read into one member's chunks. Training and serving both use this."""

from array import array
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from clinexplore.notes.measurements import Measurement
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span, clip
from clinexplore.outcomes.inputs.rewriting import Rewriter
from clinexplore.outcomes.inputs.windows import Windows

_WHITE_SPACE = [character for character in map(chr, range(0x3001)) if character.isspace()]


@dataclass(frozen=True, eq=False)
class Chunk:
    ids: Sequence[int]  # with [CLS] and [SEP], or the tokenizer's equivalents
    content: slice  # where the note's own tokens lie in `ids`
    offsets: NDArray[np.int64]  # (tokens, 2): each token's span of the note
    spans: tuple[Span, ...]
    new_tokens: int  # those that the chunk before does not hold

    @property
    def tokens(self) -> int:
        return len(self.offsets)

    @property
    def key(self) -> Hashable:
        """Equal for two chunks that a member cannot tell apart."""
        return blake2b(array("q", self.ids), digest_size=16).digest()

    def owners(self, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each token, the first of some ordered, disjoint spans that it touches, or -1."""
        first = np.searchsorted(ends, self.offsets[:, 0], side="right")
        return np.where(first < np.searchsorted(starts, self.offsets[:, 1]), first, -1)

    def without(self, gone: NDArray[np.bool_]) -> "Chunk":
        """The same stretch of the note, less the tokens that are marked."""
        start, kept = self.content.start, np.array(self.ids[self.content])[~gone].tolist()
        return Chunk(
            ids=[*self.ids[:start], *kept, *self.ids[self.content.stop :]],
            content=slice(start, start + len(kept)),
            offsets=self.offsets[~gone],
            spans=self.spans,
            new_tokens=int((~gone[self.tokens - self.new_tokens :]).sum()),
        )


class Chunker:
    def __init__(self, tokenizer: Any, rewriter: Rewriter | None = None) -> None:
        """The tokenizer is one of transformers', or `WordPieces`."""
        self.tokenizer = tokenizer
        self.rewriter = rewriter or Rewriter()
        self.pad_id: int = tokenizer.pad_token_id or 0
        probe = tokenizer("a", return_special_tokens_mask=True, split_special_tokens=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self._prefix: list[int] = ids[: special.index(0)]
        self._suffix: list[int] = ids[len(ids) - special[::-1].index(0) :]
        # A vocabulary that lacks a kind of white space, as BigBird's lacks line breaks, was made from text with spaces.
        self._spaces = {ord(space): " " for space in _WHITE_SPACE if self._unknowns(f" {space} ") > self._unknowns(" ")}

    @property
    def special_tokens(self) -> int:
        return len(self._prefix) + len(self._suffix)

    def note_chunks(self, note: Note, windows: Windows) -> list[Chunk]:
        return self.chunks(note.text, note.read, windows, note.measurements.found if self.rewriter.grades else ())

    def chunks(
        self, text: str, read: Sequence[Span], windows: Windows, measurements: Sequence[Measurement] = ()
    ) -> list[Chunk]:
        """Overlapping chunks that between them hold every token, and every character, of the `read` spans."""
        ids, offsets = self._tokenize(*self.rewriter.rewrite(text, read, measurements))
        chunks, seen = [], 0
        for window in windows.cut(len(ids)):
            start = int(offsets[window.start, 0]) if window.start else read[0].start
            end = read[-1].end
            if window.stop < len(ids):
                end = int(max(offsets[window.stop - 1, 1], offsets[window.stop, 0]))
            chunks.append(
                Chunk(
                    ids=self._prefix + ids[window.start : window.stop] + self._suffix,
                    content=slice(len(self._prefix), len(self._prefix) + len(window)),
                    offsets=offsets[window.start : window.stop],
                    spans=clip(read, start, end),
                    new_tokens=window.stop - seen,
                )
            )
            seen = window.stop
        return chunks

    def pad(self, chunks: Sequence[Chunk]) -> tuple[torch.Tensor, torch.Tensor]:
        """Token ids and attention mask, each (chunks, longest chunk)."""
        longest = max(len(chunk.ids) for chunk in chunks)
        ids = np.full((len(chunks), longest), self.pad_id, dtype=np.int64)
        for row, chunk in zip(ids, chunks, strict=True):
            row[: len(chunk.ids)] = chunk.ids
        lengths = torch.tensor([len(chunk.ids) for chunk in chunks])
        return torch.from_numpy(ids), (torch.arange(longest) < lengths[:, None]).long()

    def _unknowns(self, gap: str) -> int:
        return self.tokenizer(f"a{gap}a")["input_ids"].count(self.tokenizer.unk_token_id)

    def _tokenize(self, text: str, origins: NDArray[np.int64]) -> tuple[list[int], NDArray[np.int64]]:
        encoded = self.tokenizer(
            text.translate(self._spaces),
            add_special_tokens=False,
            split_special_tokens=True,  # "[SEP]" typed in a note is text
            return_offsets_mapping=True,
            verbose=False,
        )
        if not encoded["input_ids"]:
            return [], np.empty((0, 2), dtype=np.int64)
        first, stop = np.array(encoded["offset_mapping"]).T
        first = first.clip(max=len(origins) - 1)
        return encoded["input_ids"], np.stack([origins[first, 0], origins[np.maximum(stop - 1, first), 1]], axis=1)


def batches_by_length(chunks: Sequence[Chunk], budget: int, fill: float = 0.75) -> Iterator[list[int]]:
    """Indices of chunks, longest first, with at most `budget` tokens per batch, padding included.

    Each chunk is at least `fill` as long as the first of its batch.
    """
    batch: list[int] = []
    for index in sorted(range(len(chunks)), key=lambda i: -len(chunks[i].ids)):
        if batch:
            width = len(chunks[batch[0]].ids)
            if (len(batch) + 1) * width > budget or len(chunks[index].ids) < fill * width:
                yield batch
                batch = []
        batch.append(index)
    if batch:
        yield batch
