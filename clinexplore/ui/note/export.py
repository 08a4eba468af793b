"""The foot of the Note tab: save the analysis as a report or as JSON, with the note's text or with none of it."""

from collections.abc import Iterator
from functools import partial

import gradio as gr

from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.browser import download, saver
from clinexplore.ui.events import Steps, Updates, listen
from clinexplore.ui.note.state import NoteResult, NoteState
from clinexplore.views import messages
from clinexplore.views.markup import join, tag
from clinexplore.views.note.report import NoteReport

_ABOUT = (
    "The report is one HTML file that opens offline and prints. It explains every outcome and names the models. "
    "It leaves out What-if and the comparison."
)


class NoteExport:
    def __init__(self, pool: ModelPool, state: gr.State, predicted: gr.HTML) -> None:
        """`predicted` changes with each new result."""
        self.pool = pool
        with gr.Column(elem_classes="card"):
            gr.HTML(join(tag("h2", "Save this analysis"), messages.aside(_ABOUT)))
            with gr.Row(elem_id="files"):
                buttons = {
                    gr.Button(f"{title} {holding}", size="sm"): partial(self.save, suffix, holds_text)
                    for suffix, title in (("html", "Report"), ("json", "JSON"))
                    for holds_text, holding in ((True, "with the note's text"), (False, "with none of its text"))
                }
            self.status, self.saver = gr.HTML(elem_id="saving"), saver()
        for button, save in buttons.items():
            listen(state, [self.status, self.saver], button.click, save, [], [self.status], trigger_mode="once")
        predicted.change(None, None, self.status, js="() => ''", api_visibility="private")

    def save(self, suffix: str, holds_text: bool, state: NoteState) -> Iterator[Updates]:
        """The page's own explanation goes on meanwhile, and the two share their chunks."""
        return state.alongside(self._save(state.shown(), suffix, holds_text))

    def _save(self, result: NoteResult, suffix: str, holds_text: bool) -> Steps:
        explainer, settings = result.explainer, result.request.settings
        for done, chunks in self.pool.stepwise(explainer.work(explainer.headlines)):
            yield {self.status: messages.working("Finishing the explanations for the file…", done, chunks)}
        sections = settings.sections if result.request.chosen is None else "chosen by hand"
        report = NoteReport(
            explainer.explained(), explainer.ensemble.file, sections, settings.window, settings.overlap, holds_text
        )
        name = f"note-report-{'with' if holds_text else 'no'}-text.{suffix}"
        yield {self.status: "", self.saver: download(name, report.html() if suffix == "html" else report.json())}
