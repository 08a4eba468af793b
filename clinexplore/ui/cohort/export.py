"""The foot of the Cohort tab: save the scores, or the figures as a report or as JSON."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import gradio as gr

from clinexplore.cohort.export import csv_bytes, xlsx_bytes
from clinexplore.ui.browser import download, saver
from clinexplore.ui.cohort.state import CohortState
from clinexplore.ui.events import Updates, listen
from clinexplore.views import messages
from clinexplore.views.cohort.report import LISTED, cohort_json, cohort_report
from clinexplore.views.markup import join, tag

_REPORT = (
    "The report is one HTML file that opens offline and prints. With text, it lists the ids and the opening words of "
    f"the first {LISTED} notes, as they are sorted above."
)
_TABLES = {"CSV": csv_bytes, "xlsx": xlsx_bytes}


class CohortExport:
    def __init__(self, state: gr.State, threshold: gr.Slider) -> None:
        gr.HTML(join(tag("h2", "Save these results"), messages.aside(_REPORT)))
        with gr.Row(elem_classes="cohort-buttons"):
            saves: dict[gr.Button, Any] = {
                gr.Button("Report with notes' text", size="sm"): partial(self.save_report, True),
                gr.Button("Report with no id or text", size="sm"): partial(self.save_report, False),
                gr.Button("Figures as JSON", size="sm"): self.save_json,
            }
        with gr.Row(elem_classes="cohort-buttons"):
            saves |= {gr.Button(f"Scores as {kind}", size="sm"): partial(self.save_scores, kind) for kind in _TABLES}
            self.with_text = gr.Checkbox(label="Add each note's text to the scores", container=False)
        self.status, self.saver = gr.HTML(), saver()
        on = partial(listen, state, [self.status, self.saver], trigger_mode="once")
        for button, save in saves.items():
            on(button.click, save, [threshold, self.with_text], [self.status])

    def save_report(self, holds_text: bool, state: CohortState, threshold: float, _: bool) -> Iterator[Updates]:
        shown = state.shown()
        notes = shown.ranking.page(shown.view.order, shown.view.ascending, 0, LISTED) if holds_text else None
        name = f"cohort-report-{'with' if holds_text else 'no'}-text.html"
        yield self._saved(name, cohort_report(shown.whole, threshold, notes))

    def save_json(self, state: CohortState, *_: Any) -> Iterator[Updates]:
        yield self._saved("cohort-figures.json", cohort_json(state.shown().whole))

    def save_scores(self, kind: str, state: CohortState, _: float, with_text: bool) -> Iterator[Updates]:
        ranking = state.shown().ranking
        content = _TABLES[kind](ranking.scored, ranking.texts if with_text else None)
        yield self._saved(f"scores{'-with-text' if with_text else ''}.{kind.lower()}", content)

    def _saved(self, name: str, content: str | bytes) -> Updates:
        return {self.status: "", self.saver: download(name, content)}
