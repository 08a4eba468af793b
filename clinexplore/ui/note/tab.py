"""The Note tab's events: predict, then explain chunk by chunk until the visitor asks for something else."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any

import gradio as gr

from clinexplore.errors import InputError
from clinexplore.explain import check_method
from clinexplore.explain.checks import OcclusionUnit
from clinexplore.notes.note import Note
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.server.handlers import EVENT, Updates, guarded, showing, until_superseded
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.note.export import NoteExport
from clinexplore.ui.note.form import NoteForm, read_settings, read_upload
from clinexplore.ui.note.results import OUTCOMES, NoteResults
from clinexplore.ui.note.state import NoteResult, NoteState, Request, nearest_target
from clinexplore.ui.note.whatif import WhatIfPanel
from clinexplore.views import messages

_WORK_TO_DRAWING = 10  # at least this much time goes to the models for each unit that goes to redrawing the note


class NoteTab:
    def __init__(self, pool: ModelPool, privacy_notice: str) -> None:
        self.pool = pool
        self.state = gr.State(NoteState())
        self.form = form = NoteForm(pool.ensembles, privacy_notice)
        self.results = results = NoteResults()

        with results.whatif:
            WhatIfPanel(pool, self.state, results.summary.change)
        with results.export:
            NoteExport(pool, self.state, results.summary.change)

        on = self._on
        submits = [form.predict.click, form.text.submit, form.window.submit, form.overlap.submit]
        on(submits, self.predict, [form.text, *form.settings], results.failed)
        on([form.ensemble.input, form.sections.input], self.predict_again, [form.text, *form.settings], results.failed)
        for button, text in form.examples.items():
            on([button.click], partial(self.fill, text), form.settings, results.failed)
        on([form.upload.upload], self.open_file, [form.upload, *form.settings], results.failed)
        on([results.lanes.select, results.note.select], self.act, [], results.interrupted)
        on([results.outcome.input], self.pick_outcome, [results.outcome], results.interrupted)
        on([results.method.input], self.pick_method, [results.method], results.interrupted)
        for button, unit in results.checks.buttons.items():
            on([button.click], partial(self.check, unit), [], results.checks.failed)
        on([results.stop.click, results.checks.stop.click], self.stop, [], results.interrupted)
        on([results.resume.click], self.resume, [], results.interrupted)

    @property
    def outputs(self) -> list[Any]:
        return [self.form.text, *self.form.settings, *self.results.outputs]

    def _on(self, triggers: list[Any], run: Callable[..., Iterator[Updates]], inputs: list[Any], failed: Any) -> None:
        gr.on(triggers, guarded(run, failed), [self.state, *inputs], self.outputs, trigger_mode="multiple", **EVENT)

    def predict(self, state: NoteState, text: str | None, *settings: Any) -> Iterator[Updates]:
        return self._until_superseded(state, self._predict_anew(state, text or "", settings))

    def predict_again(self, state: NoteState, text: str | None, *settings: Any) -> Iterator[Updates]:
        yield from self.predict(state, text, *settings) if text and state.latest else [self._nothing()]

    def fill(self, text: str, state: NoteState, *settings: Any) -> Iterator[Updates]:
        yield {self.form.text: text}
        yield from self.predict(state, text, *settings)

    def open_row(self, state: NoteState, text: str, ensemble: int, sections: str) -> Iterator[Updates]:
        """A cohort's note, read as the cohort read it, so that the two tabs give one figure."""
        settings, state.shown = (ensemble, sections, "", ""), None
        yield {self.form.text: text, **dict(zip(self.form.settings, settings, strict=True))}
        yield from guarded(self.predict, self.results.failed)(state, text, *settings)

    def open_file(self, state: NoteState, path: str, *settings: Any) -> Iterator[Updates]:
        yield from self.fill(read_upload(path), state, *settings)

    def act(self, state: NoteState, event: gr.EventData) -> Iterator[Updates]:
        """A click on a chunk, a model or a section. What the browser sends is checked against the prediction."""
        shown = state.result()
        if event.action == "toggle":
            request = shown.with_section_toggled(int(event.section))
            note = request.note()  # a refusal leaves the explanation running
            return self._until_superseded(
                state, self._predict(state, request, note, shown.target._replace(chunk=None), False)
            )
        chunk = int(event.chunk) if hasattr(event, "chunk") else None
        return self._show(state, shown.target._replace(member=getattr(event, "member", None), chunk=chunk))

    def pick_outcome(self, state: NoteState, name: str) -> Iterator[Updates]:
        task, label, *_ = OUTCOMES[name]
        return self._show(state, state.result().target._replace(task=task, label=label))

    def pick_method(self, state: NoteState, method: str) -> Iterator[Updates]:
        shown, state.method = state.result(), check_method(method)
        state.shown = replace(shown, explainer=state.explainer(shown.explainer.ensemble, shown.prediction))
        return self._show(state, shown.target)

    def check(self, unit: OcclusionUnit | None, state: NoteState) -> Iterator[Updates]:
        return self._until_superseded(state, self._check(state.result(), unit))

    def stop(self, state: NoteState) -> Iterator[Updates]:
        state.latest += 1
        yield self.results.explanation(state.result(), stopped=True) | self.results.checks.cleared()

    def resume(self, state: NoteState) -> Iterator[Updates]:
        return self._show(state, state.result().target)

    def _show(self, state: NoteState, wanted: Target) -> Iterator[Updates]:
        state.shown = replace(state.result(), target=nearest_target(state.result().prediction, wanted))
        return self._until_superseded(state, self._explain(state.shown, {}))

    def _predict_anew(self, state: NoteState, text: str, typed: tuple[Any, ...]) -> Iterator[Updates]:
        settings = read_settings(*typed)
        if settings.window is not None and settings.overlap is not None:
            Windows(settings.window, settings.overlap)  # refused before any model loads
        request = Request(text, settings)
        if state.shown and (state.shown.request.text, state.shown.request.settings.sections) == (
            text,
            settings.sections,
        ):
            request = replace(request, chosen=state.shown.request.chosen)
        yield from self._predict(state, request, request.note(), None)

    def _predict(
        self, state: NoteState, request: Request, note: Note, wanted: Target | None, clear: bool = True
    ) -> Iterator[Updates]:
        settings, mine = request.settings, state.latest
        ensemble = yield from showing(self.pool.ensemble(settings.ensemble), self.results.waiting)
        if clear:
            yield self.results.waiting("Reading the note…")
        with self.pool.lock:
            prediction = ensemble.predict_note(note, settings.window, settings.overlap, state.memory)
        shown = NoteResult(request, state.explainer(ensemble, prediction), nearest_target(prediction, wanted))
        if state.latest == mine:
            state.shown = shown
        yield from self._explain(shown, self.results.prediction(shown))

    def _explain(self, shown: NoteResult, first: Updates) -> Generator[Updates, None, bool]:
        """Returns whether it finished. A long note is slow to draw, so it is drawn less often."""
        started, results = monotonic(), self.results
        yield results.target(shown) | first | results.explanation(shown)
        pause, drawn = _WORK_TO_DRAWING * (monotonic() - started), monotonic()
        if not shown.explainer.missing(shown.target):
            return True
        chunks = len(shown.explainer.votes.of(shown.target))
        try:
            for done, missing in self.pool.stepwise(shown.explainer.work([shown.target])):
                if monotonic() - drawn < pause:
                    yield {results.progress: messages.progress(chunks - missing + done, chunks)}
                else:
                    yield results.explanation(shown)
                    drawn = monotonic()
        except InputError as error:
            yield results.interrupted(str(error))
            return False
        yield results.explanation(shown)
        return True

    def _check(self, shown: NoteResult, unit: OcclusionUnit | None) -> Iterator[Updates]:
        """A check takes over from a running explanation. Only the deletion curves need that to be finished."""
        checks = self.results.checks
        if unit:
            yield self.results.explanation(shown, stopped=True)
        elif not (yield from self._explain(shown, checks.waiting())):
            yield checks.cleared()
            return
        yield from checks.run(self.pool, shown, unit)

    def _until_superseded(self, state: NoteState, steps: Iterator[Updates]) -> Iterator[Updates]:
        return until_superseded(state, steps, self._nothing())

    def _nothing(self) -> Updates:
        return {self.results.status: gr.skip()}
