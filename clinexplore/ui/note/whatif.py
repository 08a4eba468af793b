"""The what-if panel. Its script decides what is open, struck and corrected; one event answers whatever it asks."""

from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

import gradio as gr
from pydantic import BaseModel, ValidationError

from clinexplore.errors import InputError
from clinexplore.notes.note import Note
from clinexplore.outcomes.prediction import Prediction
from clinexplore.outcomes.work import Work, showing
from clinexplore.server.handlers import reported
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.browser import PRIVATE_TEXT, script
from clinexplore.ui.events import Commit, Steps, TabState, Updates, listen
from clinexplore.ui.note.state import NoteResult, NoteState
from clinexplore.views import messages
from clinexplore.views.markup import Content, join
from clinexplore.views.whatif.panel import Answer, controls, edit_answer, receipt
from clinexplore.views.whatif.probes import probe_answer
from clinexplore.views.whatif.text import strikable_note
from clinexplore.views.whatif.values import sweep_choices, value_form
from clinexplore.whatif.comparison import Comparison
from clinexplore.whatif.draft import Draft
from clinexplore.whatif.probes import PROBES
from clinexplore.whatif.probing import Probed, probing
from clinexplore.whatif.sweep import most_abnormal, sweep

_WORK_TO_DRAWING = 5  # at least this much time goes to the models for each unit that goes to redrawing a probe
_ANNOUNCE = "(detail) => { document.dispatchEvent(new CustomEvent('note-predicted', { detail })); }"
_HAND_OVER = "watch('value', () => document.dispatchEvent(new CustomEvent('edit-handed', { detail: props.value })));"


class Correction(BaseModel, strict=True, frozen=True):
    mention: int
    entry: str


class Question(BaseModel, strict=True, frozen=True):
    """What the script sends. Each holds all that the visitor has done, so nothing is lost if one is superseded."""

    serial: int
    mode: str  # one of `MODES`, "closed" or "stopped"
    swept: str | None = None  # the name of the value to sweep; None for the most abnormal
    fresh: bool  # the panel holds nothing yet of the note that is shown
    typed: bool  # the text box was typed in
    edition: str  # of the text that these positions count in
    sentences: list[int]
    sections: list[int]
    corrections: list[Correction]
    draft: str | None = None  # the text that a fresh panel starts from, if another tab has handed one over


class WhatIf(NamedTuple):
    base: NoteResult
    draft: Draft
    made: Draft  # as the visitor last left it, with any corrections in sections that have since been unticked

    @property
    def edition(self) -> str:
        """Differs whenever positions among the draft's sentences, sections and values may."""
        return str(hash((self.draft.typed.text, self.draft.typed.left_out)))

    def altered(self, question: Question, text: str | None, base: NoteResult) -> "WhatIf":
        """The visitor's changes carry over to a new result for the same note, as when a section is ticked."""
        draft = self.draft
        if question.edition == self.edition:
            corrections = {one.mention: one.entry for one in question.corrections}
            draft = draft.striking(question.sentences, question.sections).correcting(corrections)
        text = (text or "") if question.typed else draft.typed.text
        made = self.made if draft is self.draft and text == draft.typed.text else None
        if base is self.base:
            draft = draft.retyped(text)
        else:
            draft = (made or draft).rebased(base.prediction.note, base.request.settings.sections, text)
        return WhatIf(base, draft, made or draft)


class WhatIfPanel:
    def __init__(self, pool: ModelPool, note_state: gr.State, predicted: gr.HTML) -> None:
        """`predicted` changes with each new result. The panel has its own state, so it stops no explanation."""
        self.pool = pool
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
        self.handed = gr.HTML(html_template="", js_on_load=_HAND_OVER, elem_classes="unseen")

        self.views = [self.note, self.text, self.headline, self.details]
        state, outputs = gr.State(TabState()), [self.status, *self.views]
        listen(state, outputs, self.status.select, self.ask, [note_state, self.text], [self.headline, self.details])
        predicted.change(None, predicted, js=_ANNOUNCE, api_visibility="private")

    def ask(self, state: TabState[WhatIf], note: NoteState, text: str | None, event: gr.EventData) -> Iterator[Updates]:
        try:
            question = Question.model_validate(getattr(event, "question", None))
        except (ValidationError, TypeError):
            raise InputError("The page sent something that what-if cannot use. Reload it.") from None
        return state.run(self._steps(None if question.fresh else state.result, note, text, question), question.serial)

    def _steps(self, earlier: WhatIf | None, note: NoteState, text: str | None, question: Question) -> Steps:
        if question.mode == "closed":
            if question.fresh:
                yield Commit(None, dict.fromkeys(self.views, ""))
            return
        if question.mode == "stopped":
            yield {self.status: receipt(question.serial, messages.aside("Stopped. Choose it again to carry on."))}
            return
        try:
            base, first = note.shown(), Updates()
            if earlier and earlier.base.request.text == base.request.text:
                whatif = earlier.altered(question, text, base)
            else:
                draft = Draft(base.prediction.note, base.request.settings.sections, base.prediction.note)
                draft = draft.retyped(question.draft) if question.draft else draft
                whatif, first[self.text] = WhatIf(base, draft, draft), question.draft or base.request.text
            if first or (question.mode in ("strike", "values") and question.edition != whatif.edition):
                first[self.note] = join(strikable_note(whatif.draft, whatif.edition), value_form(whatif.draft))
            yield Commit(whatif, first)
            yield from self._answers(question, whatif.draft, base, note)
        except Exception as error:  # no number stands beside a text that it is not for
            yield self._answered(question, None, Answer(messages.problem(reported(error))))

    def _answered(self, question: Question, progress: str | None, answer: Answer) -> Updates:
        status = receipt(question.serial, progress, is_working=bool(progress))
        return {self.status: status, self.headline: answer.headline, self.details: answer.details}

    def _answers(self, question: Question, draft: Draft, shown: NoteResult, note_state: NoteState) -> Steps:
        def predict(note: Note) -> Work[Prediction]:
            settings = shown.request.settings
            work = shown.explainer.ensemble.predicting(note, settings.window, settings.overlap, note_state.memory)
            return self.pool.stepwise(work, report_first=False)

        def reading(chunks: tuple[int, int]) -> Updates:
            return self._answered(question, messages.reading(*chunks), Answer(""))

        edited = bool(draft.changes)
        written = (yield from showing(predict(draft.note), reading)) if edited else shown.prediction
        if question.mode == "sweep":
            name = question.swept or most_abnormal(written.note)
            versions, choices = sweep(written.note, name), sweep_choices(written.note, name)
        elif question.mode in PROBES:
            versions, choices = PROBES[question.mode].versions(written.note), None
        else:
            yield self._answered(question, None, edit_answer(Comparison(shown.prediction, written, draft.changes)))
            return
        yield from self._growing(question, probing(written, versions, predict), choices, edited)

    def _growing(self, question: Question, steps: Iterator[Probed], choices: Content, edited: bool) -> Steps:
        """Curves are slow to draw, so they are drawn less often than the count goes up."""
        due = 0.0
        for probed in steps:
            done, total = len(probed.points), len(probed.versions.items)
            progress = messages.working(f"Reading each version of the note: {done} of {total}", done, total)
            if (started := monotonic()) < due and not probed.is_complete:
                yield {self.status: receipt(question.serial, progress, is_working=True)}
                continue
            headline, details = probe_answer(probed, edited)
            due = monotonic() + _WORK_TO_DRAWING * (monotonic() - started)
            answer = Answer(join(choices, headline), details)
            yield self._answered(question, None if probed.is_complete else progress, answer)
