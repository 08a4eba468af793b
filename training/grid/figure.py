"""The comparison figure: each row's AUROC with its interval, beside the paper's."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinexplore.outcomes.tasks import title_of
from training.grid.measures import Measures, TaskMeasures
from training.outcomes.experiment import SPLIT_NAMES

_OURS, _PAPERS = "#0072B2", "#D55E00"  # safe for colour-blind readers; the markers differ too


def draw_comparison(measures: Measures, path: Path) -> None:
    titles = {name: row.title for task in measures.tasks.values() for name, row in task.rows.items()}
    figure = Figure(figsize=(3.5 + 3.5 * len(measures.tasks), 1.8 + 0.34 * len(titles)), layout="constrained")
    panels = figure.subplots(1, len(measures.tasks), sharey=True, squeeze=False)[0]
    for axes, (task, measured) in zip(panels, measures.tasks.items(), strict=True):
        _panel(axes, measured, list(titles))
        title = f"{title_of(task)}, {measured.notes:,} {SPLIT_NAMES[measures.split]} notes"
        axes.set_title(title, fontsize="medium", parse_math=False)
    panels[0].set_yticks(range(len(titles)), titles.values(), parse_math=False)
    panels[0].set_ylim(len(titles) - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    if any("not the paper's" in departure for departure in measures.departures):
        figure.suptitle("Not the paper's data, splits or recipe: the report says which", fontsize="medium")
    figure.savefig(path, dpi=150)


def _panel(axes: Axes, measured: TaskMeasures, order: list[str]) -> None:
    rows = {order.index(name): row for name, row in measured.rows.items()}
    low, high = ([100 * getattr(row.auroc, end) for row in rows.values()] for end in ("low", "high"))
    axes.hlines(list(rows), low, high, color=_OURS)
    values = [100 * row.auroc.value for row in rows.values()]
    axes.plot(values, list(rows), "o", color=_OURS, label="Measured here, with its 95% interval")
    if paper := {place: row.paper for place, row in rows.items() if row.paper is not None}:
        axes.plot(
            list(paper.values()), list(paper), "D", color=_PAPERS, fillstyle="none", label="The paper, on MIMIC-III"
        )
    axes.set_xlabel("AUROC, %")
    axes.grid(axis="x", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
