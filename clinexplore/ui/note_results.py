"""The lower part of the Note tab: its components, and the updates that put a result into them."""

import gradio as gr

from clinexplore.explain.explanation import Target
from clinexplore.outcomes.tasks import DIED, LABELS, MORTALITY, STAY
from clinexplore.ui.handlers import STATIC, Updates
from clinexplore.ui.visit import Shown
from clinexplore.views import messages, wording
from clinexplore.views.coloured_note import coloured_note
from clinexplore.views.lanes import lanes
from clinexplore.views.markup import tag
from clinexplore.views.methods import methods
from clinexplore.views.summary import summary

OUTCOMES = {"Death": Target(MORTALITY, LABELS[MORTALITY].index(DIED))} | {
    f"Stay {wording.class_name(name)}": Target(STAY, label) for label, name in enumerate(LABELS[STAY])
}
_OFFER = "For real notes, the clinical pair is the better choice: it learnt mortality from MIMIC's hospital notes."


class NoteResults:
    def __init__(self, clinical_mb: int | None) -> None:
        clicks = (STATIC / "actions.js").read_text(encoding="utf-8")
        self.status = gr.HTML(elem_id="status", js_on_load=(STATIC / "reveal.js").read_text(encoding="utf-8"))
        with gr.Column(visible="hidden", elem_id="results") as self.panel:
            self.summary = gr.HTML(js_on_load=None)
            with gr.Row(visible=False, elem_id="offer") as self.offer:
                gr.HTML(messages.aside(_OFFER))
                self.use_clinical = gr.Button(
                    f"Use clinical (about {clinical_mb} MB, once)", size="sm", scale=0, min_width=260
                )
            with gr.Column(elem_classes="card"):
                gr.HTML(tag("h2", "Chunk by chunk, model by model"))
                self.outcome = gr.Radio(
                    list(OUTCOMES), value="Death", label="Outcome shown", container=False, elem_id="outcome"
                )
                self.lanes = gr.HTML(js_on_load=clicks, elem_id="lanes")
            with gr.Column(elem_classes="card"):
                with gr.Row(visible=False, elem_id="progress") as self.progress_row:
                    self.progress = gr.HTML()
                    self.stop = gr.Button("Stop", size="sm", scale=0, min_width=96)
                    self.resume = gr.Button("Continue", size="sm", scale=0, min_width=96, visible=False)
                self.note = gr.HTML(js_on_load=clicks, elem_id="explained")
            with gr.Accordion("Methods and checks", open=False):
                self.methods = gr.HTML()

    @property
    def components(self) -> list[gr.blocks.Block]:
        return list(vars(self).values())

    def waiting(self, message: str) -> Updates:
        """An earlier note's numbers must not stand under a new note."""
        return {self.status: messages.working(message), self.panel: gr.update(visible="hidden")}

    def failed(self, message: str) -> Updates:
        return {self.status: messages.problem(message), self.panel: gr.update(visible="hidden")}

    def interrupted(self, message: str) -> Updates:
        """The result stands, but what was asked of it failed."""
        hidden = gr.update(visible=False)
        shown = {self.progress: messages.problem(message), self.progress_row: gr.update(visible=True)}
        return shown | {self.stop: hidden, self.resume: dict(hidden)}

    def prediction(self, shown: Shown, offer_clinical: bool) -> Updates:
        offered = {name: target for name, target in OUTCOMES.items() if target.task in shown.prediction.tasks}
        chosen = next(name for name, target in offered.items() if target[:2] == shown.target[:2])
        return {
            self.status: "",
            self.panel: gr.update(visible=True),
            self.summary: summary(shown.prediction),
            self.offer: gr.update(visible=offer_clinical),
            self.outcome: gr.update(choices=list(offered), value=chosen),
        }

    def explanation(self, shown: Shown, stopped: bool = False) -> Updates:
        explanation = shown.explainer.so_far(shown.target)
        done, total = explanation.chunks_done, explanation.chunks
        progress = messages.working(f"Explaining: {done} of {wording.count(total, 'chunk')} done", done, total)
        if stopped:
            progress = messages.aside(
                f"Stopped after {done} of {wording.count(total, 'chunk')}: the colours are incomplete."
            )
        return {
            self.lanes: lanes(shown.prediction, shown.target),
            self.note: coloured_note(shown.prediction, explanation),
            self.methods: methods(shown.prediction, explanation),
            self.progress_row: gr.update(visible=not explanation.is_complete),
            self.progress: progress,
            self.stop: gr.update(visible=not stopped),
            self.resume: gr.update(visible=stopped),
        }
