"""Compile `patterns.toml` and `labels.toml`, and put a note in the form that their patterns expect."""

import re
from functools import cache

from clinexplore.notes.lexicon import PLACEHOLDER, table
from clinexplore.notes.note import Note

_PLAIN = str.maketrans(
    "‐‑‒–—−µμ×✕∗·’′º˚İ⁰¹²³⁴⁵⁶⁹₂₃⁺⁻＜＞：％",
    "------uuxx*.''°°i0123456923+-<>:%",
) | dict.fromkeys([0x0D, 0xA0, *range(0x2002, 0x200C), 0x202F], ord(" "))
_TERM = re.compile(r"\{([a-z_]+)\}")
_SYNTAX = re.compile(r"\\.|\[(?:\\.|[^\]])+\]|\(\?<[=!][^()]*\)|\((?!\?)| ")
_SPELT_OUT = {"(": "(?:", " ": r"(?:[^\S\n]?\n[^\S\n]{0,8}+|[^\S\n]{1,2}+)"}


def plain_text(note: Note) -> str:
    """Each character keeps its place. Placeholders and sections that are not read become underscores."""
    pieces, end = [], 0
    for span in note.read:
        pieces += ["_" * (span.start - end), span.of(note.text)]
        end = span.end
    return re.sub(PLACEHOLDER, lambda mark: "_" * len(mark[0]), "".join(pieces).translate(_PLAIN).lower())


@cache
def pattern(group: str, name: str) -> re.Pattern[str]:
    return compile_pattern(table("measurements/patterns")[group][name])


def compile_pattern(source: str | list[str], template: str = "%s") -> re.Pattern[str]:
    written = template % f"({_with_terms(source)})"
    return re.compile(_SYNTAX.sub(lambda piece: _SPELT_OUT.get(piece[0], piece[0]), written), re.ASCII)


def compile_words(source: str | list[str]) -> re.Pattern[str]:
    return compile_pattern(source, r"\b(?=[a-z])%s(?![a-z])")


def _with_terms(source: str | list[str]) -> str:
    either = source if isinstance(source, str) else "|".join(source)
    return (
        _TERM.sub(lambda term: f"({_with_terms(table('measurements/patterns')['terms'][term[1]])})", either) or "(?!)"
    )
