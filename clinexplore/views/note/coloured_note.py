"""The note as it was typed, coloured by attribution, beside its top phrases and its totals by section."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from clinexplore.explain import INTEGRATED_GRADIENTS
from clinexplore.notes.phrases import Phrase
from clinexplore.notes.spans import Span, clip
from clinexplore.outcomes.explanation import Explanation
from clinexplore.outcomes.prediction import Prediction
from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, action, tag
from clinexplore.views.note.bedside import cited_spans

_FAINTEST, _UNDERLINED = 0.06, 0.3  # shares of full colour


def coloured_note(prediction: Prediction, explanation: Explanation) -> Html:
    baseline = ", compared with a blank note" if explanation.method == INTEGRATED_GRADIENTS else ""
    return tag(
        "div.explained",
        tag("div.heading", tag("h2", _title(prediction, explanation)), _back(explanation)),
        tag(
            "p.aside",
            colour_key(),
            f" the score for {explanation.outcome}{baseline}. "
            "This shows what the model used, not what causes the outcome.",
        ),
        tag(
            "div.columns",
            tag("div.text", _passages(prediction, explanation)),
            tag("div.side", top_phrases(explanation), _sections(explanation)),
        ),
        data_method=explanation.method,
        data_complete=str(explanation.is_complete).lower(),
    )


def colour_key() -> Content:
    raises = tag("span.up.strong", "Raises", style="--depth:.6")
    return raises, " or ", tag("span.down.strong", "lowers", style="--depth:.6")


def full_colour(explanation: Explanation) -> float:
    """The score that gets the deepest shade. One outlier must not bleach the rest."""
    sizes = sorted(abs(score) for score in explanation.scores if score)
    return sizes[int(0.98 * len(sizes))] if sizes else 1.0


def _title(prediction: Prediction, explanation: Explanation) -> str:
    target = explanation.target
    members = prediction.tasks[target.task].members
    reader = target.member or ("the ensemble" if len(members) > 1 else members[0].name)
    if target.chunk is None:
        return f"The note, as {reader} read it"
    chunks = next(len(member.chunks) for member in members if target.member in (None, member.name))
    return f"Chunk {target.chunk + 1} of {chunks}, as {reader} read it"


def _back(explanation: Explanation) -> Content:
    if explanation.target.member is None and explanation.target.chunk is None:
        return None
    return action(".link", "show", "← Whole note, all models")


def _passages(prediction: Prediction, explanation: Explanation) -> Iterator[Html]:
    note, spans = explanation.note, explanation.spans
    shown = Span(0, len(note.text)) if explanation.target.chunk is None else Span(spans[0].start, spans[-1].end)
    starts = [word.span.start for word in explanation.words]
    flagged = {
        i
        for warning in prediction.warnings
        if warning.span
        for i in range(bisect_left(starts, warning.span.start), bisect_left(starts, warning.span.end))
    }
    cited, full = cited_spans(note), full_colour(explanation)
    for number, (section, reason) in enumerate(zip(note.sections, note.left_out, strict=True)):
        for part in clip([section.span], *shown):
            if reason:
                why = tag("p", f"Not read: {reason}. ", action(".link", "toggle", "Read it", data_section=number))
                yield tag("div.unread", why, part.of(note.text).rstrip())
                continue
            pieces: list[tuple[Span, str, Content]] = []
            first = bisect_left(starts, part.start)
            if first and explanation.words[first - 1].span.end > part.start:  # a chunk can start inside a word
                first -= 1
            at = min([part.start, *starts[first : first + 1]])
            for i in range(first, bisect_left(starts, part.end)):
                span = explanation.words[i].span
                word = coloured_word(explanation, i, full)
                word = tag("b", word) if span.start < section.body else word
                word = tag("mark", word, title="See the warning") if i in flagged else word
                pieces.append((span, note.text[at : span.start], word))
                at = span.end
            yield tag("span", _with_citations(pieces, cited), note.text[at : part.end])


def _with_citations(words: Iterable[tuple[Span, str, Content]], cited: Sequence[Span]) -> Iterator[Content]:
    """Each word comes with the space before it. Those of a value are wrapped, so that the page can find them."""

    def citation(word: tuple[Span, str, Content]) -> Span | None:
        i = bisect_right(cited, word[0].start, key=lambda span: span.end)
        return cited[i] if i < len(cited) and cited[i].start < word[0].end else None

    for span, group in groupby(words, citation):
        run = list(group)
        space, *rest = (piece for _, *pieces in run for piece in pieces)
        yield space
        yield tag("span.cited", rest, data_start=run[0][0].start, data_end=run[-1][0].end) if span else rest


def coloured_word(explanation: Explanation, position: int, full: float) -> str:
    word, score = explanation.words[position], explanation.scores[position]
    text, depth = word.span.of(explanation.note.text), min(abs(score) / full, 1)
    if depth < _FAINTEST or word.is_formatting:
        return text
    selector = ("span.up" if score > 0 else "span.down") + (".strong" if depth >= _UNDERLINED else "")
    return tag(selector, text, style=f"--depth:{depth:.2f}", title=wording.signed(score))


def top_phrases(explanation: Explanation) -> Content:
    def listed(title: str, direction: str, phrases: Sequence[tuple[Phrase, float]]) -> Content:
        items = [
            tag("li", tag("span", phrase.of(explanation.note.text)), tag(f"b.{direction}", wording.signed(score)))
            for phrase, score in phrases
        ]
        return (tag("h3", title, partial), tag("ol.phrases", items, data_direction=direction)) if items else None

    partial = None if explanation.is_complete else tag("span", " so far")
    raising, lowering = explanation.top_phrases()
    return listed("▲ Raises it most", "up", raising), listed("▼ Lowers it most", "down", lowering)


def _sections(explanation: Explanation) -> Content:
    note, totals = explanation.note, explanation.section_totals()
    widest = max(map(abs, [*totals, explanation.formatting_total])) or 1.0

    def amount(total: float) -> Content:
        direction = "up" if total > 0 else "down"
        bar = tag("span.swing", tag(f"i.{direction}", style=f"width:{abs(total) / widest / 2:.1%}"), aria_hidden="true")
        return bar, tag(f"b.{direction}", wording.signed(total)) if total else tag("b", "–")

    rows = [
        tag(
            "li",
            action(
                ".toggle",
                "toggle",
                section.title,
                data_section=number,
                role="checkbox",
                aria_checked=str(reason is None).lower(),
                title=f"{section.title} ({section.kind.replace('_', ' ')})",
            ),
            tag("small", "not read") if reason else amount(total),
        )
        for number, (section, reason, total) in enumerate(zip(note.sections, note.left_out, totals, strict=True))
    ]
    hint = "Headings, punctuation, placeholders and separators"
    formatting = tag("li", tag("span.formatting", "Formatting", title=hint), amount(explanation.formatting_total))
    return tag("h3", "By section", tag("span.live", " untick to leave out")), tag("ul.sections", rows, formatting)
