"""Split a note into sentences. Headings and separator lines are not sentences; each list item is one."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import sentencex

from clinexplore.notes.lexicon import PLACEHOLDER
from clinexplore.notes.sections import Section
from clinexplore.notes.spans import Span

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_WORD = re.compile(r"[^\W_]")
_LIST_ITEM = re.compile(r"\s*(?:[-*•●▪◦·–>+]\s|[-*](?=[A-Za-z])|[•●▪◦]|#+\s*[)\w]|\(?(?:\d{1,2}|[a-z])[.)]\s+\S)")
_LABEL = re.compile(r"\s*[A-Z][\w/&-]{0,20}(?: [\w/&-]{1,20}){0,2}:(?!\d)")
DANGLING = re.compile(
    r"(?:[,(/]|\b(?:an?|the|of|for|with|and|or|his|her|no|not|on|to|in|at|by|from|was|is|were|had|has|denies|Dr\.))\s*$"
)
# Ends that the library takes for an initial or an abbreviation: "38.5 C. She", "hepatitis B. No", "on 2 L. Lungs".
_MISSED_END = re.compile(
    r"(?:[\d°] ?[CFLKM]|(?i:hepatitis|hep|vitamin|type|class|stage|grade) [A-Z]{1,3}|\d ?(?:mg|ml|mL|min|sec|cm|mm|hr))"
    r"\.\s+(?=[A-Z])|/(?:h|hr|min|d?L|dl|day|kg)\.\s+(?=[A-Z])"
)
_UNCAPITALISED_END = re.compile(r"(?:[a-z]{5}|\d)\.\s+(?=[a-z])")
_ABBREVIATION = re.compile(
    r"\b(?:(?i:approx|appx|abt|vs|fig|avg|est|incl)|Wt|Ht|Temp|Resp|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)\.\s+(?=\d)"
)
_JUST_BEGUN = re.compile(r"[.!?] +[A-Z][a-z]*(?: [a-z]+)?\Z")
_ANSWERED = re.compile(r"[:?\t-] *+no\Z", re.I)  # a form's "Smoker: no"
_LIST_KINDS = ("medications", "medical_history", "allergies")
_NARROWEST_PROSE, _NARROWEST_LIST, _WIDEST_WRAP = 30, 55, 140  # characters per line
_LONGEST_BLOCK = 4000  # the library's time grows faster than the text


def split_sentences(text: str, sections: Sequence[Section]) -> tuple[Span, ...]:
    masked = re.sub(PLACEHOLDER, lambda match: "X".ljust(len(match[0]), "x"), text)  # a word, to the library
    masked = re.sub(r"(?m)^(?:Xx++[ \t]*+)++(?=\r?$)", lambda match: " " * len(match[0]), masked)
    return tuple(
        sentence
        for section in sections
        for paragraph in _paragraphs(masked, section)
        for block in _unwrap(masked, paragraph, section)
        for sentence in _split_block(masked, block)
    )


def _paragraphs(text: str, section: Section) -> Iterator[list[Span]]:
    """Runs of lines that hold words."""
    lines: list[Span] = []
    for match in _LINE.finditer(text, section.body, section.end):
        if _WORD.search(match[1]):
            lines.append(Span(*match.span(1)))
        elif lines:
            yield lines
            lines = []
    if lines:
        yield lines


def _unwrap(text: str, lines: list[Span], section: Section) -> Iterator[Span]:
    """Join lines that were hard-wrapped: those where the next word would not have fitted."""
    widths = [len(line.of(text).rstrip()) for line in lines]
    if lines[0].start == section.body:
        widths[0] += section.body - section.start
    margin = max(widths)
    several_reach_margin = sum(width > 0.8 * margin for width in widths) > 1
    start = lines[0].start
    for width, (line, following) in zip(widths, pairwise(lines), strict=False):
        this, that = line.of(text).rstrip(), following.of(text)
        word = that.split(maxsplit=1)[0]
        full = width + 1 + len(word) > 0.8 * margin
        dangling = bool(DANGLING.search(this, max(len(this) - 12, 0)))
        if _LIST_ITEM.match(that) or _LABEL.match(that):
            wrapped = dangling and full and word[0].isalnum()  # "an EF of" / "20. He", and not a new item
        elif _ANSWERED.search(this, max(len(this) - 12, 0)) and not word[0].islower():
            wrapped = False
        elif dangling or (this.endswith(":") and len(this) < 30):
            wrapped = True
        elif word[0].islower():
            wide = full and margin >= (_NARROWEST_LIST if section.kind in _LIST_KINDS else _NARROWEST_PROSE)
            wrapped = wide or bool(_JUST_BEGUN.search(this, max(len(this) - 40, 0)))
        else:
            wrapped = full and several_reach_margin and _NARROWEST_LIST <= margin <= _WIDEST_WRAP
        if not wrapped:
            yield Span(start, line.end)
            start = following.start
    yield Span(start, lines[-1].end)


def _split_block(text: str, block: Span) -> Iterator[Span]:
    flat = re.sub(r"\s", " ", block.of(text))
    cuts = {0, len(flat), *_library_cuts(flat), *(match.end() for match in _MISSED_END.finditer(flat))}
    cuts -= {match.end() for match in _ABBREVIATION.finditer(flat)}
    if flat.islower():
        cuts |= {match.end() for match in _UNCAPITALISED_END.finditer(flat)}
    cuts.update(_numbered_items(flat))
    start = 0
    for end in sorted(cuts):
        piece = flat[start:end]
        words = piece.strip(" \ufeff")
        if re.fullmatch(r"\(?(?:\d{1,2}|[a-z])[.)]", words) and end < len(flat):
            continue  # a list's number belongs to the item after it
        is_subheading = words.endswith(":") and len(words.split()) <= 3
        if _WORD.search(words) and not is_subheading:
            first = block.start + start + piece.index(words)
            yield Span(first, first + len(words))
        start = end


def _numbered_items(flat: str) -> Iterator[int]:
    """The starts of "1. CHF 2. COPD 3. CKD" on one line."""
    expected = 1
    for match in re.finditer(r"(?P<opening>(?:^|:) *+)?(?<!\S)(?P<number>\d{1,2})[.)] +(?=[^\W\d])", flat):
        if int(match["number"]) == expected and (expected > 1 or match["opening"] is not None):
            yield match.start("number")
            expected += 1


def _library_cuts(flat: str) -> Iterator[int]:
    at = 0
    while at < len(flat):
        piece = flat[at : at + _LONGEST_BLOCK]
        starts = [at + found["start_index"] for found in sentencex.get_sentence_boundaries("en", piece)]
        yield from starts[1:]
        if at + len(piece) == len(flat):
            return
        at = starts[-1] if starts and starts[-1] > at + len(piece) // 2 else at + len(piece)
