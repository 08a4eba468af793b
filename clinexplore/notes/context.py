"""The stretches of a note that are not about the patient as they are now."""

import re
from collections.abc import Iterator
from functools import cache

from clinexplore.notes.note import Note
from clinexplore.notes.rules import table, whole_words
from clinexplore.notes.spans import Span


def inapplicable(note: Note) -> Iterator[Span]:
    """What is denied, a relative's, long past or hypothetical. The patterns are in `warnings.toml`."""
    for section in note.read_sections:
        if section.kind == "family_history":
            yield section.span
    for sentence in note.sentences:
        text = re.sub(r"\s", " ", sentence.of(note.text))
        for match in _pattern().finditer(text):
            yield Span(sentence.start + match.start(), sentence.start + match.end())


@cache
def _pattern() -> re.Pattern[str]:
    return whole_words(table()["context"]["inapplicable"])
