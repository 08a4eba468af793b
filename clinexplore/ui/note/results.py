"""The lower part of the Note tab: its components, and the updates that put a result into them.

Nothing here sets `visible`, because Gradio can lose such an update when several come in quick succession. The style
sheet shows each part according to what it holds.
"""

from functools import partial

import gradio as gr

from clinexplore.explain import INTEGRATED_GRADIENTS, RELEVANCE
from clinexplore.explain.checks import OcclusionUnit
from clinexplore.outcomes.explanation import Target
from clinexplore.ui.browser import StaleNotice, script
from clinexplore.ui.events import Updates
from clinexplore.ui.note.form import NoteForm
from clinexplore.ui.note.state import NoteResult
from clinexplore.views import messages, wording
from clinexplore.views.markup import tag
from clinexplore.views.note.checks import methods
from clinexplore.views.note.coloured_note import coloured_note
from clinexplore.views.note.lanes import lanes
from clinexplore.views.note.summary import summary

_METHODS = [
    (f"{wording.METHOD_TITLES[RELEVANCE]}: fast", RELEVANCE),
    (f"{wording.METHOD_TITLES[INTEGRATED_GRADIENTS]}: slow, but adds up", INTEGRATED_GRADIENTS),
]
_CHECKS: dict[str, OcclusionUnit | None] = {
    "Check this explanation": None,
    "Without each sentence": "sentence",
    "Without each section": "section",
}


class NoteResults:
    def __init__(self, form: NoteForm) -> None:
        self.form, clicks, small = form, script("note/actions.js"), partial(gr.Button, size="sm", scale=0)
        with gr.Row(elem_id="predicting"):
            self.status = gr.HTML(elem_id="status", js_on_load=script("note/reveal.js"))
            self.stop_predicting = small("Stop", min_width=96, elem_id="stop-predicting")
        with gr.Column(elem_id="results"):
            self.stale = StaleNotice("Predict", [form.text], form.settings)
            self.summary = gr.HTML(js_on_load=script("note/bedside.js"))
            with gr.Column(elem_classes="card"):
                gr.HTML(tag("h2", "Chunk by chunk, model by model"))
                self.outcome = gr.Radio([], label="Outcome shown", container=False, elem_id="outcome")
                self.lanes = gr.HTML(js_on_load=clicks, elem_id="lanes")
            with gr.Column(elem_classes="card"):
                with gr.Row(elem_id="progress"):
                    self.progress = gr.HTML()
                    self.stop = small("Stop", min_width=96, elem_id="stop")
                    self.resume = small("Continue", min_width=96, elem_id="resume")
                self.note = gr.HTML(js_on_load=clicks, elem_id="explained")
                self.method = gr.Radio(_METHODS, value=RELEVANCE, label="Method", container=False, elem_id="method")
            self.whatif = gr.Column(elem_id="whatif")
            self.comparison = gr.Column(elem_id="compare")
            with gr.Accordion("Methods and checks", open=False, elem_id="checks"):
                with gr.Row(elem_id="check-buttons"):
                    self.checks = {gr.Button(title, size="sm", min_width=0): unit for title, unit in _CHECKS.items()}
                with gr.Row(elem_id="checking"):
                    self.found = gr.HTML(elem_id="found")
                    self.stop_check = small("Stop the check", min_width=130, elem_id="stop-check")
                self.methods = gr.HTML()
            self.export = gr.Column(elem_id="export")
        top = [self.status, self.stale.inputs, self.summary, self.outcome, self.lanes]
        self.outputs = [*top, self.progress, self.note, self.method, self.found, self.methods]

    def waiting(self, message: str) -> Updates:
        """The style sheet fades an earlier result meanwhile."""
        return {self.status: messages.working(message)}

    def predicting(self, chunks: tuple[int, int]) -> Updates:
        return {self.status: messages.reading(*chunks)}

    def prediction(self, result: NoteResult) -> Updates:
        inputs = dict(zip(self.form.inputs, (result.request.text, *result.request.settings), strict=True))
        return {self.status: "", self.summary: summary(result.prediction)} | self.stale.made_from(inputs)

    def show(self, result: NoteResult, target: Target, stopped: bool) -> Updates:
        """All that depends on the target. A check of another target must not stand under this one."""
        offered = result.outcomes
        chosen = next(name for name, own in offered.items() if own[:2] == target[:2])
        return self.explanation(result, target, stopped) | {
            self.outcome: gr.update(choices=list(offered), value=chosen),
            self.lanes: lanes(result.prediction, target),
            self.method: result.explainer.methods[target.task].name,
            self.found: "",
        }

    def explanation(self, result: NoteResult, target: Target, stopped: bool = False) -> Updates:
        explanation = result.explainer.so_far(target)
        progress = messages.progress(explanation.chunks_done, explanation.chunks, stopped)
        return {
            self.progress: "" if explanation.is_complete else progress,
            self.note: coloured_note(result.prediction, explanation),
            self.methods: methods(result.prediction, explanation),
        }
