"""The panel that sets another ensemble beside the one that is shown. Its script asks, and one event answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import gradio as gr
from pydantic import BaseModel, ValidationError

from clinexplore.errors import InputError
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.work import showing
from clinexplore.server.handlers import reported
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.browser import script
from clinexplore.ui.events import Steps, TabState, Updates, listen
from clinexplore.ui.note.form import ensemble_choices
from clinexplore.ui.note.state import NoteResult, NoteState
from clinexplore.views import messages
from clinexplore.views.markup import Content, join
from clinexplore.views.note import comparison as view
from clinexplore.views.whatif.panel import receipt

_OUTDATED = "() => { document.dispatchEvent(new Event('comparison-outdated')); }"


class Question(BaseModel, strict=True, frozen=True):
    serial: int
    open: bool
    stop: bool
    ensemble: int | None  # a position, as in the settings
    outcomes: list[str]  # those that were chosen, the latest first


class ComparisonPanel:
    def __init__(self, pool: ModelPool, note_state: gr.State, predicted: gr.HTML, offered: gr.Radio) -> None:
        """`predicted` changes with each new result, and `offered` when the visitor has trained a model."""
        self.pool = pool
        gr.HTML(view.controls(), js_on_load=None)
        self.status = gr.HTML(elem_id="compare-status", js_on_load=script("note/comparison.js"))
        self.results = gr.HTML(elem_id="compare-results", js_on_load=None)
        self.text = gr.HTML(elem_id="compare-text", js_on_load=None)
        self.outputs = [self.status, self.results, self.text]
        listen(gr.State(TabState()), self.outputs, self.status.select, self.ask, [note_state], self.outputs)
        gr.on([predicted.change, offered.change], None, js=_OUTDATED, api_visibility="private")

    def ask(self, state: TabState[None], note: NoteState, event: gr.EventData) -> Iterator[Updates]:
        try:
            question = Question.model_validate(getattr(event, "question", None))
        except (ValidationError, TypeError):
            raise InputError("The page sent something that the comparison cannot use. Reload it.") from None
        steps = self._steps(note, question) if question.open else [dict.fromkeys(self.outputs, "")]
        return state.run(steps, question.serial)

    def _steps(self, note: NoteState, question: Question) -> Steps:
        """Nothing is kept here: the visitor's chunk memory makes a second asking quick."""

        def status(line: Content = None, is_working: bool = False) -> Updates:
            return {self.status: join(choices, receipt(question.serial, line, is_working))}

        def working(words: str, steps: tuple[int, int] | tuple[()] = ()) -> Updates:
            return status(messages.working(words, *steps), is_working=True)

        choices, drawn = None, {self.results: "", self.text: ""}  # results stay, if only the colouring fails
        try:
            shown = note.shown()
            others = {position: name for name, position in ensemble_choices(self.pool.ensembles)}
            others |= {note.trained[0]: note.trained[1].name} if note.trained else {}
            others.pop(shown.request.settings.ensemble, None)
            choices = view.ensemble_choices(shown.prediction.ensemble, others, question.ensemble)
            if question.stop:
                yield status(messages.aside("Stopped. Choose the ensemble again to carry on."))
                return
            if question.ensemble is None or question.ensemble not in others:
                yield status() | drawn
                return
            if question.ensemble < len(self.pool.ensembles):
                yield from showing(self.pool.ensemble(question.ensemble), lambda words: working(words) | drawn)
            request = replace(shown.request, settings=shown.request.settings._replace(ensemble=question.ensemble))
            reading = note.predict(self.pool, request)
            other = yield from showing(reading, lambda chunks: status(messages.reading(*chunks), True) | drawn)

            pair, outcomes = (shown, other), list(shown.outcomes | other.outcomes)
            wanted = _preferences(pair, question.outcomes)
            targets = [_target(own, wanted) for own in pair]
            predictions = [own.prediction for own in pair]
            drawn = {self.results: view.both_results(predictions, outcomes, wanted[0]), self.text: ""}
            for own, target in zip(pair, targets, strict=True):
                explaining = partial(working, f"Explaining {own.prediction.ensemble}…")
                yield explaining() | drawn
                yield from showing(self.pool.stepwise(own.explainer.work([target]), report_first=False), explaining)
            explanations = [own.explainer.so_far(target) for own, target in zip(pair, targets, strict=True)]
            yield status() | {self.text: view.both_colourings(predictions, explanations)}
        except Exception as error:
            yield status(messages.problem(reported(error))) | drawn


def _preferences(pair: Sequence[NoteResult], chosen: Sequence[str]) -> list[str]:
    """The outcomes to colour for: those chosen, then those that the two share, then the rest."""
    first, second = (own.outcomes for own in pair)
    return [
        name
        for name in (*chosen, *(name for name in first if name in second), *first, *second)
        if name in first | second
    ]


def _target(result: NoteResult, wanted: Sequence[str]) -> Target:
    """A side that lacks the latest choice keeps an earlier one, so two different outcomes can be compared."""
    return next(result.outcomes[name] for name in wanted if name in result.outcomes)
