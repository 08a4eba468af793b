"""The note's own words, whatever a tokenizer makes of them."""

import re
from typing import NamedTuple

from clinexplore.notes.formatting import PLACEHOLDER
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span

_LETTERS = r"(?:[^\W_]|[\u0300-\u036f])+"
# "88/50", "6.1", "s/p", "78-year-old" and "<90" are one word each. "Lactate-6.1" is too, which keeps a value's name.
_WORD = re.compile(
    rf"(?P<placeholder>{PLACEHOLDER})"
    rf"|(?P<word>(?:[<>≤≥](?=\d))?{_LETTERS}(?:(?:[/'’&-]|(?<=\d)[.,:](?=\d)|(?<=\b\w)\.(?=\w\b)){_LETTERS})*[%+⁺]?)"
    r"|(?P<mark>[^\s\ufeff])(?P=mark)*"
)


class Word(NamedTuple):
    span: Span
    is_formatting: bool  # a placeholder, a separator, punctuation or part of a heading


def split_words(note: Note) -> list[Word]:
    """Every character that is read, white space apart, lies in exactly one word."""
    return [
        Word(Span(*match.span()), match["word"] is None or match.start() < section.body)
        for section in note.read_sections
        for match in _WORD.finditer(note.text, section.start, section.end)
    ]
