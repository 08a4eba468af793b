"""The lower part of the Note tab: its components, and the updates that put a result into them.

Nothing here sets `visible`, because Gradio can lose such an update when several come in quick succession. The style
sheet shows each part according to what it holds.
"""

import gradio as gr

from clinexplore.explain import INTEGRATED_GRADIENTS, RELEVANCE
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.tasks import DIED, LABELS, MORTALITY, STAY
from clinexplore.server.handlers import Updates
from clinexplore.ui.browser import script
from clinexplore.ui.note.checks import NoteChecks
from clinexplore.ui.note.state import NoteResult
from clinexplore.views import messages, wording
from clinexplore.views.markup import tag
from clinexplore.views.note.checks import methods
from clinexplore.views.note.coloured_note import coloured_note
from clinexplore.views.note.lanes import lanes
from clinexplore.views.note.summary import summary

OUTCOMES = {"Death": Target(MORTALITY, LABELS[MORTALITY].index(DIED))} | {
    f"Stay {wording.class_name(name)}": Target(STAY, label) for label, name in enumerate(LABELS[STAY])
}
_METHODS = [
    (f"{wording.METHOD_TITLES[RELEVANCE]}: fast", RELEVANCE),
    (f"{wording.METHOD_TITLES[INTEGRATED_GRADIENTS]}: slow, but adds up", INTEGRATED_GRADIENTS),
]


class NoteResults:
    def __init__(self) -> None:
        clicks = script("note/actions.js")
        self.status = gr.HTML(elem_id="status", js_on_load=script("note/reveal.js"))
        with gr.Column(elem_id="results"):
            self.summary = gr.HTML(js_on_load=script("note/bedside.js"))
            with gr.Column(elem_classes="card"):
                gr.HTML(tag("h2", "Chunk by chunk, model by model"))
                self.outcome = gr.Radio(
                    list(OUTCOMES), value="Death", label="Outcome shown", container=False, elem_id="outcome"
                )
                self.lanes = gr.HTML(js_on_load=clicks, elem_id="lanes")
            with gr.Column(elem_classes="card"):
                with gr.Row(elem_id="progress"):
                    self.progress = gr.HTML()
                    self.stop = gr.Button("Stop", size="sm", scale=0, min_width=96, elem_id="stop")
                    self.resume = gr.Button("Continue", size="sm", scale=0, min_width=96, elem_id="resume")
                self.note = gr.HTML(js_on_load=clicks, elem_id="explained")
                self.method = gr.Radio(_METHODS, value=RELEVANCE, label="Method", container=False, elem_id="method")
            self.whatif = gr.Column(elem_id="whatif")
            self.checks = NoteChecks()
            self.export = gr.Column(elem_id="export")

    @property
    def outputs(self) -> list[gr.components.Component]:
        top = [self.status, self.summary, self.outcome, self.lanes]
        return [*top, self.progress, self.note, self.method, self.checks.found, self.checks.methods]

    def waiting(self, message: str) -> Updates:
        """An earlier note's numbers must not stand under a new note."""
        return {self.status: messages.working(message), self.summary: ""}

    def failed(self, message: str) -> Updates:
        return {self.status: messages.problem(message), self.summary: ""}

    def interrupted(self, message: str) -> Updates:
        """The result stands, but what was asked of it failed."""
        return {self.progress: messages.problem(message)}

    def prediction(self, shown: NoteResult) -> Updates:
        offered = {name: target for name, target in OUTCOMES.items() if target.task in shown.prediction.tasks}
        chosen = next(name for name, target in offered.items() if target[:2] == shown.target[:2])
        return {
            self.status: "",
            self.summary: summary(shown.prediction),
            self.outcome: gr.update(choices=list(offered), value=chosen),
        }

    def target(self, shown: NoteResult) -> Updates:
        """A check of another target must not stand under this one."""
        method = shown.explainer.methods[shown.target.task].name
        return {self.lanes: lanes(shown.prediction, shown.target), self.method: method} | self.checks.cleared()

    def explanation(self, shown: NoteResult, stopped: bool = False) -> Updates:
        explanation = shown.explainer.so_far(shown.target)
        progress = messages.progress(explanation.chunks_done, explanation.chunks, stopped)
        return {
            self.progress: "" if explanation.is_complete else progress,
            self.note: coloured_note(shown.prediction, explanation),
            self.checks.methods: methods(shown.prediction, explanation),
        }
