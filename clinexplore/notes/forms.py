"""What a form does not assert: an option that is not ticked, and a question that is answered "No"."""

import re
from dataclasses import replace

from clinexplore.notes.lexicon import either, table
from clinexplore.notes.note import Note

_FORMS = table("lexicon")["forms"]
_TICKED, _EMPTY = either(_FORMS["ticked"]), either(_FORMS["empty"])
_BOX = f"{_TICKED}|{_EMPTY}"
_OPTION = rf"(?:(?!{_BOX}|\.\s)[^:?;|\r\n]){{0,200}}+"
_BOX_FIRST = re.compile(rf"(?:{_EMPTY}){_OPTION}|{_TICKED}", re.I)
_BOX_LAST = re.compile(rf"{_OPTION}(?:{_EMPTY})|{_TICKED}", re.I)
_ENDS_IN_BOX = re.compile(rf"(?:{_BOX})\Z", re.I)
_REFUSED = re.compile(
    rf"(?<![\w/])(?:[\w/()'’-]++ ){{0,7}}[\w/()'’-]++(?: ?[:?]|\t| [-–] )[ \t]*+(?:{either(_FORMS['no'])})"
    r"(?=[.,;|\t]| {2}| ?(?:\r|$)| (?-i:[A-Z])[\w /]{0,30}[:?])",
    re.I | re.M,
)


def as_answered(note: Note) -> Note:
    """The note with spaces in place of those words, and of the boxes."""
    pieces = []
    for section in note.sections:
        body = re.sub(r"[^\r\n]+", _ticked_only, note.text[section.body : section.end])
        pieces += [note.text[section.start : section.body], _REFUSED.sub(_blank, body)]
    return replace(note, text="".join(pieces))


def _ticked_only(line: re.Match[str]) -> str:
    boxes_follow = _ENDS_IN_BOX.search(line[0].rstrip(" \t.|")[-5:])
    return (_BOX_LAST if boxes_follow else _BOX_FIRST).sub(_blank, line[0])


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
