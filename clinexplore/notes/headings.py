"""Find the places where a note has something typed like a heading. `sections` decides which of them count."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from clinexplore.notes.lexicon import table

_BLANK = r"[^\S\r\n]"
_LINE_START = r"(?<![^\r\n])"
_MARKER = r"(?P<marker>\#{1,6}|[-•●▪>]|\*(?!\*)|\(?(?:\d{1,2}|[IVX]{1,4})[.)])"
_OPENING = (
    rf"{_LINE_START}[\ufeff \t\xa0]{{0,40}}(?:{_MARKER}{_BLANK}{{0,8}})?(?:(?:[*_]{{1,2}}|={{2,}}+|\[){_BLANK}?)?"
)
_CLOSING = rf"(?:{_BLANK}?(?:[*_]{{1,2}}|={{2,}}+|\]))?"
_ENDING = (
    rf"{_CLOSING}{_BLANK}{{0,8}}(?:(?P<colon>[:：]-?)(?:\*\*|__(?!_))?|(?:[–—]|--?(?=\s|\Z)|(?<={_BLANK})-(?!\d))"
    rf"|(?={_BLANK}*+(?:[\r\n]|\Z)))"
)
_ALONE = re.compile(rf"{_BLANK}*+(?:[\r\n]|\Z)")
# A title that no list names, at the start of a line.
_UNKNOWN = rf"(?-i:[A-Z][A-Za-z]{{2,20}}(?:[ /&-][A-Za-z]{{1,20}}){{0,4}})(?={_CLOSING}(?::|{_BLANK}*+[\r\n]))"
_SENTENCE_END = re.compile(rf"(?:[.;!?|]{_BLANK}+|[.,;],|{_BLANK}{{2}}|\t)\Z")
_EMPTY_LINE = re.compile(r"(?:\n\s*\n|\r\s*\r\n?)\Z")
_ANOTHER_STAY = re.compile(r"\b(?:osh|outside|referring|prior|previous|last|ed|er)\b", re.I)
# The line before stops in the middle of a sentence.
_DANGLING = re.compile(
    r"\b(?:an?|the|of|for|with|and|or|his|her|their|no|on|to|in|by|significant|saddle"
    r"|outside|prior|previous|last|recent)[ \t]*\r?\n\Z"
)
_EXAM_WORDS = re.compile(
    r"\W*(?:(?-i:T|BP|HR|VS|NAD)\b|vital|gen\b|general|heent|afebrile|temp|alert|lungs|crackles)", re.I
)


@dataclass(frozen=True)
class Heading:
    start: int  # with its list marker or Markdown signs
    end: int  # where the body starts
    title: str
    kind: str  # a section kind, a rule of headings.toml's [special], or "unknown"
    generic: bool
    marker: str  # "", "#", "##", "-", or "1." for any number
    starts_line: bool
    alone: bool  # on a line of its own
    opens_paragraph: bool


@cache
def _titles() -> list[tuple[str, bool, re.Pattern[str]]]:
    """(kind, generic, pattern), the sure ones first."""
    tables = dict(table("headings"))
    rows = [(rule, rule != "field", titles) for rule, titles in tables.pop("special").items()]
    rows += [(kind, level == "generic", titles) for kind, own in tables.items() for level, titles in own.items()]
    return [
        (kind, generic, re.compile(_with_any_spaces("|".join(titles)), re.I))
        for kind, generic, titles in sorted(rows, key=lambda row: row[1])
    ]


def _with_any_spaces(pattern: str) -> str:
    pattern = pattern.replace("[ -]", r"[\x20\xa0-]").replace(" ?", _BLANK + "{0,3}")
    return pattern.replace(" ", _BLANK + "{1,3}")


@cache
def _finder() -> re.Pattern[str]:
    known = "|".join(pattern.pattern for _, _, pattern in _titles())
    return re.compile(
        rf"(?:(?P<opening>{_OPENING})|(?<![\w/-])(?:\*\*)?(?=[a-z][^:\r\n]{{0,60}}:))"
        rf"(?P<title>{known}|(?(opening){_UNKNOWN}|(?!)))"
        rf"(?P<remark>{_BLANK}?\([^()\r\n]{{1,40}}\))?{_ENDING}",
        re.I,
    )


def find_headings(text: str) -> Iterator[Heading]:
    for match in _finder().finditer(text):
        title, before = match["title"], text[max(match.start() - 40, 0) : match.start()]
        kind, generic = next(((k, g) for k, g, pattern in _titles() if pattern.fullmatch(title)), ("unknown", True))
        if kind == "after_admission" and _ANOTHER_STAY.search(match["remark"] or ""):
            kind = "other"
        opens_paragraph = not before.strip() or bool(_EMPTY_LINE.search(before))
        starts_line = match["opening"] is not None
        if not starts_line and not _is_heading_within_line(match, before, generic):
            continue
        if starts_line and not opens_paragraph and _is_wrapped_prose(match, before, generic):
            continue
        marker = re.sub(r".*[.)]$", "1.", match["marker"] or "")
        alone = starts_line and bool(_ALONE.match(text, match.end()))
        yield Heading(match.start(), match.end(), title, kind, generic, marker, starts_line, alone, opens_paragraph)


def _is_heading_within_line(match: re.Match[str], before: str, generic: bool) -> bool:
    """A paste that lost its line breaks still has capitals, colons and the ends of sentences."""
    title = match["title"]
    if not match["colon"]:
        return False
    if _SENTENCE_END.search(before):
        return title[0].isupper() or not generic
    if title == "PE":  # also pulmonary embolism
        return bool(_EXAM_WORDS.match(match.string, match.end(), match.end() + 40))
    return title[0].isupper() and (not generic or title.lower() in ("meds", "medications"))


def _is_wrapped_prose(match: re.Match[str], before: str, generic: bool) -> bool:
    """A hard wrap can put a heading's words at the start of a line."""
    title = match["title"]
    if match["marker"] or (title[0].isupper() and not generic):
        return False
    return bool(_DANGLING.search(before)) or not (match["colon"] or title[0].isupper() or len(title) < 5)
