"""How every curve is drawn: as a plotly figure inside HTML, which charts.js shows on the page and in a report."""

import html
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import plotly
import plotly.graph_objects as go

from clinexplore.views.markup import Html, save_buttons, tag

PLOTLY_JS = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"
CHARTS_JS = Path(__file__).with_suffix(".js")

# For lines of reference, such as chance.
DASHED = {"color": "#868b96", "width": 1.3, "dash": "5px,4px"}
DOTTED = DASHED | {"dash": "1.5px,3px"}

# Each colour reads on white and on near-black, and has its own dashes and marker, so that it is never the only cue.
_COLOURS = ("#8b5cf6", "#d9690f", "#0d9476", "#2882d7", "#c2569a", "#a08400")
_DASHES = ("solid", "7px,3px", "2px,3px", "9px,3px,2px,3px", "4px,5px", "12px,4px")
_MARKERS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down")
_CURVES = [
    {"line": {"dash": dash, "width": 2.2}, "marker": {"symbol": marker, "size": 7}}
    for dash, marker in zip(_DASHES, _MARKERS, strict=True)
]
_AXIS = {
    "fixedrange": True,  # so that a finger on the chart scrolls the page
    "automargin": True,
    "gridcolor": "rgba(134,139,150,0.22)",
    "zeroline": False,
    "ticklabelstandoff": 4,
    "title": {"font": {"size": 12}, "standoff": 8},
}
_LAYOUT = {
    "colorway": _COLOURS,
    "xaxis": _AXIS,
    "yaxis": _AXIS,
    "margin": {"l": 52, "r": 14, "t": 8, "b": 44},
    "font": {"family": "Inter, system-ui, 'Segoe UI', Arial, sans-serif", "size": 12, "color": "#1e293b"},
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "showlegend": True,
    "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
    "dragmode": False,
    "hoverdistance": -1,  # the nearest point, however far
    "hoverlabel": {"bgcolor": "#1e293b", "bordercolor": "#868b96", "font": {"color": "#fff"}, "align": "left"},
}
_LINE_LENGTH = 36  # characters that fit across a phone
_LEGEND_LINE = 19  # pixels


def curve(name: str, points: Sequence[tuple[float, float]], hover: Sequence[str] = (), **style: Any) -> go.Scatter:
    """A line through the points. `hover` has plain text for each point, and `style` takes any option of a Scatter.

    >>> curve("a <b> model", [(0, 0), (1, 1)], line=DASHED).name
    'a &lt;b&gt; model'
    """
    return go.Scatter(
        {"mode": "lines", "cliponaxis": False} | style,
        name=label(name),
        x=[x for x, _ in points],
        y=[y for _, y in points],
        hovertext=[f"<b>{label(name)}</b><br>{label(words)}" for words in hover],
        hoverinfo="text" if hover else "skip",
    )


def chart(
    title: str, curves: Sequence[go.Scatter], x: dict[str, Any], y: dict[str, Any], summary: str, height: int = 300
) -> Html:
    """`x` and `y` are plotly axes. `summary` says what the picture shows, wherever it can't be seen or drawn."""
    legend_lines = sum(1 + one.name.count("<br>") for one in curves)
    height += _LEGEND_LINE * max(legend_lines, 3)  # so that neighbours with short legends are of one height
    template = {"data": {"scatter": _CURVES}, "layout": _LAYOUT}
    figure = go.Figure(curves, {"template": template, "xaxis": x, "yaxis": y, "height": height})
    plot = tag(
        "plotly-chart",
        summary,
        data_figure=figure.to_json(),
        role="img",
        aria_label=f"{title}. {summary}",
        style=f"height:{height}px",
    )
    return tag("figure.chart", tag("figcaption", title), save_buttons(title), plot, data_title=title)


def chart_scripts(markup: Html) -> list[str]:
    """What a file must carry to draw the charts in this markup: nothing, if there are none."""
    return [path.read_text(encoding="utf-8") for path in (PLOTLY_JS, CHARTS_JS) if "<plotly-chart" in markup]


def label(words: str) -> str:
    """Plotly reads a label as markup, never wraps it, and shows &quot; as it stands."""
    lines = (line for paragraph in words.splitlines() for line in textwrap.wrap(paragraph, _LINE_LENGTH))
    return "<br>".join(html.escape(line, quote=False) for line in lines)
