"""The fold Methods and checks: how a result was made, and what taking text away does to it."""

from collections.abc import Iterator, Sequence
from typing import Any

import plotly.graph_objects as go

from clinexplore.explain import INTEGRATED_GRADIENTS, RELEVANCE, TOLERANCE
from clinexplore.explain.checks import DELETED_SHARES, GAP_SHARES, Absence, DeletionCurves, Occlusion
from clinexplore.outcomes.explanation import Explanation
from clinexplore.outcomes.prediction import Prediction
from clinexplore.views import wording
from clinexplore.views.charts import DASHED, chart, curve
from clinexplore.views.markup import Html, fact_list, tag

_DESCRIPTIONS = {
    RELEVANCE: "Relevance propagation for transformers: gradient × input, with the attention weights, the LayerNorm "
    "scales and the activations' gates held constant in the backward pass.",
    INTEGRATED_GRADIENTS: "Integrated gradients (captum) on the input embeddings, from a chunk of [PAD] tokens, with "
    f"steps added until the error is under {TOLERANCE:.0%}.",
}
_LISTED = 8  # the rest are folded


def methods(prediction: Prediction, explanation: Explanation) -> Html:
    result = prediction.tasks[explanation.target.task]
    windows = "; ".join(
        f"{m.name}: {wording.count(len(m.chunks), 'chunk')} of up to {m.windows.size} tokens, "
        f"overlapping by {m.windows.overlap}"
        if m.windows
        else f"{m.name}: the whole note"
        for m in result.members
    )
    remarks = ""
    if explanation.without_rules:
        remarks = f" Relevance propagation does not know the architecture of {', '.join(explanation.without_rules)}."
    if additive := [m.name for m in result.members if not m.windows]:
        remarks += f" The scores of {', '.join(additive)} are exact: they are the weights that it adds up."
    facts = {
        "Ensemble": prediction.ensemble,
        "Chunks": f"{windows}.",
        "Averaging": f"The {result.average} of the chunks are averaged into each model's, and the models' into the "
        "ensemble's, by the votes shown. Calibration, if there is any, comes last.",
        "Attribution": f"{_DESCRIPTIONS[explanation.method]}{remarks} Each chunk is attributed alone, "
        f"before calibration. Its scores, in {explanation.unit}, are multiplied by its share of the vote and "
        "summed onto the words.",
        "Adding up": wording.completeness(explanation)
        if explanation.is_complete
        else "Shown once every chunk is done.",
    }
    return fact_list(facts.items())


def deletion(curves: DeletionCurves) -> Html:
    write = wording.percent if curves.calibrated else wording.score

    def deleted(name: str, values: Sequence[float], **style: Any) -> go.Scatter:
        points = list(zip((0, *DELETED_SHARES), (curves.probability, *values), strict=True))
        hover = [f"{share:.0%} of the words deleted: {write(value)}" for share, value in points]
        return curve(name, points, hover, mode="lines+markers", **style)

    at = len(GAP_SHARES) - 1
    account = (
        f"Deleting the highest-scored {GAP_SHARES[at]:.0%} of the words turns {write(curves.probability)} into "
        f"{write(curves.highest_first[at])}. Deleting as many at random gives {write(curves.at_random[at])}, and the "
        f"lowest-scored, {write(curves.lowest_first[at])}."
    )
    outcome = wording.capitalised(curves.outcome) + ("" if curves.calibrated else ", score")
    picture = chart(
        "Deletion curves",
        [
            deleted("Highest-scored words first", curves.highest_first),
            deleted("Lowest-scored words first", curves.lowest_first),
            deleted("At random", curves.at_random, line=DASHED),
        ],
        {"title": "Words deleted", "tickformat": ".0%"},
        {"title": outcome, "rangemode": "tozero", "tickformat": "~%" if curves.calibrated else None},
        account,
    )
    verdict = "✓ The ranking beats chance on this text." if curves.beats_random else "⚠ The ranking fails this check."
    method = (
        f"{wording.METHOD_TITLES[curves.method]} ranked the words. Between the first two curves, averaged from "
        f"{GAP_SHARES[0]:.0%} to {GAP_SHARES[-1]:.0%} deleted, lie {wording.signed(curves.gap)} log-odds; a ranking "
        "that knows nothing has about 0. This tests whether the colours are true to the model, not whether the model "
        "is right."
    )
    return tag("div.deletion", picture, tag("div", tag("h3", verdict), tag("p", account), tag("p.aside", method)))


def occlusion(found: Occlusion) -> Html:
    def shift(absence: Absence) -> float:
        return 0 if absence.probability is None else absence.probability - found.probability

    write = wording.percent if found.calibrated else wording.score
    ranked = sorted(found.absences, key=lambda absence: -abs(shift(absence)))
    widest = max((abs(shift(absence)) for absence in ranked), default=0) or 1.0

    def rows(absences: Sequence[Absence]) -> Iterator[Html]:
        for absence in absences:
            direction, after = "up" if shift(absence) > 0 else "down", absence.probability
            bar = tag(f"i.{direction}", style=f"width:{abs(shift(absence)) / widest / 2:.1%}")
            yield tag(
                "li",
                tag("span", absence.title or absence.span.quote(found.note.text)),
                tag("small", "nothing would be left")
                if after is None
                else (
                    tag("span.swing", bar, aria_hidden="true"),
                    tag("span.becomes", f"{write(found.probability)} becomes ", tag("b", write(after))),
                ),
            )

    rest = ranked[_LISTED:]
    measure = f"the {'risk of' if found.calibrated else 'score for'} {found.outcome}"
    in_place = " The chunks keep their boundaries, so editing the note can give a slightly different number."
    caption = f"Each {found.unit} was deleted in turn, and the models run again. The largest changes come first."
    return tag(
        "div.occlusion",
        tag("h3", f"Without this {found.unit}, ", tag("span", measure)),
        tag("ol.phrases", rows(ranked[:_LISTED])),
        tag("details", tag("summary", f"{len(rest):,} more"), tag("ol.phrases", rows(rest))) if rest else None,
        tag("p.aside", caption, in_place if found.several_chunks else None),
    )
