"""The fold under the note: how the result was made, and the checks that take text away."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import gradio as gr

from clinexplore.explain import Work
from clinexplore.explain.checks import DeletionCurves, OcclusionUnit, deletion_curves, occlude
from clinexplore.outcomes.explanation import Target
from clinexplore.server.handlers import Updates, showing
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.note.state import NoteResult
from clinexplore.views import messages
from clinexplore.views.note import checks

if TYPE_CHECKING:
    from clinexplore.explain.explainer import Explainer

_OFFERS: dict[str, OcclusionUnit | None] = {
    "Check this explanation": None,
    "Without each sentence": "sentence",
    "Without each section": "section",
}


class NoteChecks:
    def __init__(self) -> None:
        with gr.Accordion("Methods and checks", open=False, elem_id="checks"):
            with gr.Row(elem_id="check-buttons"):
                self.buttons = {gr.Button(title, size="sm", min_width=0): unit for title, unit in _OFFERS.items()}
            with gr.Row(elem_id="checking"):
                self.found = gr.HTML(elem_id="found")
                self.stop = gr.Button("Stop the check", size="sm", scale=0, min_width=130, elem_id="stop-check")
            self.methods = gr.HTML()

    def run(self, pool: ModelPool, shown: NoteResult, unit: OcclusionUnit | None) -> Iterator[Updates]:
        """With no unit, the check is the deletion curves."""

        def progress(steps: tuple[int, int]) -> Updates:
            return {self.found: messages.working("Running the models on the note with parts deleted…", *steps)}

        found = yield from showing(pool.stepwise(_work(shown.explainer, shown.target, unit)), progress)
        yield {self.found: checks.deletion(found) if isinstance(found, DeletionCurves) else checks.occlusion(found)}

    def waiting(self) -> Updates:
        return {self.found: messages.working("Waiting for the explanation…")}

    def failed(self, message: str) -> Updates:
        return {self.found: messages.problem(message)}

    def cleared(self) -> Updates:
        return {self.found: ""}


def _work(explainer: "Explainer", target: Target, unit: OcclusionUnit | None) -> Work[Any]:
    return occlude(explainer, target, unit) if unit else deletion_curves(explainer, target)
