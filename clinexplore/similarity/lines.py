"""Cut two notes into the lines that are compared: sentences and list items, however they were wrapped."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from clinexplore.notes.sections import Section
from clinexplore.notes.sentences import DANGLING
from clinexplore.notes.spans import Span
from clinexplore.similarity.similarity import Sentences
from clinexplore.similarity.terms import LIST_MARK, UNITS
from clinexplore.similarity.topics import find_topics

_BREAK = re.compile(r"(?<![^\S\r\n])[^\S\r\n]*+(?:\r\n?|\n)[^\S\r\n]*+")
_WORDS = re.compile(r"[^\W_]")
_END = re.compile(rf"(?:[a-z]{{4}}|\d(?: ?(?:{'|'.join(UNITS)}))?|/[a-z]{{1,3}})(?P<stop>\.)\s++(?=[a-z])", re.I)
_LABEL = re.compile(r"\**(?P<label>[^\W\d_][^:.;,]{0,40}?)\**:(?!(?<=\d:)\d)\**")
PLUS = re.compile(r"\+ ?[^\W\d]")  # "+ fever", which is a list's mark and a term too
_WIDEST_GAP = 2  # in a count, where an item was deleted
_NARROWEST_WRAP, LONGEST_TITLE = 30, 120  # characters


class Piece(NamedTuple):
    """A sentence, a list item or a heading, and how it is laid out."""

    span: Span
    text: str  # on one line, without its list mark
    mark: str  # "#", "##", "number", "letter", "bullet" or none
    indent: int | None  # None within a line
    after_blank: bool
    after_wrap: bool  # it opens a line only because the line before was full
    section: Section | None = None  # that it is the heading of

    @property
    def label(self) -> str | None:
        """The "CV" of "CV: regular"."""
        found = _LABEL.match(self.text)
        return found["label"].strip() if found and len(found["label"].split()) <= 4 else None

    @property
    def is_title(self) -> bool:
        return len(self.text) <= LONGEST_TITLE and self.text.rstrip("*_-").endswith(":")


class _Layout:
    def __init__(self, sentences: Sentences) -> None:
        self.text = text = sentences.text
        self.sections = {section.start: section for section in sentences.sections if section.body > section.start}
        self.margin = float("inf")
        self.spans = [
            part for span in _with_gaps(sentences) for line in self._unjoined(span) for part in self._ended(line)
        ]
        if any(_BREAK.search(text, *span) for span in self.spans if span.start not in self.sections):
            self.margin = max(_NARROWEST_WRAP, *(len(line.rstrip()) for line in text.splitlines()))

    def pieces(self) -> list[Piece]:
        pieces: list[Piece] = []
        values = set(self._values())
        for span in self.spans:
            piece = self._piece(span, pieces[-1] if pieces else None)
            if span in values:
                piece = piece._replace(mark="", text=span.quote(self.text), after_wrap=True)
            if pieces and _continues(pieces[-1], piece):
                pieces[-1] = joined(pieces[-1], piece)
            else:
                pieces.append(piece)
        return pieces

    def _values(self) -> Iterator[Span]:
        """What opens with a number that is no part of a count, as in "GCS:" / "8. Intubated"."""
        numbered = [
            (span, int(mark["number"].strip("().")), self.text[max(above.start, above.end - 12) : above.end].rstrip())
            for above, span in pairwise([Span(0, 0), *self.spans])
            if (mark := LIST_MARK.match(span.quote(self.text).lstrip("\ufeff "))) and mark["number"]
        ]
        numbers = [number for _, number, _ in numbered]
        is_awaited = [ending.endswith((":", "=")) or bool(DANGLING.search(ending)) for *_, ending in numbered]
        last = 0  # of the count
        for i, (span, number, ending) in enumerate(numbered):
            is_followed = numbers[i + 1 : i + 2] == [number + 1] and not is_awaited[i + 1]
            follows = last > 0 and number - last in ((1,) if is_awaited[i] else range(_WIDEST_GAP + 1))
            is_skipped = follows and number != last + 1 and numbers[i + 1 : i + 2] == [last + 1]
            if number == 1 or is_followed or (follows and not is_skipped) or not ending:
                last = number
            else:
                yield span

    def _piece(self, span: Span, previous: Piece | None) -> Piece:
        quoted, after = span.quote(self.text).lstrip("\ufeff "), previous.span.end if previous else 0
        first = span.end - len(span.of(self.text).lstrip())
        *above, before = re.split(r"\r\n?|\n", self.text[after:first])
        found = LIST_MARK.match(quoted)
        kind = (found.lastgroup or "") if found else "bullet" if PLUS.match(quoted) else ""
        mark = {"problem": "#" * quoted[:6].count("#"), "dash": "bullet"}.get(kind, kind)
        indent = len(before.expandtabs(4)) if above or not previous else None
        width = after - max(self.text.rfind("\n", max(after - 200, 0), after), after - 200, -1) - 1
        is_full = len(above) == 1 and not mark and width + 1 + len(quoted.partition(" ")[0]) > self.margin
        text = quoted[found.end() :] if found else quoted
        return Piece(span, text, mark, indent, len(above) > 1, is_full, self.sections.get(span.start))

    def _ended(self, span: Span) -> Iterator[Span]:
        """The splitter goes by capitals, and takes the "g." of a dose for an initial."""
        start, mark = span.start, LIST_MARK.match(self.text, *span)
        for end in _END.finditer(self.text, mark.end() if mark else start, span.end):
            yield Span(start, end.end("stop"))
            start = end.end()
        yield Span(start, span.end)

    def _unjoined(self, span: Span) -> Iterator[Span]:
        """The sentence splitter takes a heading with its first item, and a list of long lines, for wrapped prose."""
        text, start = self.text, span.start
        for gap in _BREAK.finditer(text, *span) if span.start not in self.sections else ():
            opening, below = text[start : min(start + 80, gap.start())], text[gap.end() : min(gap.end() + 80, span.end)]
            ending = text[max(start, gap.start() - 12) : gap.start()]
            is_heading = ending.endswith(":") and (below[:1].isupper() or len(opening) < _NARROWEST_WRAP)
            is_marked = bool(LIST_MARK.match(opening))
            runs_on = not below[:1].isupper() and (is_marked or opening[:1].isupper()) and not _are_drugs(below)
            runs_on = runs_on or text[span.end - 1] == "."
            is_list = not (runs_on or (is_marked and gap[0][-1] in " \t")) or _are_drugs(opening, below)
            if opening.strip() and below and (is_heading or (is_list and not DANGLING.search(ending))):
                yield Span(start, gap.start())
                start = gap.end()
        yield Span(start, span.end)


def split_pieces(sentences: Sentences) -> list[Piece]:
    """Every word of the note is in one."""
    return _Layout(sentences).pieces()


def joined(first: Piece, second: Piece) -> Piece:
    return first._replace(span=Span(first.span.start, second.span.end), text=f"{first.text} {second.text}")


def _with_gaps(sentences: Sentences) -> Iterator[Span]:
    """The sentences, the sections' headings, and the lesser headings that lie between them."""
    text = sentences.text
    titles = (Span(section.start, section.body) for section in sentences.sections if section.body > section.start)
    for before, span in pairwise([Span(0, 0), *sorted([*sentences.spans, *titles]), Span(len(text), len(text))]):
        between = re.compile(r"\S(?:[^\r\n]*\S)?").finditer(text, before.end, span.start)
        yield from (Span(*line.span()) for line in between if _WORDS.search(line[0]))
        if span.start < span.end:
            yield span


def _continues(above: Piece, piece: Piece) -> bool:
    """Whether the two are one line that was wrapped, or a question and its answer."""
    if above.section or piece.section or piece.mark or piece.label or piece.after_blank or above.is_title:
        return False
    if piece.indent is None:
        return above.text.endswith("?")
    hangs = above.mark == "bullet" and above.indent is not None and piece.indent > above.indent
    stands_alone = piece.text[:1].isupper() and not piece.text.endswith(".") and find_topics(piece.text[:80]).main
    runs_on = piece.after_wrap and (bool(above.mark) or not stands_alone)
    return (hangs or runs_on) and not above.text.endswith(".") and not _are_drugs(above.text[:80], piece.text[:80])


def _are_drugs(*lines: str) -> bool:
    """Whether each line opens with one, as in a list of medicines."""
    return all(find_topics(line.lstrip("-•* ").partition(" ")[0]).drugs for line in lines)
