"""One split of a corpus on disk: flat arrays that are appended to once, then memory-mapped."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from training.data.concepts import ConceptMention

_RANGE = [("start", "<i8"), ("end", "<i8")]
_ARRAYS: dict[str, np.dtype[Any]] = {
    "text": np.dtype("u1"),
    "mentions": np.dtype([("concept", "<i4"), ("start", "<i4"), ("end", "<i4")]),
    "sentences": np.dtype(
        [("text", _RANGE), ("mentions", _RANGE), ("note", "<i8"), ("section", "<i4"), ("position", "<i4")]
    ),
    "notes": np.dtype([*_RANGE, ("patient", "<u8"), ("type", "<i4")]),
    "anchors": np.dtype(
        "<i8"
    ),  # the sentences that their next one follows in the same section; a source's are in a row
    "notes_by_type": np.dtype("<i8"),
}


class Sentence(NamedTuple):
    text: str
    mentions: tuple[ConceptMention, ...] = ()

    @property
    def words(self) -> str:
        """The same for two sentences that differ only in case, spacing or punctuation."""
        return "".join(filter(str.isalnum, self.text.casefold()))


class Placed(NamedTuple):
    sentence: Sentence
    section: int
    position: int  # in its note, counting the short sentences that the corpus leaves out


class SplitWriter(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        folder.mkdir()
        self.folder = folder
        self.files = {name: self.enter_context((folder / name).open("wb", buffering=1 << 16)) for name in _ARRAYS}
        self.counts = dict.fromkeys(_ARRAYS, 0)

    def add(self, note: Sequence[Placed], patient: int, note_type: int, has_anchors: bool) -> None:
        rows = [
            (
                self._append("text", memoryview(sentence.text.encode())),
                self._append("mentions", [tuple(mention) for mention in sentence.mentions]),
                self.counts["notes"],
                section,
                position,
            )
            for sentence, section, position in note
        ]
        start, end = self._append("sentences", rows)
        self._append("notes", [(start, end, patient, note_type)])
        if has_anchors:
            self._append("anchors", [start + i for i in range(len(note) - 1) if _follows(note[i], note[i + 1])])

    def finish(self) -> None:
        self.files["notes"].flush()
        self._append("notes_by_type", _mapped(self.folder, "notes")["type"].argsort(kind="stable"))

    def _append(self, name: str, rows: Any) -> tuple[int, int]:
        self.files[name].write(np.asarray(rows, _ARRAYS[name]).tobytes())
        self.counts[name] += len(rows)
        return self.counts[name] - len(rows), self.counts[name]


class Split:
    def __init__(self, folder: Path, anchor_ranges: Sequence[tuple[int, int]]) -> None:
        self.text, self.mentions, self.sentences, self.notes, anchors, self.notes_by_type = (
            _mapped(folder, name) for name in _ARRAYS
        )
        self.anchors = [anchors[start:end] for start, end in anchor_ranges]  # for each source

    def sentence(self, index: int) -> Sentence:
        row = self.sentences[index]
        mentions = self.mentions[slice(*row["mentions"].item())].tolist()
        return Sentence(
            self.text[slice(*row["text"].item())].tobytes().decode(), tuple(ConceptMention(*m) for m in mentions)
        )

    def note_of(self, index: int) -> np.void:
        return self.notes[self.sentences[index]["note"]]


def _follows(first: Placed, second: Placed) -> bool:
    adjacent = (second.section, second.position) == (first.section, first.position + 1)
    return adjacent and first.sentence.words != second.sentence.words


def _mapped(folder: Path, name: str) -> NDArray[Any]:
    path, dtype = folder / name, _ARRAYS[name]
    return np.asarray(np.memmap(path, dtype, "r")) if path.stat().st_size else np.empty(0, dtype)
