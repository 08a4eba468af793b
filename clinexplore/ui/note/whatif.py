"""The what-if panel. Its script decides what is open, struck and corrected; one event answers whatever it asks."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from clinexplore.notes.note import Note
from clinexplore.outcomes.prediction import Prediction
from clinexplore.server.handlers import EVENT, PRIVATE_TEXT, Updates, guarded, until_superseded
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.browser import script
from clinexplore.ui.note.state import NoteResult, NoteState
from clinexplore.ui.note.whatif_request import Question, WhatIfState, read_question
from clinexplore.views import messages
from clinexplore.views.markup import join
from clinexplore.views.whatif.panel import Answer, controls, edit_answer, receipt
from clinexplore.views.whatif.probes import age_answer, no_mention, sex_answer
from clinexplore.views.whatif.text import strikable_note
from clinexplore.views.whatif.values import value_form
from clinexplore.whatif.comparison import Comparison
from clinexplore.whatif.draft import Draft
from clinexplore.whatif.probes import age_curve, sex_pair


class WhatIfPanel:
    def __init__(self, pool: ModelPool, note_state: gr.State, renewed: Any) -> None:
        self.pool = pool
        state = gr.State(WhatIfState())
        gr.HTML(controls(), js_on_load=None)
        self.status = gr.HTML(elem_id="whatif-status", js_on_load=script("note/whatif.js"))
        with gr.Row(elem_id="whatif-panes"):
            self.note = gr.HTML(elem_id="whatif-note", js_on_load=None)
            self.text = gr.Textbox(
                label="Edited text",
                info="The result follows as you type. What you struck out stays struck.",
                lines=14,
                max_lines=14,
                autoscroll=False,
                elem_id="whatif-text",
                html_attributes=PRIVATE_TEXT,
            )
            self.headline = gr.HTML(elem_id="whatif-headline", js_on_load=None)
        self.details = gr.HTML(elem_id="whatif-details", js_on_load=None)

        outputs = [self.status, self.note, self.text, self.headline, self.details]
        ask = guarded(self.ask, lambda message: self._refusal(0, message))
        self.status.select(ask, [state, note_state, self.text], outputs, trigger_mode="multiple", **EVENT)
        renewed(None, js="() => { document.dispatchEvent(new Event('whatif-renewed')); }", api_visibility="private")

    def ask(
        self, state: WhatIfState, note_state: NoteState, text: str | None, event: gr.EventData
    ) -> Iterator[Updates]:
        question, nothing = read_question(event), {self.status: gr.skip()}
        if question.serial <= state.serial:  # overtaken on its way here
            return iter([nothing])
        state.serial = question.serial
        steps = guarded(self._steps, lambda message: self._refusal(question.serial, message))
        return until_superseded(state, steps(state, note_state, text, question), nothing)

    def _steps(
        self, state: WhatIfState, note_state: NoteState, text: str | None, question: Question
    ) -> Iterator[Updates]:
        if question.mode == "closed":
            if question.fresh:
                state.request = state.draft = None
                yield dict.fromkeys([self.note, self.text, self.headline, self.details], "")
            return
        shown = note_state.result()
        first: Updates = {}
        with state.altering:
            if question.serial < state.serial:
                return
            if question.fresh or state.request != shown.request:
                state.begin(shown)
                first[self.text] = shown.request.text
            else:
                state.alter(question, text)
            draft, edition = state.draft, state.edition
        assert draft
        if question.mode in ("strike", "values") and question.edition != edition:
            first[self.note] = join(strikable_note(draft, edition), value_form(draft))
        if first:
            yield first
        for progress, answer in self._answers(question.mode, draft, shown, note_state):
            yield {
                self.status: receipt(question.serial, progress),
                self.headline: answer.headline,
                self.details: answer.details,
            }

    def _answers(
        self, mode: str, draft: Draft, shown: NoteResult, note_state: NoteState
    ) -> Iterator[tuple[str | None, Answer]]:
        def predict(note: Note) -> Prediction:
            settings = shown.request.settings
            with self.pool.lock:
                return shown.explainer.ensemble.predict_note(note, settings.window, settings.overlap, note_state.memory)

        edited = bool(draft.changes)
        written = predict(draft.note) if edited else shown.prediction
        if mode == "sex":
            pair = sex_pair(written, predict)
            yield None, sex_answer(pair, edited) if pair else no_mention("sex")
        elif mode == "age":
            curve = None
            for curve in age_curve(written, predict):
                done, ages = len(curve.points), len(curve.ages)
                progress = messages.working(f"Reading the note at each age: {done} of {ages}", done, ages)
                yield None if curve.is_complete else progress, age_answer(curve, edited)
            if curve is None:
                yield None, no_mention("age")
        else:
            yield None, edit_answer(Comparison(shown.prediction, written, draft.changes))

    def _refusal(self, serial: int, message: str) -> Updates:
        """No number stands beside a text that it is not for."""
        return {self.status: receipt(serial), self.headline: messages.problem(message), self.details: ""}
