"""One encoder's sentence x sentence heatmap: a plotly figure for the page, and a still copy for a notebook."""

import html
import textwrap
from base64 import b64encode
from bisect import bisect_left
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
from PIL import Image

from clinexplore.similarity.similarity import Sentences
from clinexplore.similarity.subject import EncodedSubject, Subject
from clinexplore.views.markup import Html, tag
from clinexplore.views.similarity.sentences import SIDE_TITLES

# ColorBrewer's YlGnBu. It darkens evenly, so it needs no colour vision, and dark is alike, as in the CRPT paper.
COLOURS = ("#ffffd9", "#edf8b1", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#253494", "#081d58")
_MOST_TITLES = 26  # along an axis; more would overprint
_MOST_WITH_VALUES = 8  # sentences of a note
_SIDE, _BELOW, _LETTER = 380, 22, 7.4  # pixels


class Block(NamedTuple):
    """A section's stretch of an axis, on which sentence n lies at n."""

    title: str
    start: float
    end: float


def heatmap(subject: Subject, encoded: EncodedSubject) -> go.Figure:
    """It holds no sentence: the page draws the hover label, which quotes them and gives every encoder's value."""
    rows, columns = encoded.matrix.shape
    with_values = subject.mode == "pairs" or max(rows, columns) <= _MOST_WITH_VALUES
    across, down = _axis(subject, len(subject.sides) - 1), _axis(subject, 0)
    if subject.mode == "note":  # the sections are named down the side already
        across |= _numbers(subject, 0) | _titled("Sentence")
    else:
        down, across = (
            axis | _titled(title) for axis, title in zip((down, across), SIDE_TITLES[subject.mode], strict=True)
        )
    return go.Figure(
        go.Heatmap(
            z=encoded.matrix,
            x0=1,
            y0=1,
            zmin=encoded.scale[0],
            zmax=encoded.scale[1],
            colorscale=COLOURS,
            showscale=False,
            texttemplate="%{z:.2f}" if with_values else None,
            hoverinfo="none",
        ),
        layout={
            "template": "none",
            "xaxis": across | {"range": [0.5, columns + 0.5]},
            "yaxis": down | {"range": [rows + 0.5, 0.5]},
            "shapes": [  # one path for all sections, since plotly is slow with many shapes
                {"type": "path", "path": path, "line": {"color": colour, "width": width}}
                for colour, width in (("rgba(255,255,255,0.9)", 2.5), ("#1e293b", 1))
                if (path := _outlines(subject))
            ],
        },
    )


def blocks(sentences: Sentences) -> list[Block]:
    """None, unless there are several."""
    starts = [span.start for span in sentences.spans]
    # A section with no sentence shares its position with the next one, which replaces it.
    titles = {at: s.title for s in sentences.sections if (at := bisect_left(starts, s.start)) < len(starts)}
    if len(titles) < 2:
        return []
    stops = [*list(titles)[1:], len(starts)]
    return [Block(title, first + 0.5, stop + 0.5) for (first, title), stop in zip(titles.items(), stops, strict=True)]


def axis_names(subject: Subject, side: int) -> dict[str, Any]:
    """What the page labels a zoomed axis from. A section's sentences are [start:end]."""
    sections = [
        {"title": _label(title), "start": int(start), "end": int(end)}
        for title, start, end in blocks(subject.sides[side])
    ]
    return {"labels": list(map(subject.label, subject.places(side))), "sections": sections}


def _outlines(subject: Subject) -> str:
    """Boxes along a note's diagonal, or a grid between two notes."""
    rows, columns = subject.sides[0], subject.sides[-1]
    if subject.mode == "note":
        return "".join(f"M{a},{a}L{b},{a}L{b},{b}L{a},{b}Z" for _, a, b in blocks(rows))
    level = (f"M0.5,{y}L{len(columns.spans) + 0.5},{y}" for _, y, _ in blocks(rows)[1:])
    upright = (f"M{x},0.5L{x},{len(rows.spans) + 0.5}" for _, x, _ in blocks(columns)[1:])
    return "".join([*level, *upright])


def _axis(subject: Subject, side: int) -> dict[str, Any]:
    count = len(subject.sides[side].spans)
    named: dict[float, str] = {}
    for title, start, end in sorted(blocks(subject.sides[side]), key=lambda block: block.start - block.end):
        if all(abs((start + end) / 2 - taken) >= count / _MOST_TITLES for taken in named):
            named[(start + end) / 2] = _label(title)
    ticks = {"tickvals": list(named), "ticktext": list(named.values())} if named else _numbers(subject, side)
    plain = {"type": "linear", "showgrid": False, "zeroline": False, "ticks": "", "ticklabelstandoff": 4}
    return plain | ticks | {"ticklabeloverflow": "allow", "minallowed": 0.5, "maxallowed": count + 0.5}


def _label(title: str) -> str:
    """Plotly reads a label as markup, but shows &quot; as it stands."""
    return html.escape(textwrap.shorten(title, 22, placeholder="…"), quote=False)


def _titled(title: str) -> dict[str, Any]:
    return {"title": {"text": title, "standoff": 8, "font": {"size": 12}}}


def _numbers(subject: Subject, side: int) -> dict[str, Any]:
    places = subject.places(side)
    step = 1 if subject.mode == "pairs" else next(n for n in (1, 2, 5, 10, 20, 50, 100, 200) if len(places) <= 9 * n)
    shown = places[step - 1 :: step]
    return {"tickvals": [place.position + 1 for place in shown], "ticktext": list(map(subject.label, shown))}


def still_heatmap(subject: Subject, encoded: EncodedSubject) -> Html:
    """One note against itself, as inline SVG, for where no script may run."""
    layout, count = heatmap(subject, encoded).layout, len(encoded.matrix)
    left = round(_LETTER * max(map(len, layout.yaxis.ticktext))) + 10

    def place(sentence: float) -> float:
        return round((sentence - 0.5) / count * _SIDE, 1)

    down = (
        tag("text", html.unescape(words), x=left - 6, y=place(at) + 4, text_anchor="end")
        for at, words in zip(layout.yaxis.tickvals, layout.yaxis.ticktext, strict=True)
    )
    across = (
        tag("text", words, x=left + place(at), y=_SIDE + 15, text_anchor="middle")
        for at, words in zip(layout.xaxis.tickvals, layout.xaxis.ticktext, strict=True)
    )
    sharp = "image-rendering:pixelated" if count <= _SIDE else None  # smaller cells are averaged, not skipped
    cells = tag("image", href=_cells(encoded), x=0.5, y=0.5, width=count, height=count, style=sharp)
    outlines = (
        tag("path", d=s.path, stroke=s.line.color, stroke_width=s.line.width * count / _SIDE, fill="none")
        for s in layout.shapes
    )
    return tag(
        "svg",
        tag("svg", cells, outlines, x=left, width=_SIDE, height=_SIDE, viewBox=f"0.5 0.5 {count} {count}"),
        tag("g", down, across, fill="currentColor", font_size=11),
        viewBox=f"0 0 {left + _SIDE + 10} {_SIDE + _BELOW}",
        role="img",
        aria_label=f"Heatmap of {encoded.encoder}. Darker is more alike.",
    )


def _cells(encoded: EncodedSubject) -> str:
    """A picture with a pixel for each pair."""
    low, high = encoded.scale
    shades = (255 * (encoded.matrix - low) / (high - low)).clip(0, 255).round().astype(np.uint8)
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in COLOURS])
    ramp = [np.interp(range(256), np.linspace(0, 255, len(stops)), channel) for channel in stops.T]
    picture, file = Image.fromarray(shades), BytesIO()
    picture.putpalette(np.stack(ramp, axis=1).round().astype(np.uint8).tobytes())
    picture.save(file, "PNG")
    return f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"
