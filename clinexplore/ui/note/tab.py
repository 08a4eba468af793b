"""The Note tab's events. Each records what the visitor now wants, then brings the page up to date with all of it."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from time import monotonic
from typing import TYPE_CHECKING, Any

import gradio as gr

from clinexplore.documents.reading import Document, read_document
from clinexplore.errors import InputError, ModelError
from clinexplore.explain import Work, check_method
from clinexplore.explain.checks import OcclusionUnit, deletion_curves, occlude
from clinexplore.server.handlers import reported
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.browser import new_value
from clinexplore.ui.events import Commit, Steps, Updates, listen, showing
from clinexplore.ui.note.comparison import ComparisonPanel
from clinexplore.ui.note.export import NoteExport
from clinexplore.ui.note.form import NoteForm, ensemble_choices, read_settings, read_upload
from clinexplore.ui.note.results import NoteResults
from clinexplore.ui.note.state import NoteResult, NoteState, Request, Settings
from clinexplore.ui.note.whatif import WhatIfPanel
from clinexplore.views import messages
from clinexplore.views.note import checks

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble

_WORK_TO_DRAWING = 10  # at least this much time goes to the models for each unit that goes to redrawing the note


class NoteTab:
    def __init__(self, pool: ModelPool, privacy_notice: str) -> None:
        self.pool = pool
        self.state = gr.State(NoteState())
        self.form = form = NoteForm(pool.ensembles, privacy_notice)
        self.results = results = NoteResults(form)
        self.outputs = [*form.inputs, form.format, *results.outputs]
        with results.whatif:
            self.handed = WhatIfPanel(pool, self.state, results.stale.inputs).handed
        with results.comparison:
            ComparisonPanel(pool, self.state, results.stale.inputs, form.ensemble)
        with results.export:
            NoteExport(pool, self.state, results.stale.inputs)

        on, above, within = partial(listen, self.state, self.outputs), [results.status], [results.progress]
        submits = [form.predict.click, form.text.submit, form.window.submit, form.overlap.submit]
        on(submits, self.predict, form.inputs, above)
        on([form.ensemble.input, form.sections.input], self.predict_again, form.inputs, above)
        for button, text in form.examples.items():
            on(button.click, partial(self.fill, text), form.settings, above)
        on(form.upload.upload, self.open_file, [form.upload, *form.settings], above)
        on([results.lanes.select, results.note.select], self.click, [], within)
        on(results.outcome.input, self.pick_outcome, [results.outcome], within)
        on(results.method.input, self.pick_method, [results.method], within)
        for button, unit in results.checks.items():
            on(button.click, partial(self.check, unit), [], [results.found])
        on(results.stop_predicting.click, self.stop_predicting, [], above)
        on([results.stop.click, results.stop_check.click], self.stop, [], within)
        on(results.resume.click, self.resume, [], within)

    def predict(self, state: NoteState, text: str | None, *typed: Any) -> Iterator[Updates]:
        state.has_asked = True
        if (document := read_document(text or "")).formats:
            return self._open(state, document, *typed)
        request = Request(text or "", read_settings(*typed))
        earlier = state.pending or (state.result.request if state.result else None)
        if earlier and (earlier.text, earlier.settings.sections) == (request.text, request.settings.sections):
            request = replace(request, chosen=earlier.chosen)
        return self._request(state, request, self.results.waiting("Reading the note…"))

    def predict_again(self, state: NoteState, text: str | None, *typed: Any) -> Iterable[Updates]:
        return self.predict(state, text, *typed) if text and state.has_asked else []

    def fill(self, text: str, state: NoteState, *typed: Any) -> Iterator[Updates]:
        yield {self.form.text: text} | self._format(state, text)
        yield from self.predict(state, text, *typed)

    def open_file(self, state: NoteState, path: str, *typed: Any) -> Iterator[Updates]:
        return self._open(state, read_upload(path), *typed)

    def _open(self, state: NoteState, document: Document, *typed: Any) -> Iterator[Updates]:
        state.document = document
        return self.fill(document.text, state, *typed)

    def _format(self, state: NoteState, text: str) -> Updates:
        remark = state.document.remark if state.document and state.document.text == text else None
        return {self.form.format: messages.aside(remark) if remark else ""}

    def open_row(self, state: NoteState, text: str, ensemble: int, sections: str) -> Iterator[Updates]:
        """A cohort's note, read as the cohort read it, so that the two tabs give one figure."""
        state.has_asked, form = True, dict(zip(self.form.inputs, (text, ensemble, sections, "", ""), strict=True))
        request = Request(text, Settings(ensemble, sections))
        return self._request(state, request, form | self.results.waiting("Reading the note…"))

    def open_edit(self, state: NoteState, text: str, draft: str, ensemble: int, sections: str) -> Iterator[Updates]:
        """As `open_row`, and What-if opens on `draft`."""
        yield {self.handed: new_value(note=text, draft=draft)}
        yield from self.open_row(state, text, ensemble, sections)

    def offer(self, state: NoteState, trained: "Ensemble") -> Updates:
        """Choose a visitor's own model. It takes a new position, so that an earlier one's result shows as stale."""
        position = state.trained[0] + 1 if state.trained else len(self.pool.ensembles)
        state.trained = position, trained
        choices = [*ensemble_choices(self.pool.ensembles), (trained.name, position)]
        return {self.form.ensemble: gr.update(choices=choices, value=position)}

    def click(self, state: NoteState, event: gr.EventData) -> Iterator[Updates]:
        """On a chunk, a model or a section. What the browser sends is checked against the prediction."""
        shown = state.shown()
        if event.action == "toggle":
            request = state.pending or shown.request
            if request.text != shown.request.text:
                raise InputError("That section is of the earlier text. Wait for the new result.")
            return self._request(state, request.with_section(int(event.section), event.checked != "true"))
        chunk = int(event.chunk) if hasattr(event, "chunk") else None
        state.target = state.target_in(shown)._replace(member=getattr(event, "member", None), chunk=chunk)
        return self.resume(state)

    def pick_outcome(self, state: NoteState, name: str) -> Iterator[Updates]:
        shown = state.shown()
        if picked := shown.outcomes.get(name):
            state.target = state.target_in(shown)._replace(task=picked.task, label=picked.label)
        return self.resume(state)

    def pick_method(self, state: NoteState, method: str) -> Iterator[Updates]:
        state.method, state.pending = check_method(method), state.pending or state.shown().request
        return self.resume(state)

    def check(self, unit: OcclusionUnit | None, state: NoteState) -> Iterator[Updates]:
        state.shown()
        return state.run(self._check(state, unit))

    def stop(self, state: NoteState) -> Iterator[Updates]:
        shown = state.shown()
        return state.stop(self.results.show(shown, state.target_in(shown), stopped=True) | {self.results.status: ""})

    def stop_predicting(self, state: NoteState) -> Iterator[Updates]:
        if not state.pending:  # it has just finished
            return self.stop(state)
        shown, stopped = state.result, messages.aside("Stopped before the note was read. Press Predict to carry on.")
        earlier = self.results.show(shown, state.target_in(shown), stopped=True) if shown else {}
        return state.stop(earlier | {self.results.status: stopped})

    def resume(self, state: NoteState) -> Iterator[Updates]:
        state.shown()
        return state.run(self._explain(state))

    def _request(self, state: NoteState, request: Request, *first: Updates) -> Iterator[Updates]:
        """A note that cannot be read is refused here, which leaves the result and the running work as they are."""
        text = request.note.text
        with state.lock:
            is_same = state.result and state.result.request.text == text
            state.pending = request
            state.target = state.target._replace(chunk=None) if state.target and is_same else None
            return state.run(chain((own | self._format(state, text) for own in first), self._explain(state)))

    def _show(self, state: NoteState, stopped: bool = False) -> Generator[Updates | Commit, None, NoteResult | None]:
        """Predict, if a request is pending, and draw the result. If the request fails, the earlier result stays."""
        result, request, updates = state.result, state.pending, {}
        if request:
            try:
                if request.settings.ensemble < len(self.pool.ensembles):
                    yield from showing(self.pool.ensemble(request.settings.ensemble), self.results.waiting)
                result = yield from showing(state.predict(self.pool, request), self.results.predicting)
                updates = self.results.prediction(result)
            except Exception as error:
                updates = {self.results.status: messages.problem(reported(error))}
                if isinstance(error, ModelError):
                    updates[self.form.ensemble] = result.request.settings.ensemble if result else 0
        yield Commit(result, updates | (self.results.show(result, state.target_in(result), stopped) if result else {}))
        return result

    def _explain(self, state: NoteState, *then: Updates) -> Generator[Updates | Commit, None, NoteResult | None]:
        """Returns the result, if it was explained in full. A long note is slow to draw, so it is drawn less often."""
        if not (result := (yield from self._show(state))):
            return None
        yield from then
        results, explainer, target, due = self.results, result.explainer, state.target_in(result), 0.0
        if not explainer.missing(target):
            return result
        chunks = len(explainer.votes.of(target))
        try:
            for done, missing in self.pool.stepwise(explainer.work([target])):
                if (started := monotonic()) < due:
                    yield {results.progress: messages.progress(chunks - missing + done, chunks)}
                else:
                    yield results.explanation(result, target)
                    due = monotonic() + _WORK_TO_DRAWING * (monotonic() - started)
        except InputError as error:
            yield {results.progress: messages.problem(str(error)), results.found: ""}
            return None
        yield results.explanation(result, target)
        return result

    def _check(self, state: NoteState, unit: OcclusionUnit | None) -> Steps:
        """A check takes over from a running explanation. Only the deletion curves (no unit) need it finished."""

        def progress(steps: tuple[int, int]) -> Updates:
            return {found: messages.working("Running the models on the note with parts deleted…", *steps)}

        found, waiting = self.results.found, messages.working("Waiting for the explanation…")
        if result := (yield from self._show(state, stopped=True) if unit else self._explain(state, {found: waiting})):
            explainer, target = result.explainer, state.target_in(result)
            work: Work[Any] = occlude(explainer, target, unit) if unit else deletion_curves(explainer, target)
            outcome = yield from showing(self.pool.stepwise(work), progress)
            yield {found: checks.occlusion(outcome) if unit else checks.deletion(outcome)}
