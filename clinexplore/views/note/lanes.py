"""The chunk x model picture: a lane for each member along the length of the note."""

from collections.abc import Iterator, Sequence
from math import sqrt

from clinexplore.notes.note import Note
from clinexplore.notes.sections import Section
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.prediction import ChunkPrediction, Prediction, TaskPrediction
from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, action, join, save_buttons, tag

_TITLE = "Chunk by chunk"
_PALE, _DEEP = (240, 236, 250), (63, 29, 140)  # one hue, so lightness alone orders the scores
_NARROWEST = 42  # pixels: room for a chunk's score
_SHORTEST_NAMED = 0.04  # of the note: room for a number on a phone. A shorter section is named on hovering only


def lanes(prediction: Prediction, target: Target) -> Html:
    note, result = prediction.note, prediction.tasks[target.task]
    several = result.has_several_chunks
    rows = [
        _lane(note, result, target, member.name, member.chunks, member.probabilities, member.chunks[0].probabilities)
        for member in result.members
    ]
    if len(result.members) > 1:
        rows.append(_lane(note, result, target, None, result.chunks, result.raw_probabilities, result.first_window))
    named = [section for section in note.sections if section.end - section.start > _SHORTEST_NAMED * len(note.text)]
    heads = tag(
        "div.lane.heads",
        tag("span"),
        tag("div.track", _section_marks(note, named)),
        tag("span.total", "Whole note"),
        tag("span.total", "First window") if several else None,
    )
    most = max(len(member.chunks) for member in result.members)
    return tag(
        "figure.picture",
        tag("div.scroll", tag("div.lanes", heads, rows, style=f"--chunks:{most}")),
        tag("p.aside", _section_key(named), _caption(result, target.label), _legend()),
        save_buttons(_TITLE),
        data_title=_TITLE,
    )


def _lane(
    note: Note,
    result: TaskPrediction,
    target: Target,
    member: str | None,
    chunks: Sequence[ChunkPrediction],
    whole: Sequence[float],
    first: Sequence[float],
) -> Html:
    name = member or "Ensemble"
    shown = target.member == member or len(result.members) == 1
    vote = next((f"vote {m.weight:.0%}" for m in result.members if m.name == member), "average")
    rows = _stagger(chunks)
    boxes: Content = [
        action(
            ".chunk",
            "show",
            tag("b", wording.score(chunk.probabilities[target.label])),
            [" ", tag("small", f"vote {wording.share(chunk.weight)}")] if len(chunks) > 1 else None,
            data_member=member,
            data_chunk=i,
            aria_pressed=str(shown and target.chunk == i).lower(),
            aria_label=(label := _describe(name, i, chunk, target.label)),
            title=label,
            style=f"{_place(note, chunk.spans[0].start, chunk.spans[-1].end, _NARROWEST)};--row:{row};"
            + _colours(chunk.probabilities[target.label]),
        )
        for i, (chunk, row) in enumerate(zip(chunks, rows, strict=True))
    ] or tag("span.aside", "The models do not all read the same chunks.")
    return tag(
        "div.lane" if member else "div.lane.ensemble",
        action(
            ".member",
            "show",
            tag("b", name),
            tag("small", vote),
            data_member=member,
            aria_pressed=str(shown and target.chunk is None).lower(),
            title=name,
        ),
        tag("div.track", _guides(note), boxes, style=f"--rows:{max(rows, default=0) + 1}"),
        tag("b.total", wording.score(whole[target.label])),
        tag("span.total", wording.score(first[target.label])) if result.has_several_chunks else None,
    )


def _describe(name: str, index: int, chunk: ChunkPrediction, label: int) -> str:
    score = wording.score(chunk.probabilities[label])
    size = f"{chunk.tokens} tokens" if chunk.tokens else "the whole note"
    return f"{name}, chunk {index + 1}: score {score}, vote {wording.share(chunk.weight)}, {size}"


def _stagger(chunks: Sequence[ChunkPrediction]) -> list[int]:
    """A row for each chunk such that overlapping chunks never share one."""
    ends: list[int] = []
    rows = []
    for chunk in chunks:
        row = next((i for i, end in enumerate(ends) if end <= chunk.spans[0].start), len(ends))
        ends[row : row + 1] = [chunk.spans[-1].end]
        rows.append(row)
    return rows


def _section_marks(note: Note, named: list[Section]) -> Iterator[Html]:
    """The style sheet drops a title that has no room. Its number stays, and the key explains it."""
    for section, reason in zip(note.sections, note.left_out, strict=True):
        title = tag("span.long" if len(section.title) > 12 else "span", section.title)
        label = (tag("b", str(named.index(section) + 1)), title) if section in named else None
        selector = "span.mark.unread" if reason else "span.mark"
        yield tag(selector, label, style=_place(note, *section.span), title=section.title)


def _section_key(named: list[Section]) -> Content:
    entries = ((tag("span", tag("b", str(n)), f" {section.title}"), " ") for n, section in enumerate(named, 1))
    return tag("span.section-key", entries) if len(named) > 1 else None


def _guides(note: Note) -> Content:
    return (
        tag("i.guide.unread" if reason else "i.guide", style=_place(note, *section.span))
        for section, reason in zip(note.sections, note.left_out, strict=True)
    )


def _place(note: Note, start: int, end: int, narrowest: int = 0) -> str:
    """A box that is widened to `narrowest` pixels moves left, if it would pass the end of the track."""
    left, width = f"{start / len(note.text):.3%}", f"{(end - start) / len(note.text):.3%}"
    if narrowest:
        return f"left:min({left},100% - {narrowest}px);width:max({width},{narrowest}px)"
    return f"left:{left};width:{width}"


def _colours(probability: float) -> str:
    depth = sqrt(probability)  # most scores for death are small; the root tells them apart
    red, green, blue = (round(pale + depth * (deep - pale)) for pale, deep in zip(_PALE, _DEEP, strict=True))
    return f"background:rgb({red},{green},{blue});--ink:{'#fff' if depth > 0.6 else '#000'}"


def _legend() -> Html:
    return tag("span.ramp", (tag("i", f"{p:g}", style=_colours(p)) for p in (0, 0.05, 0.2, 0.5, 1)), aria_hidden="true")


def _caption(result: TaskPrediction, label: int) -> Html:
    caption = f"Each box is a chunk, with its score for {result.definition.outcomes[label]}."
    if result.calibration:
        raw = wording.score(result.raw_probabilities[label])
        caption += f" Calibration turns the average, {raw}, into {wording.value(result, label)}."
    if result.has_several_chunks:
        caption += " “First window” is what a model that stops after one chunk would say."
    return join(caption, tag("span.live", " Click a chunk or a model to see its words."), " ")
