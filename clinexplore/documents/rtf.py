"""RTF's text, by striprtf, after the few changes that keep it from misreading."""

import re
from collections.abc import Iterator

from clinexplore.errors import InputError

_ESCAPED = r"\\[\\{}]"
_END = r"(?![a-z\d]) ?"  # of a control word
_CHANGES = {  # an empty group stands for nothing, and still ends the control word before it
    # It would leave out text boxes.
    rf"(?:\\\*)?\\(?:shp|shpinst){_END}": "{}",
    rf"\\shptxt{_END}": r"\par ",
    # It would add each link's address, with all that lies between two links.
    rf"\\field{_END}": "{}",
    rf"\\(?:nest)?cell{_END}": r"\tab ",
    rf"\\super{_END}(?=(?:\\[a-z]+-?\d*\s*){{0,20}}+\d)": "{^}",  # or 10^9 would become 109
}
_TOKEN = re.compile(r"(?P<optional>\\\*\s*+)?\\(?P<word>[a-zA-Z]+)(?P<number>-?\d+)? ?|\\.|[^\\{}]+|.", re.S)
_UNSEEN = {"deleted": "deleted", "v": "hidden", "strike": "struck", "striked": "struck"}
_FONT = re.compile(r"\\f(\d{1,9})(?:\s*\\[a-z]+-?\d*){0,9}?\s*\\fcharset(\d{1,3})")
_CHANGED = re.compile("|".join([_ESCAPED, *(f"(?P<change{i}>{pattern})" for i, pattern in enumerate(_CHANGES))]))
_REPLACEMENTS = {f"change{i}": replacement for i, replacement in enumerate(_CHANGES.values())}


def rtf_text(markup: str) -> str:
    from striprtf.striprtf import font_table_group, remove_pict_groups, rtf_to_text

    markup = remove_pict_groups(markup)
    _check_whole(markup)
    if fonts := font_table_group(markup):  # it needs their character sets, and can take cubic time to find them
        kept = "".join(rf"\f{number}\fcharset{charset} font;" for number, charset in _FONT.findall(fonts))
        markup = markup.replace(fonts, rf"{{\fonttbl{kept}}}", 1)
    markup = "".join(_seen(markup))
    text = rtf_to_text(_CHANGED.sub(lambda found: _REPLACEMENTS.get(found.lastgroup or "", found[0]), markup))
    return text.encode("utf-16", "surrogatepass").decode("utf-16")  # RTF writes some characters in two halves


def _seen(markup: str) -> Iterator[str]:
    """striprtf would read deleted, struck and hidden text. Each lasts to its group's end, and holds in inner groups."""
    from striprtf.striprtf import destinations

    unseen = [frozenset[str]()]  # why, for each open group
    for token in _TOKEN.finditer(markup):
        word, before = token["word"], unseen[-1]
        if token[0] == "{":
            unseen.append(before)
        elif token[0] == "}":
            unseen.pop()
        elif word == "plain":
            unseen[-1] = frozenset()
        elif word in _UNSEEN:
            unseen[-1] = before - {_UNSEEN[word]} if token["number"] == "0" else before | {_UNSEEN[word]}
        elif before and not (token["optional"] or word in destinations or word in ("par", "line", "cell", "row")):
            continue
        yield token[0]
        if not unseen:
            return


def _check_whole(markup: str) -> None:
    """striprtf reads a part of a document, or the first of several, without a word."""
    depth = 0
    for token in re.finditer(rf"{_ESCAPED}|[{{}}]", markup):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            if "{\\rtf" in (rest := markup[token.end() :]):
                raise InputError("There are several RTF documents here. Give one note at a time.")
            if not re.search(r"\w", rest):
                return
            break
    raise ValueError("the braces do not match")
