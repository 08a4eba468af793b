"""The foot of the Cohort tab: save the scores, or the figures as a report or as JSON."""

from collections.abc import Iterator
from functools import partial

import gradio as gr

from clinexplore.cohort.export import csv_bytes, xlsx_bytes
from clinexplore.server.handlers import EVENT, Handler, Updates, guarded
from clinexplore.ui.browser import download, saver
from clinexplore.ui.cohort.results import CohortResults
from clinexplore.ui.cohort.state import CohortState
from clinexplore.views import messages
from clinexplore.views.cohort.report import LISTED, cohort_json, cohort_report
from clinexplore.views.markup import join, tag

_REPORT = (
    "The report is one HTML file that opens offline and prints. With text, it lists the ids and the opening words of "
    f"the first {LISTED} notes, as they are sorted above."
)
_TABLES = {"csv": csv_bytes, "xlsx": xlsx_bytes}


class CohortExport:
    def __init__(self, state: gr.State, results: CohortResults) -> None:
        gr.HTML(join(tag("h2", "Save these results"), messages.aside(_REPORT)))
        with gr.Row(elem_classes="cohort-buttons"):
            saves: dict[gr.Button, Handler[...]] = {
                gr.Button("Report with notes' text", size="sm"): partial(self.save_report, True),
                gr.Button("Report with no id or text", size="sm"): partial(self.save_report, False),
                gr.Button("Figures as JSON", size="sm"): self.save_json,
            }
        with gr.Row(elem_classes="cohort-buttons"):
            tables = {gr.Button(f"Scores as {kind}", size="sm"): kind.lower() for kind in ("CSV", "xlsx")}
            with_text = gr.Checkbox(label="Add each note's text to the scores", container=False)
        self.status, self.saver = gr.HTML(), saver()
        outputs = [self.status, self.saver]
        for button, save in saves.items():
            button.click(guarded(save, self._failed), [state, results.threshold], outputs, **EVENT)
        for button, suffix in tables.items():
            button.click(guarded(partial(self.save_scores, suffix), self._failed), [state, with_text], outputs, **EVENT)

    def save_report(self, holds_text: bool, state: CohortState, threshold: float) -> Iterator[Updates]:
        shown = state.result()
        notes = shown.listing.page(shown.order, shown.ascending, 0, LISTED) if holds_text else None
        name = f"cohort-report-{'with' if holds_text else 'no'}-text.html"
        yield self._saved(name, cohort_report(shown.whole, threshold, notes))

    def save_json(self, state: CohortState, _threshold: float) -> Iterator[Updates]:
        yield self._saved("cohort-figures.json", cohort_json(state.result().whole))

    def save_scores(self, suffix: str, state: CohortState, with_text: bool) -> Iterator[Updates]:
        listing = state.result().listing
        content = _TABLES[suffix](listing.scored, listing.texts if with_text else None)
        yield self._saved(f"scores{'-with-text' if with_text else ''}.{suffix}", content)

    def _saved(self, name: str, content: str | bytes) -> Updates:
        return {self.status: "", self.saver: download(name, content)}

    def _failed(self, message: str) -> Updates:
        return {self.status: messages.problem(message)}
