"""The foot of the Note tab: save the analysis as a report or as JSON, with the note's text or with none of it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import gradio as gr

from clinexplore.server.handlers import EVENT, Updates, guarded
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.browser import download, saver
from clinexplore.ui.note.state import NoteResult, NoteState
from clinexplore.views import messages
from clinexplore.views.markup import join, tag
from clinexplore.views.note.report import NoteReport

_FORMATS = {"html": "Report", "json": "JSON"}
_ABOUT = "The report is one HTML file that opens offline and prints. It explains both outcomes and names the models."


class NoteExport:
    def __init__(self, pool: ModelPool, state: gr.State, renewed: Any) -> None:
        self.pool = pool
        with gr.Column(elem_classes="card"):
            gr.HTML(join(tag("h2", "Save this analysis"), messages.aside(_ABOUT)))
            with gr.Row(elem_id="files"):
                buttons = {
                    (suffix, holds_text): gr.Button(f"{title} {holding}", size="sm")
                    for suffix, title in _FORMATS.items()
                    for holds_text, holding in ((True, "with the note's text"), (False, "with none of its text"))
                }
            self.status = gr.HTML(elem_id="saving")
            self.saver = saver()
        for choice, button in buttons.items():
            button.click(guarded(partial(self.save, *choice), self._failed), state, [self.status, self.saver], **EVENT)
        renewed(None, None, self.status, js="() => ''", api_visibility="private")

    def save(self, suffix: str, holds_text: bool, state: NoteState) -> Iterator[Updates]:
        """This leaves `state.latest` alone, so the page's own explanation goes on, and the two share their chunks."""
        shown = state.result()
        explainer = shown.explainer
        for done, chunks in self.pool.stepwise(explainer.work(explainer.headlines)):
            yield {self.status: messages.working("Finishing the explanations for the file…", done, chunks)}
            if state.result().explainer is not explainer:
                yield self._failed("The result changed before the file was ready, so nothing was saved.")
                return
        report = _report(shown, holds_text)
        name = f"note-report-{'with' if holds_text else 'no'}-text.{suffix}"
        yield {self.status: "", self.saver: download(name, report.html() if suffix == "html" else report.json())}
        yield {self.status: gr.skip()}

    def _failed(self, message: str) -> Updates:
        return {self.status: messages.problem(message)}


def _report(shown: NoteResult, holds_text: bool) -> NoteReport:
    explainer, settings = shown.explainer, shown.request.settings
    sections = settings.sections if shown.request.chosen is None else "chosen by hand"
    return NoteReport(
        explainer.explained(), explainer.ensemble.file, sections, settings.window, settings.overlap, holds_text
    )
