"""The sentence x sentence heatmap, and the same result in words."""

import html
import textwrap
from bisect import bisect_left

import plotly.graph_objects as go

from clinexplore.similarity.similarity import Similarity
from clinexplore.views import wording
from clinexplore.views.markup import Html, join, tag

_RULE = {"color": "white", "width": 1.5}
_MOST_TITLES = 50  # down the side; more would overprint


def heatmap(similarity: Similarity) -> go.Figure:
    sentences = similarity.sentences
    labels = [_label(i, text) for i, text in enumerate(sentences.texts)]
    starts = [span.start for span in sentences.spans]
    # A section with no sentence shares its position with the next one, which replaces it.
    titles = {at: s.title for s in sentences.sections if (at := bisect_left(starts, s.start)) < len(starts)}
    blocks = list(zip(titles, [*list(titles)[1:], len(starts)], strict=True)) if len(titles) > 1 else []
    # Annotations, not ticks: plotly would show a tick's text in place of the sentence on hovering.
    side = [
        {"text": _text(textwrap.shorten(titles[first], 26, placeholder="…")), "y": (first + stop - 1) / 2}
        | {"xref": "x domain", "x": 0, "xanchor": "right", "xshift": -4, "showarrow": False, "name": "section"}
        for first, stop in blocks
        if stop - first >= len(starts) / _MOST_TITLES
    ]
    foot = [
        {"text": str(i + 1), "x": i, "yref": "y domain", "y": 0, "yanchor": "top", "showarrow": False}
        for i in range(0, len(labels), max(len(labels) // 12, 1))
    ]
    axis = {"type": "category", "visible": False, "constrain": "domain"}
    return go.Figure(
        go.Heatmap(
            z=similarity.matrix,
            x=labels,
            y=labels,
            zmin=min(float(similarity.matrix.min()), 0),
            zmax=1,
            colorscale="Viridis",
            colorbar={"title": {"text": "cosine"}, "thickness": 12, "outlinewidth": 0, "len": 0.7},
            hovertemplate="<b>cosine %{z:.2f}</b><br>%{y}<br>%{x}<extra></extra>",
        ),
        layout={
            "template": "none",
            "margin": {"l": 190 if side else 4, "r": 70, "t": 8, "b": 24},
            "hoverlabel": {"align": "left"},
            "xaxis": axis | {"range": [-0.5, len(labels) - 0.5]},
            "yaxis": axis | {"range": [len(labels) - 0.5, -0.5], "scaleanchor": "x"},
            "annotations": side + foot,
            "shapes": [
                {"type": "rect", "x0": a - 0.5, "x1": b - 0.5, "y0": a - 0.5, "y1": b - 0.5, "line": _RULE}
                for a, b in blocks
            ],
        },
    )


def caption(similarity: Similarity) -> Html:
    cut = ", ".join(str(i + 1) for i in similarity.truncated)
    return join(
        tag("h2", "How alike are the sentences?"),
        tag(
            "p.aside",
            f"{wording.count(len(similarity.matrix), 'sentence')}, encoded by {similarity.encoder}. Boxes mark the "
            "sections. Hover to read a pair, drag to zoom. A cosine barely notices a negation or a changed number.",
        ),
        tag("p.caveat", f"Too long for the encoder, which read only the start: sentence {cut}.") if cut else None,
    )


def closest_pairs(similarity: Similarity) -> Html:
    texts = similarity.sentences.texts
    items = [
        tag(
            "li",
            tag("b", f"{cosine:.2f}"),
            tag("div", (tag("p", tag("small", f"[{i + 1}] "), texts[i]) for i in (a, b))),
        )
        for a, b, cosine in similarity.closest_pairs()
    ]
    return join(tag("h3", "Closest pairs"), tag("ol.pairs", items)) if items else join()


def _label(index: int, sentence: str) -> str:
    """Numbered, because plotly merges equal labels into one row."""
    return "<br>".join(map(_text, textwrap.wrap(f"[{index + 1}] {sentence[:400]}", 46, max_lines=6, placeholder=" …")))


def _text(words: str) -> str:
    """Plotly reads labels as markup, but shows &quot; as it stands."""
    return html.escape(words, quote=False)
