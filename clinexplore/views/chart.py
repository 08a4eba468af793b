"""A line chart as inline SVG. It needs no script, so it looks the same on the page, in a report and on paper."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import ceil, floor, log10
from typing import NamedTuple

from clinexplore.views.markup import Content, Html, tag

_WIDTH, _LEFT, _RIGHT, _TOP, _BELOW, _LEGEND_ROW = 400, 56, 14, 32, 44, 18
# Each reads on white and on near-black, and has its own dashes, so that colour is never the only cue.
_PENS = (
    ("#8b5cf6", None),
    ("#d9690f", "7 3"),
    ("#2882d7", "2 3"),
    ("#0d9476", "9 3 2 3"),
    ("#c2569a", "4 5"),
    ("#a08400", "12 4"),
)
_REFERENCE_DASHES = ("4 4", "1 3")


class Point(NamedTuple):
    x: float
    y: float
    hover: str | None = None  # a point that has this is drawn as a dot
    interval: tuple[float, float] | None = None  # of y


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    joined: bool = True
    reference: bool = False  # chance, or perfection: thin and grey


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[float]  # the first and the last are its ends
    label: Callable[[float], str] = "{:g}".format

    def share(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


def round_ticks(low: float, high: float, most: int = 6) -> list[float]:
    """At most `most` round numbers, evenly spaced, from `low` or below to `high` or above."""
    high = max(high, low + 1e-3)
    steps = (unit * 10.0**power for power in count(floor(log10((high - low) / most))) for unit in (1, 2, 5))
    step = next(step for step in steps if ceil(high / step - 1e-9) - floor(low / step + 1e-9) < most)
    return [round(i * step, 10) for i in range(floor(low / step + 1e-9), ceil(high / step - 1e-9) + 1)]


def chart(title: str, x: Axis, y: Axis, series: Sequence[Series], summary: str, height: int = 230) -> Html:
    """`summary` says in words what the picture shows, for those who cannot see it. `height` is the plotted area's."""
    width = _WIDTH - _LEFT - _RIGHT
    whole = _TOP + height + _BELOW + _LEGEND_ROW * len(series) + 4

    def place(point: Point) -> tuple[float, float]:
        return round(x.share(point.x) * width, 1), round((1 - y.share(point.y)) * height, 1)

    pens = list(_pens(series))
    marks = [_marks(one, pen, place) for one, pen in zip(series, pens, strict=True)]
    picture = tag(
        "svg",
        _text(title, 0, 16, "start", font_size=13.5, font_weight=600),
        tag("g", _frame(x, y, width, height), transform=f"translate({_LEFT} {_TOP})"),
        # An inner <svg> clips whatever leaves the axes; the margin leaves room for a dot on the edge.
        tag(
            "svg",
            marks[::-1],
            x=_LEFT - 5,
            y=_TOP - 5,
            width=width + 10,
            height=height + 10,
            viewBox=f"-5 -5 {width + 10} {height + 10}",
        ),
        tag("g", _legend(series, pens), transform=f"translate({_LEFT} {_TOP + height + _BELOW + 8})"),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {_WIDTH} {whole}",
        font_size=11.5,
        role="img",
        aria_label=f"{title}. {summary}",
    )
    return tag("figure.chart", picture, save_buttons(title), data_title=title)


def save_buttons(title: str) -> Html:
    """The page's script saves the picture of the <figure> that holds these."""
    buttons = (
        tag("button", kind.upper(), type="button", data_save=kind, aria_label=f"Save {title} as {kind.upper()}")
        for kind in ("png", "svg")
    )
    return tag("span.save", buttons)


def _pens(series: Sequence[Series]) -> Iterator[dict[str, object]]:
    lines, references = count(), count()
    for one in series:
        if one.reference:
            dashes = _REFERENCE_DASHES[next(references) % len(_REFERENCE_DASHES)]
            yield {"stroke": "#868b96", "stroke_width": 1.3, "stroke_dasharray": dashes}
        else:
            colour, own_dashes = _PENS[next(lines) % len(_PENS)]
            yield {"stroke": colour, "stroke_width": 2, "stroke_dasharray": own_dashes}


def _marks(series: Series, pen: dict[str, object], place: Callable[[Point], tuple[float, float]]) -> list[Html]:
    marks = []
    if series.joined:
        corners = dict.fromkeys("{},{}".format(*place(point)) for point in series.points)
        marks.append(tag("polyline", points=" ".join(corners), fill="none", stroke_linejoin="round", **pen))
    for point in series.points:
        left, top = place(point)
        if point.interval:
            low, high = (place(Point(point.x, end))[1] for end in point.interval)
            marks.append(tag("line", x1=left, x2=left, y1=low, y2=high, stroke=pen["stroke"], stroke_opacity=0.6))
        if point.hover:
            marks.append(tag("circle", tag("title", point.hover), cx=left, cy=top, r=3.5, fill=pen["stroke"]))
    return marks


def _frame(x: Axis, y: Axis, width: int, height: int) -> Iterator[Content]:
    faint = {"stroke": "currentColor", "stroke_opacity": 0.12}
    for tick in x.ticks:
        at = round(x.share(tick) * width, 1)
        yield tag("line", x1=at, x2=at, y1=0, y2=height, **faint), _text(x.label(tick), at, height + 16)
    for tick in y.ticks:
        at = round((1 - y.share(tick)) * height, 1)
        yield tag("line", x1=0, x2=width, y1=at, y2=at, **faint), _text(y.label(tick), -7, at + 4, "end")
    yield _text(x.title, width / 2, height + 34)
    yield _text(y.title, -height / 2, 12 - _LEFT, transform="rotate(-90)")


def _legend(series: Sequence[Series], pens: Sequence[dict[str, object]]) -> Iterator[Content]:
    for row, (one, pen) in enumerate(zip(series, pens, strict=True)):
        at = row * _LEGEND_ROW
        line, dot = (
            tag("line", x1=0, x2=26, y1=at, y2=at, **pen),
            tag("circle", cx=13, cy=at, r=3.5, fill=pen["stroke"]),
        )
        yield line if one.joined else dot, _text(one.name, 34, at + 4, "start")


def _text(words: str, x: float, y: float, anchor: str = "middle", **style: object) -> Html:
    return tag("text", words, x=x, y=y, text_anchor=anchor, fill="currentColor", **style)
