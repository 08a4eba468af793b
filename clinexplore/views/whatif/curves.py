"""Each outcome as a curve over an age or a value, for the ensemble and for its members."""

from collections.abc import Iterator, Sequence
from math import log10
from typing import Any, NamedTuple

import plotly.graph_objects as go

from clinexplore.outcomes.prediction import TaskPrediction
from clinexplore.views import wording
from clinexplore.views.charts import DASHED, chart, curve, label
from clinexplore.views.markup import Html, tag
from clinexplore.whatif.probing import Axis, Probed

_BAND: dict[str, Any] = {"fill": "toself", "fillcolor": "rgba(13,148,118,0.14)", "line": {"width": 0}}
_RING = {"symbol": "circle-open", "size": 15, "color": "#868b96", "line": {"width": 2.5}}
_MARGIN = 0.04  # of the axis, at each end
_LEAST_TOP = 0.05  # so that a flat curve near 0 looks flat


class _Line(NamedTuple):
    name: str
    values: Sequence[float]  # for each point that is done
    written: float | None = None  # for the note as it is, on the line that is to be marked


def curves(probed: Probed) -> Html:
    return tag("div.charts.curves", (_charts(probed, written) for written in probed.written.tasks.values()))


def _charts(probed: Probed, written: TaskPrediction) -> Iterator[Html]:
    """Members are not calibrated, so their scores get a chart of their own."""
    task, headline = written.definition, written.headline
    results = [point.comparison.after.tasks[task.name] for point in probed.points]
    names = {1: wording.capitalised(task.outcomes[1])} if task.is_binary else dict(enumerate(task.class_names))
    own = {headline: written.probabilities[headline]}
    lines = [_Line(name, [r.probabilities[i] for r in results], own.get(i)) for i, name in names.items()]
    title = task.title + (", if the patient survives" if task.given_survival else "")
    yield _chart(probed, title, lines, bool(written.calibration))
    if len(written.members) > 1:
        lines = [
            _Line("Ensemble", [r.raw_probabilities[headline] for r in results], written.raw_probabilities[headline])
        ]
        lines += [
            _Line(member.name, [r.members[i].probabilities[headline] for r in results])
            for i, member in enumerate(written.members)
        ]
        title = f"{wording.short_outcome(task, headline)}, model by model"
        yield _chart(probed, title, lines, False, "Score before calibration" if written.calibration else "Score")


def _chart(probed: Probed, title: str, lines: Sequence[_Line], calibrated: bool, measure: str = "Score") -> Html:
    axis, versions = probed.versions.axis, [point.version for point in probed.points]
    assert axis
    in_words, drawn, summaries = wording.percent if calibrated else wording.score, [], []
    for line in lines:
        hover = [f"{version.name}: {in_words(value)}" for version, value in zip(versions, line.values, strict=True)]
        points = [(version.position, value) for version, value in zip(versions, line.values, strict=True)]
        faded = {"opacity": [0.3 if version.at_odds else 1 for version in versions]}
        drawn.append(curve(line.name, points, hover, mode="lines+markers", marker=faded))
        summaries += [f"{line.name}. {hover[0]}. {hover[-1]}."] if hover else []
    written = next(line.written for line in lines if line.written is not None)
    top = min(max(_LEAST_TOP, 1.1 * max([written, *(value for line in lines for value in line.values)])), 1)
    ends = probed.versions.items[0].position, probed.versions.items[-1].position
    y = {"title": "Probability", "tickformat": "~%"} if calibrated else {"title": measure}
    marks = _marks(axis, ends, top, written)
    height = 215 + 19 * max(4 - len(lines), 0)  # a short legend leaves its room to the plot
    return chart(title, [*drawn, *marks], _x(axis, ends), y | {"range": (0, top)}, " ".join(summaries), height)


def _marks(axis: Axis, ends: tuple[float, float], top: float, written: float) -> Iterator[go.Scatter]:
    if axis.own is not None:
        name = f"This patient, {axis.own:,.10g}"
        yield curve(name, [(axis.own, 0), (axis.own, top)], line=DASHED)
        yield curve(name, [(axis.own, written)], mode="markers", marker=_RING, showlegend=False)
    if axis.normal:
        low, high = (f"{float(f'{end:.3g}' if end < 100 else f'{end:.4g}'):,.10g}" for end in axis.normal)
        words = f"up to {high}" if axis.normal.low == 0 else low if low == high else f"{low} to {high}"
        left, right = max(axis.normal.low, ends[0] / 4), axis.normal.high  # a logarithmic axis has no 0
        if left == right:  # one value is normal, and a band needs a width
            left, right = (left + side * _MARGIN / 2 * (ends[1] - ends[0]) for side in (-1, 1))
        yield curve(f"Normal for an adult, {words}", [(left, 0), (left, top), (right, top), (right, 0)], **_BAND)


def _x(axis: Axis, ends: tuple[float, float]) -> dict[str, Any]:
    low, high = map(log10, ends) if axis.logarithmic else ends
    margin = _MARGIN * (high - low)
    x = {"title": label(axis.title), "range": (low - margin, high + margin), "tickformat": ",~r"}
    return x | {"type": "log", "dtick": "D2", "title": label(f"{axis.title} (log scale)")} if axis.logarithmic else x
