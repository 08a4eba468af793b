"""The lines of two notes, each with the headings that it stands under.

A section is not enough: "Discontinued:", "# AKI" and the "Left leg:" that opens a line all change what a line means.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from typing import Literal, NamedTuple

from clinexplore.notes.sections import AFTER_ADMISSION, OTHER
from clinexplore.notes.spans import Span
from clinexplore.similarity.lines import LONGEST_TITLE, PLUS, Piece, joined, split_pieces
from clinexplore.similarity.similarity import Sentences, check_count
from clinexplore.similarity.terms import ORDERS, SIDES, UNITS, WORDS, Term, split_terms
from clinexplore.similarity.topics import find_topics, spelt_out

Key = tuple[str, ...]  # equal for two wordings of one heading
Style = Literal["section", "title", "item", "label"]  # "Exam:", "Left leg:" alone on its line, "# AKI", "CV: regular"

_PLAN: Key = ("plan",)
_PLAN_TITLE = re.compile(r"(?:(?:assessment|impression|imp|plans?|recommendations?|a|p)\b(?:\W|and)*)+", re.I)
_PLAIN = frozenset(WORDS["plain_heading"].split())
_HEADING_WORDS = frozenset(WORDS["heading"].split()) | _PLAIN | {word for word in ORDERS if word.endswith("d")}
_DETAIL = re.compile(rf"[,:;(]| [-–—] |\.(?: |$)| (?=\d[\d.,/]* ?(?:{'|'.join(UNITS)})\b)")  # after a name
_WHEN = re.compile(r"\d+(?:[/:-]\d+)+|\b(?:day|pod|hd|d) ?#?\d+", re.I)
_RANKS = {"": 0, "number": 1, "letter": 2, "bullet": 3}
_SIGNED_LIST = re.compile(r"[^,;]+(?:[,;] ?[-+] ?(?!ve\b)[^\W\d][^,;]*)+")  # "-fever, +cough"
_DASHES = ("-", "–", "—")
_CLOSE_DASH = re.compile(r"[-–—][^\W\d]")
_PUNCTUATION = frozenset("-/&,.:;()[]'\"#_")
_MEDICATIONS = frozenset(["medication", "medicines", "drugs"])
_LONGEST_FINDING = 4  # terms
_LONGEST_NAME = 6  # words
_DEEPEST = 8  # headings within one another


class Heading(NamedTuple):
    title: str
    key: Key
    style: Style
    piece: Piece


@dataclass(frozen=True, repr=False)
class Line:
    span: Span
    text: str  # without its list mark
    terms: list[Term]  # of the span as it is quoted
    headings: tuple[Heading, ...]  # the outermost first
    label: Heading | None  # that opens the line itself

    @property
    def place(self) -> tuple[Key, ...]:
        return tuple(heading.key for heading in self.headings)

    @property
    def inner_place(self) -> tuple[Key, ...]:
        """With its own label, which is a heading to the sentences that follow it."""
        return (*self.place, self.label.key) if self.label else self.place

    @property
    def heading(self) -> str:
        return " › ".join(heading.title for heading in self.headings)


@dataclass(frozen=True, repr=False)
class Outline(Sentences):
    lines: tuple[Line, ...] = ()


class _Placed(NamedTuple):
    piece: Piece
    headings: tuple[Heading, ...]
    opens: Heading | None

    @property
    def place(self) -> tuple[Key, ...]:
        return tuple(heading.key for heading in self.headings)


def outlines(earlier: Sentences, later: Sentences) -> tuple[Outline, Outline]:
    """Each note helps to read the other, so that bullets and wrapping make no difference between them."""
    notes = earlier, later
    pieces = [split_pieces(note) for note in notes]
    names = {one.opens.key for own in pieces for one in _place(own, ()) if one.opens and one.opens.style != "label"}
    names |= {key for own in pieces for key in _sided_names(own)}
    placed = [_without_titles(list(_place(own, names))) for own in pieces]
    signed = {one.place for own in placed for one in own if PLUS.match(one.piece.text)}
    runs = list(map(_runs, placed))
    placed = [_rewrapped(own, other) for own, other in zip(runs, runs[::-1], strict=True)]
    dashless = {
        _said(one.piece)
        for note, own in zip(notes, placed, strict=True)
        for one in own
        if not one.piece.span.quote(note.text).startswith(_DASHES)
    }
    doubted = dashless & {said for note, own in zip(notes, placed, strict=True) for said in _maybe_denied(note, own)}
    first, second = (_outline(note, own, signed, doubted) for note, own in zip(notes, placed, strict=True))
    return first, second


def _sided_names(pieces: Sequence[Piece]) -> Iterator[Key]:
    """Lines such as "Left leg" and "Right leg" are headings where a note has both."""
    keys = {_key(piece.text) for piece in pieces if len(piece.text.split()) == 2}
    for side, *part in filter(None, keys):
        if side in SIDES and {("left", *part), ("right", *part)} <= keys:
            yield side, *part


def _said(piece: Piece) -> Key:
    return tuple(term.key for term in split_terms(piece.text, listed=False))


def _maybe_denied(note: Sentences, placed: list[_Placed]) -> Iterator[Key]:
    """Such as "-fever", unless an order or a longer line beside it shows that the dash is a bullet."""
    dashed = [one for one in placed if _CLOSE_DASH.match(one.piece.span.quote(note.text))]
    bulleted = {one.place for one in dashed if _is_plan(one.headings) or not _is_finding(one.piece.text)}
    return (_said(one.piece) for one in dashed if one.place not in bulleted)


def _is_finding(text: str) -> bool:
    terms = split_terms(text, listed=False)
    is_plain = all(term.kind in ("wording", "side") for term in terms)
    return is_plain and len(terms) <= _LONGEST_FINDING and not find_topics(text).drugs


def _outline(
    note: Sentences, placed: list[_Placed], signed: Collection[tuple[Key, ...]], doubted: Collection[Key]
) -> Outline:
    check_count(len(placed))
    lines = []
    for one in placed:
        piece, label = one.piece, one.opens if one.opens and one.piece.label else None
        is_signed = one.place in signed or ("review", "systems") in one.place or _SIGNED_LIST.fullmatch(piece.text)
        terms = split_terms(piece.span.quote(note.text), bool(is_signed) or _said(piece) in doubted, bool(piece.mark))
        lines.append(Line(piece.span, piece.text, terms, one.headings, label))
    return Outline(note.text, tuple(line.span for line in lines), note.sections, note.is_extracted, tuple(lines))


def _place(pieces: Sequence[Piece], names: Collection[Key]) -> Iterator[_Placed]:
    """`names` are known to be headings, wherever they have a line to themselves."""
    stack: list[Heading] = []
    interrupted: list[Heading] | None = None  # a plan, by a line such as "ECG: sinus rhythm"
    titles = Counter(piece.text.casefold() for piece in pieces if piece.section)
    has_case = not all(piece.text == piece.text.upper() for piece in pieces)
    previous: Piece | None = None
    pairs = list(zip(pieces, [*pieces[1:], None], strict=False))
    headings = [_heading(piece, following, names, has_case) for piece, following in pairs]
    dated = Counter(heading.key for heading in headings if heading and _WHEN.search(heading.title))
    for (piece, following), heading in zip(pairs, headings, strict=True):
        if heading and dated[heading.key] > 1:  # only the date tells "Day 1:" from "Day 2:"
            heading = heading._replace(key=(*heading.key, *re.findall(r"\d+", heading.title)))
        if interrupted and piece.indent is not None and (heading or piece.after_blank or piece.mark):
            stack, interrupted = interrupted, None
        while stack and not _holds(stack[-1], piece, heading, previous):
            stack.pop()
        if heading and heading.style == "section":
            is_inline = following is not None and following.indent is None
            in_problem = any(open_one.style == "item" for open_one in stack)
            if in_problem and titles[piece.text.casefold()] > 1:  # each problem has its own "Plan:"
                heading = heading._replace(style="label" if is_inline else "title")
            else:
                interrupted = stack if is_inline and _is_plan(stack) and heading.key != _PLAN else None
                stack = []
        elif heading and heading.style == "title" and len(stack) == 1 and stack[0].piece is not previous:
            stack = stack if _is_plan(stack) or stack[0].style != "section" else []
        yield _Placed(piece, tuple(stack), heading)
        stack, previous = [*stack, heading][-_DEEPEST:] if heading else stack, piece


def _is_plan(stack: Sequence[Heading]) -> bool:
    return bool(stack) and stack[0].key == _PLAN


def _heading(piece: Piece, following: Piece | None, names: Collection[Key], has_case: bool) -> Heading | None:
    title = piece.text.strip(" *_=:-–—[]#")
    if section := piece.section:
        is_named_by_kind = section.kind not in (OTHER, AFTER_ADMISSION, "medications", "medical_history")
        key = (section.kind, *_key(title.replace(section.title, "", 1))) if is_named_by_kind else _key(title)
        return Heading(title, key, "section", piece)
    if piece.is_title:
        return Heading(
            title, _key(title), "label" if piece.indent is None else "item" if piece.mark else "title", piece
        )
    is_problem = piece.mark.startswith("#")
    if piece.label and not is_problem and piece.mark != "number":
        return Heading(piece.label, _key(piece.label), "label", piece)
    if piece.indent is None or following is None:
        return None
    name = _DETAIL.split(title[:LONGEST_TITLE], maxsplit=1)[0].strip(" *_")
    if not piece.mark and len(name.split()) > _LONGEST_NAME:
        return None
    is_alone = following.indent is not None
    is_bare = is_alone and not piece.mark and name == title and not piece.text.endswith(".")
    if is_bare and _looks_like_title(piece, following, has_case):
        return Heading(title, _key(title), "title", piece)
    has_items = not following.section and (
        (_is_deeper(following, piece) and (bool(piece.mark) or not (following.after_blank or title.endswith("."))))
        or (piece.mark == "number" and not following.mark and not following.after_blank)
    )
    if is_problem or has_items or (is_bare and not following.section and _key(name) in names):
        sides = SIDES.intersection(_key(title)) - {"l", *_key(name)}
        return Heading(name, (*_key(name), *sorted(sides)), "item", piece)
    return None


def _looks_like_title(piece: Piece, following: Piece, has_case: bool) -> bool:
    """Of a short line that has no colon."""
    words = set(re.findall(r"\w+", piece.text.casefold()))
    is_capitals = has_case and piece.text.isupper() and not re.search(r"\d", piece.text)
    opens_list = _is_deeper(following, piece) or (
        piece.after_blank and max(map(len, words), default=0) > 4
    )  # not "NAD"
    return piece.text.startswith(("**", "==")) or (is_capitals and opens_list) or words <= _HEADING_WORDS


def _key(title: str) -> Key:
    """Shorthand is spelt out, but not a brand: "OxyContin:" is not "OxyNorm:"."""
    if _PLAN_TITLE.fullmatch(title):
        return _PLAN
    undated = _WHEN.sub("", title).upper()
    terms = split_terms(undated if find_topics(undated).drugs else spelt_out(undated), listed=False)
    telling = (term.key for term in terms if term.kind != "wording" or term.key not in _PUNCTUATION)
    return tuple(
        "medications" if key in _MEDICATIONS else key for key in telling if key.removesuffix("'s") not in _PLAIN
    )


def _depth(piece: Piece) -> tuple[int, int]:
    return piece.indent or 0, _RANKS.get(piece.mark, len(piece.mark) - 10)


def _is_deeper(piece: Piece, above: Piece) -> bool:
    return piece.indent is not None and _depth(piece) > _depth(above)


def _holds(heading: Heading, piece: Piece, opens: Heading | None, previous: Piece | None) -> bool:
    """Whether a piece, which `opens` a heading or none, still stands under an earlier heading."""
    own, is_first = heading.piece, heading.piece is previous
    if heading.style == "section":
        return not (own.mark.startswith("#") and piece.mark == own.mark)
    if piece.indent is None or (piece.after_wrap and not opens):
        return not (heading.style == "label" and opens and not (is_first and own.is_title))
    if heading.style == "label":
        return _is_deeper(piece, own) and not piece.after_blank
    if heading.style == "title":
        if opens and opens.style == "title":
            return is_first or piece.indent > (own.indent or 0)
        return is_first or not (piece.after_blank and opens and not piece.mark)
    if piece.mark or piece.indent > (own.indent or 0):
        return _is_deeper(piece, own) and (bool(own.mark) or is_first or not piece.after_blank)
    if opens and opens.style == "item" and not own.mark:
        return False
    ends_list = not own.mark and previous is not None and bool(previous.mark)
    return own.mark != "bullet" and not ends_list and (is_first or not piece.after_blank)


def _without_titles(placed: list[_Placed]) -> list[_Placed]:
    """A heading is a line too if it names a problem, says more than its name, or has nothing under it.

    A line that says nothing by itself, such as "Held." or "Dose: 25 mg", becomes part of the one before.
    """
    lines: list[_Placed] = []
    previous = None
    for one, following in zip_longest(placed, placed[1:]):
        piece, heading = one.piece, one.opens
        has_lines = following is not None and heading in following.headings
        is_plain = not piece.mark or piece.mark.startswith("##")
        is_only_name = heading and (piece.is_title or (is_plain and piece.text.strip("*_= ") == heading.title))
        if piece.section or (has_lines and is_only_name and not re.search(r"\d", piece.text)):
            previous = None
            continue
        is_heading = heading and (piece.is_title or heading.style != "label")
        leans = not (is_heading or piece.mark or piece.after_blank or any(find_topics(piece.text)))
        if previous and leans:
            lines[-1] = lines[-1]._replace(piece=joined(lines[-1].piece, piece))
        else:
            lines.append(one)
        previous = one
    return lines


_Run = list[tuple[_Placed, tuple[str, ...]]]  # lines that only a line break parts, each with its terms


def _runs(placed: list[_Placed]) -> list[_Run]:
    runs: list[_Run] = []
    for one, above in zip(placed, [None, *placed], strict=False):
        piece = one.piece
        is_open = above and not above.piece.text.endswith(".") and piece.indent is not None
        if not is_open or piece.mark or piece.after_blank or piece.label or not _is_beside(one, above):
            runs.append([])
        runs[-1].append((one, _said(piece)))
    return runs


def _is_beside(one: _Placed, above: _Placed | None) -> bool:
    return above is not None and one.headings in (above.headings, (*above.headings, above.opens))


def _rewrapped(runs: list[_Run], others: list[_Run]) -> list[_Placed]:
    """Where the other note has the same words, a line break that it lacks is only wrapping."""
    cuts = {_words(run): set(_starts(run)) for run in others}
    lines: list[_Placed] = []
    for run in runs:
        theirs = cuts.get(_words(run))
        for (one, _), start in zip(run, _starts(run), strict=False):
            if theirs is None or start in theirs:
                lines.append(one)
            else:
                lines[-1] = lines[-1]._replace(piece=joined(lines[-1].piece, one.piece))
    return lines


def _words(run: _Run) -> tuple[str, ...]:
    return tuple(key for _, keys in run for key in keys)


def _starts(run: _Run) -> Iterator[int]:
    return accumulate((len(keys) for _, keys in run), initial=0)
