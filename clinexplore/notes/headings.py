"""Find the places where a note has something typed like a heading. `sections` decides which of them count."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from clinexplore.notes.lexicon import table

_BLANK = r"[^\S\r\n]"
_LINE_START = r"(?<![^\r\n])"
_GAP = rf"(?:\t|{_BLANK}{{2}})"  # all that is left of a table's cell border, or of a line end in some exports
_NUMBER = rf"\(?(?:\d{{1,2}}(?:\.\d{{1,2}}){{0,2}}|[IVX]{{1,4}}|(?-i:[A-H])(?=.{_BLANK}))[.)]|\d\.\d(?={_BLANK})"
_MARKER = rf"(?P<marker>\#{{1,6}}+|[-•●▪>]|\*(?!\*)|{_NUMBER})"
_EMPHASIS = r"\*{1,3}|_{1,2}|={2,}+|-{3,}+"
# Marks combine, as in "## 3. **" and "**IV.**". The first marker gives the heading's level.
_OPENING = (
    rf"{_LINE_START}[\ufeff \t\xa0]{{0,40}}+(?:(?:{_EMPHASIS}){_BLANK}?(?={_NUMBER}))?(?:{_MARKER}{_BLANK}{{0,8}}+)?"
    rf"(?:(?:{_EMPHASIS}|\[|{_NUMBER}){_BLANK}{{0,8}}+){{0,3}}"
)
_CLOSING = rf"(?:{_BLANK}?(?:\*{{1,3}}|_{{1,2}}|={{2,}}+|-{{3,}}+|\#{{1,6}}|\]))?"
_ENDING = (
    rf"{_CLOSING}{_BLANK}{{0,8}}(?:(?P<colon>[:：]-?)(?:\*\*|__(?!_))?|(?:[–—]|--?(?=\s|\Z)|(?<={_BLANK})-(?!\d))"
    rf"|(?={_BLANK}*+(?:[\r\n]|\Z))|(?P<gap>(?<=\t)|(?<={_BLANK}{{2}})))"
)
_JOINER = rf"{_BLANK}?[/&+,]{_BLANK}?|{_BLANK}and{_BLANK}"
_ALONE = re.compile(rf"{_BLANK}*+(?:[\r\n]|\Z)")
# A title that no list names, at the start of a line.
_UNKNOWN = rf"(?-i:[A-Z][A-Za-z]{{2,20}}(?:[ /&-][A-Za-z]{{1,20}}){{0,4}})(?={_CLOSING}(?::|{_BLANK}*+[\r\n]))"
_SENTENCE_END = re.compile(rf"(?:[.;!?|]{_BLANK}+|[.,;],|{_GAP})\Z")
_EMPTY_LINE = re.compile(r"(?:\n\s*\n|\r\s*\r\n?)\Z")
_ANOTHER_STAY = re.compile(r"\b(?:osh|outside|referring|prior|previous|last|ed|er)\b", re.I)
# The line before stops in the middle of a sentence.
_DANGLING = re.compile(
    r"\b(?:an?|the|of|for|with|and|or|his|her|their|no|on|to|in|by|significant|saddle"
    r"|outside|prior|previous|last|recent)[ \t]*\r?\n\Z"
)
_COLUMN_NAMES = re.compile(rf"(?:{_BLANK}*+[A-Z][A-Za-z/()]*+(?: [a-z]++)?)++{_BLANK}*+[\r\n]")
_YIELDING = ("chief_complaint", "family_history", "other")  # to another name in the same heading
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
        rf"(?:(?P<opening>{_OPENING})|(?<![\w/-])(?:\*\*)?(?=[a-z][^:\r\n]{{0,60}}:)"
        rf"|(?:(?<=\t)|(?<={_BLANK}{{2}})))"
        rf"(?=[a-z])(?P<title>(?:{known})(?:(?:{_JOINER})(?:{known})){{0,3}}|(?(opening){_UNKNOWN}|(?!)))"
        rf"(?P<remark>{_BLANK}?\([^()\r\n]{{1,60}}\))?{_ENDING}",
        re.I,
    )


def find_headings(text: str) -> Iterator[Heading]:
    for match in _finder().finditer(text):
        title, before = match["title"], text[max(match.start() - 40, 0) : match.start()]
        kind, generic = _named(title) or _combined(title)
        if match["gap"] is not None and not _is_heading_before_gap(match, before, generic):
            continue
        if kind == "after_admission" and _ANOTHER_STAY.search(match["remark"] or ""):
            kind = "other"
        opens_paragraph = not before.strip() or bool(_EMPTY_LINE.search(before))
        starts_line = match["opening"] is not None
        if not starts_line and match["gap"] is None and not _is_heading_within_line(match, before, generic):
            continue
        if starts_line and not opens_paragraph and _is_wrapped_prose(match, before, generic):
            continue
        marker = re.sub(r".*[.)].*", "1.", match["marker"] or "")
        alone = starts_line and bool(_ALONE.match(text, match.end()))
        yield Heading(match.start(), match.end(), title, kind, generic, marker, starts_line, alone, opens_paragraph)


def _named(title: str) -> tuple[str, bool] | None:
    return next(((kind, generic) for kind, generic, pattern in _titles() if pattern.fullmatch(title)), None)


def _combined(title: str) -> tuple[str, bool]:
    """Of the names in "CC/HPI", the one that matters most to how the section is read."""
    parts = [named for part in re.split(_JOINER, title, flags=re.I) if (named := _named(part))]
    if len(parts) < 2:
        return "unknown", True
    kinds = [kind for kind, _ in parts]
    kind = min(kinds, key=lambda kind: (kind != "after_admission", kind in _YIELDING))
    return kind, all(generic for _, generic in parts)


def _is_heading_before_gap(match: re.Match[str], before: str, generic: bool) -> bool:
    """A table's cell can hold "PE" too, and "Diagnosis" can head a column."""
    title = match["title"]
    if generic and (len(title) < 4 or _COLUMN_NAMES.match(match.string, match.end(), match.end() + 200)):
        return False
    set_apart = match["opening"] is not None or bool(_SENTENCE_END.search(before))
    return set_apart and title[0].isupper()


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
