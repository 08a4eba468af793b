"""An ensemble beside a score that is at hand, and beside other ways to combine its chunks."""

from collections.abc import Iterator

from clinexplore.cohort.comparators import AddedValue, Comparison
from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.pooling import PoolingComparison
from clinexplore.cohort.recalibration import FOLDS
from clinexplore.stats.curves import THRESHOLDS
from clinexplore.views import wording
from clinexplore.views.charts import curve
from clinexplore.views.cohort.plots import decision_plot
from clinexplore.views.markup import Content, Html, Rows, join, tag, text_table

COMPARATORS = "Does the text add anything?"
ABOUT_COMPARATORS = "Sets the models beside a score that you already have, and tests whether adding them improves it."
POOLING = "Other ways to combine chunks"
ABOUT_POOLING = "The same chunk scores, combined in other ways and judged before calibration."

_WAYS = {
    "mean": "The paper's mean: equal chunks, equal members",
    "new_tokens": "Chunks weighted by their new tokens",
    "maximum": "Each member's highest chunk",
    "first_window": "Each member's first window",
}


def comparison_lines(own: Comparison) -> Iterator[str]:
    """The verdict, then which rows it rests on."""
    if own.added:
        gain = own.added.gain
        effect = "raises" if gain.low > 0 else "lowers" if gain.high < 0 else "makes no clear change to"
        yield f"Adding the models to {own.comparator} {effect} the AUROC: {gain.bracketed('+')}."
    else:
        yield f"Too few to {'fit a combination with' if own.auroc else 'judge'} {own.comparator}: {own.not_judged}."
    left_out = ", ".join(f"{rows:,} {reason}" for reason, rows in own.left_out.items())
    account = [f"All are judged on the same {wording.count(own.notes, 'note')}."] if own.auroc else []
    account += [f"Left out: {left_out}."] if left_out else []
    account += [f"In {own.incomplete:,}, a missing input counts as normal."] if own.incomplete else []
    account += [f"Lower values of {own.comparator} are read as higher risk."] if own.reversed else []
    account += [f"Fits are logistic regressions, cross-validated in {FOLDS} folds."] if own.added else []
    yield " ".join(account)


def comparison_rows(own: Comparison, ensemble: str) -> Rows:
    """Empty if there are too few to judge."""
    if not (own.auroc and own.ensemble_auroc and own.difference):
        return []
    rows = [
        ["Score", "AUROC", "Change from the row above"],
        [own.comparator, own.auroc.bracketed(), ""],
        [ensemble, own.ensemble_auroc.bracketed(), own.difference.bracketed("+")],
    ]
    if added := own.added:
        rows.append([f"{own.comparator}, fitted", added.aurocs["comparator"].bracketed(), ""])
        rows.append(["Both, fitted", added.aurocs["both"].bracketed(), added.gain.bracketed("+")])
    return rows


def pooling_line(own: PoolingComparison) -> str:
    return f"Notes of more than one chunk: {own.long_notes:,}."


def pooling_rows(own: PoolingComparison, ensemble: str) -> Rows:
    others = ([_WAYS[way], one.auroc.bracketed(), one.difference.bracketed("+")] for way, one in own.ways.items())
    return [
        ["Combined by", "AUROC", "Difference"],
        [f"{ensemble}, as it is set up", own.auroc.bracketed(), ""],
        *others,
    ]


def comparisons(evaluation: CohortEvaluation) -> Html:
    parts: list[Content] = []
    for task, compared in evaluation.comparisons.items():
        ensemble = evaluation.predicted[task].ensemble
        for own in compared:
            (verdict, account), rows = comparison_lines(own), comparison_rows(own, ensemble)
            table = text_table(rows) if rows else None
            words = tag(
                "div",
                tag("h3", evaluation.tasks[task].definition.title),
                tag("p", verdict),
                table,
                tag("p.aside", account),
            )
            plot = _decision_curves(own, own.added, ensemble, evaluation.synthetic) if own.added else None
            parts.append(tag("div.comparison", words, plot))
    return join(parts)


def pooling(evaluation: CohortEvaluation) -> Html:
    return join(
        (
            tag("h3", evaluation.tasks[task].definition.title),
            text_table(pooling_rows(own, evaluation.predicted[task].ensemble)),
            tag("p.aside", pooling_line(own)),
        )
        for task, own in evaluation.pooling.items()
    )


def _decision_curves(own: Comparison, added: AddedValue, ensemble: str, synthetic: bool) -> Html:
    benefits, base = added.net_benefits, own.counts[1] / own.notes
    points = {key: list(zip(THRESHOLDS, values, strict=True)) for key, values in benefits.items()}
    names = {"ensemble": ensemble, "comparator": own.comparator, "both": "Both"}
    curves = [
        curve(f"{name}, fitted", points[key], [f"Net benefit {y:.3f} at a risk of {x:.0%}" for x, y in points[key]])
        for key, name in names.items()
    ]
    better = sum(both > alone for both, alone in zip(benefits["both"], benefits["comparator"], strict=True))
    summary = f"Both together beat {own.comparator} alone at {better} of {len(THRESHOLDS)} thresholds."
    return decision_plot("Decision curves" + " (synthetic)" * synthetic, curves, benefits["everyone"], base, summary)
