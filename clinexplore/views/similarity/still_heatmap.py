"""The page's heatmap as inline SVG, for where plotly's 5 MB of script would be out of place."""

import html
from base64 import b64encode
from io import BytesIO

import numpy as np
from PIL import Image

from clinexplore.similarity.comparison import EncodedSubject
from clinexplore.similarity.subject import Subject
from clinexplore.views.markup import Html, tag
from clinexplore.views.similarity.heatmap import COLOURS, heatmap

_SIDE, _BELOW, _LETTER = 380, 22, 7.4  # pixels


def still_heatmap(subject: Subject, reading: EncodedSubject) -> Html:
    """Of one note against itself."""
    layout, count = heatmap(subject, reading).layout, len(reading.matrix)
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
    cells = tag("image", href=_cells(reading), x=0.5, y=0.5, width=count, height=count, style=sharp)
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
        aria_label=f"Heatmap of {reading.encoder}. Darker is more alike.",
    )


def _cells(reading: EncodedSubject) -> str:
    """A picture with a pixel for each pair."""
    low, high = reading.scale
    shades = (255 * (reading.matrix - low) / (high - low)).clip(0, 255).round().astype(np.uint8)
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in COLOURS])
    ramp = [np.interp(range(256), np.linspace(0, 255, len(stops)), channel) for channel in stops.T]
    picture, file = Image.fromarray(shades), BytesIO()
    picture.putpalette(np.stack(ramp, axis=1).round().astype(np.uint8).tobytes())
    picture.save(file, "PNG")
    return f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"
