"""What-if's views of the text: the note with sentences to strike, and before and after side by side."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from clinexplore.notes.edits import Change
from clinexplore.notes.spans import Span
from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, first_few, tag
from clinexplore.whatif.draft import Draft

_CONTEXT = 48  # characters on each side of a change
_OPEN_ROWS = 8


def strikable_note(draft: Draft, edition: str) -> Html:
    """The page's script keeps `aria-pressed`, and sends the `edition` back with the positions of what is struck."""
    hint = "Click a sentence or a heading to strike it out, and again to restore it. By keyboard: arrows and Enter."
    return tag(
        "div.strikable",
        tag("p.aside", hint),
        tag("div.sheet", _sections(draft), role="group", aria_label="Sentences and sections to strike out"),
        data_edition=edition,
    )


def _sections(draft: Draft) -> Iterator[Html]:
    note, starts = draft.typed, [sentence.start for sentence in draft.typed.sentences]
    first_read = note.left_out.index(None)
    for number, (section, reason) in enumerate(zip(note.sections, note.left_out, strict=True)):
        if reason:
            yield tag("div.passed", tag("p", f"Not read: {reason}."), section.span.of(note.text).strip())
            continue
        heading = note.text[section.start : section.body].strip()
        pieces: list[Content] = [
            tag(
                "b.strike" if heading else "b.strike.untitled",
                heading or section.title,
                role="button",
                tabindex=0 if number == first_read else -1,
                aria_label=f"Whole section: {section.title}",
                aria_pressed=str(number in draft.sections).lower(),
                data_section=number,
            )
        ]
        at = section.body
        for i in range(bisect_left(starts, section.start), bisect_left(starts, section.end)):
            sentence, pressed = note.sentences[i], str(i in draft.sentences).lower()
            words = sentence.of(note.text)
            pieces += [
                note.text[at : sentence.start],
                tag("span.strike", words, role="button", tabindex=-1, aria_pressed=pressed, data_sentence=i),
            ]
            at = sentence.end
        yield tag("div.part", pieces, note.text[at : section.end].rstrip())


def side_by_side(text: str, changes: Sequence[Change], before: str = "Before", after: str = "After") -> Html:
    """Each change among its neighbouring words. Changes that are close share a row."""
    groups = _groups(changes)
    starts = [0, *(group[-1].span.end for group in groups)]
    ends = [*(group[0].span.start for group in groups[1:]), len(text)]
    rows = [_row(text, group, Span(start, end)) for group, start, end in zip(groups, starts, ends, strict=False)]
    more = rows[_OPEN_ROWS:]
    return tag(
        "div.difference",
        tag("div.pair.heads", tag("b", before), tag("b", after)),
        rows[:_OPEN_ROWS],
        tag("details", tag("summary", wording.count(len(more), "more passage")), more) if more else None,
    )


def quotes(text: str, spans: Sequence[Span], most: int = 8) -> Content:
    """Each wording once."""
    wordings = {span.quote(text).lower(): span.quote(text) for span in spans}
    return first_few([tag("q", quote) for quote in wordings.values()], most)


def in_context(text: str, span: Span) -> Html:
    return tag("li", _lead(text, span.start, 0), tag("b", span.of(text)), _trail(text, span.end, len(text)))


def among_words(text: str, span: Span) -> str:
    """The span with its neighbours, on one line."""
    return " ".join((_lead(text, span.start, 0) + span.of(text) + _trail(text, span.end, len(text))).split())


def _groups(changes: Sequence[Change]) -> list[list[Change]]:
    groups: list[list[Change]] = []
    for change in changes:
        if groups and change.span.start - groups[-1][-1].span.end <= _CONTEXT and len(groups[-1]) < 12:
            groups[-1].append(change)
        else:
            groups.append([change])
    return groups


def _row(text: str, changes: Sequence[Change], room: Span) -> Html:
    """The context stays within `room`, since the words beyond it belong to other rows' changes."""
    before: list[Content] = [_lead(text, changes[0].span.start, room.start)]
    after, at = list(before), changes[0].span.start
    for span, new in changes:
        before += [text[at : span.start], _marked("del", span.of(text))]
        after += [text[at : span.start], _marked("ins", new)]
        at = span.end
    trail = _trail(text, at, room.end)
    return tag("div.pair", tag("p", before, trail), tag("p", after, trail))


def _marked(name: str, words: str) -> Content:
    inner = words.strip()
    if not inner:
        return words or tag("i.gap", aria_hidden="true")
    return " " if words[0].isspace() else None, tag(name, inner), " " if words[-1].isspace() else None


def _lead(text: str, at: int, earliest: int) -> str:
    start = max(at - _CONTEXT, earliest)
    return "… " + re.sub(r"^\S*\s", "", text[start:at]) if start else text[:at]


def _trail(text: str, at: int, latest: int) -> str:
    end = min(at + _CONTEXT, latest)
    return re.sub(r"\s\S*\Z", "", text[at:end]) + " …" if end < len(text) else text[at:]
