"""Draw the loss curves of several pretraining runs."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from training.curves import read_curve
from training.runs import WORK

_PANELS = {"mlm": "Masked-word loss", "next_sentence": "Next-sentence loss", "contrast": "Contrastive loss"}
_STYLES = [("#0072b2", "--"), ("#56b4e9", "-"), ("#d55e00", ":"), ("#e69f00", "-.")]  # Okabe and Ito's colours
_POINTS = 40


def draw_curves(runs: Mapping[str, Path], path: Path) -> None:
    """A panel for each term, since their scales cannot be compared. A point is the mean over a stretch of steps."""
    curves = {name: read_curve(run / WORK / "main") for name, run in runs.items()}
    terms = [term for term in _PANELS if any(term in curve[0] for curve in curves.values())]
    figure = Figure(figsize=(3.4 * len(terms), 3.4), layout="constrained")
    panels = figure.subplots(1, len(terms), squeeze=False)[0]
    for panel, term in zip(panels, terms, strict=True):
        for (name, curve), (colour, dashes) in zip(curves.items(), _STYLES, strict=True):
            if term in curve[0]:
                points = np.array([(record["step"], record[term]) for record in curve])
                means = [stretch.mean(0) for stretch in np.array_split(points, min(_POINTS, len(points)))]
                panel.plot(*np.transpose(means), color=colour, linestyle=dashes, label=name)
        panel.set(title=_PANELS[term], xlabel="Step")
        panel.spines[["top", "right"]].set_visible(False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path, dpi=120)
