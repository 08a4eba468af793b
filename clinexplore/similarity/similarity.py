"""Which sentences are compared, and the result of comparing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clinexplore.documents.reading import Document, read_pasted
from clinexplore.errors import InputError
from clinexplore.limits import limits
from clinexplore.notes.note import check_text, unescaped
from clinexplore.notes.sections import Section, split_sections
from clinexplore.notes.sentences import split_sentences
from clinexplore.notes.spans import Span
from clinexplore.similarity.embedding import Embedding


@dataclass(frozen=True, repr=False)
class Sentences:
    text: str
    spans: tuple[Span, ...]
    sections: tuple[Section, ...]  # none for a list
    is_extracted: bool = False  # the text was taken from a document, so the caller does not have it

    @property
    def texts(self) -> list[str]:
        return [span.quote(self.text) for span in self.spans]


def find_sentences(source: str | Sequence[str]) -> Sentences:
    """Split a note, or take each item of a list as one sentence."""
    if not isinstance(source, list | tuple):
        return document_sentences(read_pasted(source))
    check_count(len(source))
    for number, item in enumerate(source, 1):
        if not isinstance(item, str) or not item.strip():
            raise InputError(f"Item {number} of the list is empty or is not text.")
    ends = accumulate(len(item) + 1 for item in source)
    spans = tuple(Span(end - len(item) - 1, end - 1) for item, end in zip(source, ends, strict=True))
    return Sentences(check_text("\n".join(source)), spans, ())


def document_sentences(document: Document) -> Sentences:
    text = unescaped(check_text(document.text))
    sections = split_sections(text)
    if not (spans := split_sentences(text, sections)):
        raise InputError("The note has headings only, so there are no sentences to compare.")
    check_count(len(spans))
    return Sentences(text, spans, sections, is_extracted=bool(document.formats))


def check_count(sentences: int) -> None:
    if sentences > (most := limits().sentences):
        raise InputError(f"There are {sentences:,} sentences; the limit for comparing is {most:,}.")


@dataclass(frozen=True, repr=False, eq=False)
class Similarity:
    encoder: str
    sentences: Sentences
    embedding: Embedding

    @cached_property
    def matrix(self) -> NDArray[np.float32]:
        """Cosines, (sentences, sentences)."""
        return self.embedding.cosines(self.embedding)

    @property
    def truncated(self) -> tuple[int, ...]:
        """The sentences that are longer than the encoder reads."""
        return self.embedding.truncated

    def _repr_html_(self) -> str:
        from clinexplore.views.notebook import show_similarity

        return str(show_similarity(self))

    def closest_pairs(self, count: int = 5) -> list[tuple[int, int, float]]:
        rows, columns = np.triu_indices(len(self.matrix), 1)
        best = np.argsort(-self.matrix[rows, columns], kind="stable")[:count]
        return [(int(rows[i]), int(columns[i]), float(self.matrix[rows[i], columns[i]])) for i in best]

    def to_dict(self) -> dict[str, Any]:
        """What `clinexplore similarity --json` prints.

        >>> import clinexplore
        >>> clinexplore.load_encoder("crpt").compare("He has a fever. He is confused.").to_dict()["sentences"]
        [{'start': 0, 'end': 15}, {'start': 16, 'end': 31}]
        """
        return {
            "format": 1,
            "encoder": self.encoder,
            "sentences": [span._asdict() for span in self.sentences.spans],
            "truncated": list(self.truncated),
            "matrix": self.matrix.astype(float).round(6).tolist(),
        } | ({"text": self.sentences.text} if self.sentences.is_extracted else {})
