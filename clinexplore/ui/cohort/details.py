"""What a visitor can ask of a cohort's results: a threshold, a slice, a recalibration, an order, or one note."""

from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from clinexplore.cohort.recalibration import own_folders, recalibrated_file
from clinexplore.errors import InputError
from clinexplore.server.handlers import EVENT, Updates, guarded
from clinexplore.ui.browser import download, saver
from clinexplore.ui.cohort.form import NONE, position
from clinexplore.ui.cohort.results import CohortResults
from clinexplore.ui.cohort.state import CohortState
from clinexplore.ui.note.state import NoteState
from clinexplore.ui.note.tab import NoteTab
from clinexplore.views import messages
from clinexplore.views.cohort import results as views
from clinexplore.views.markup import join

_OPEN_IT = "Open the file with: clinexplore serve --ensemble FILE"


class CohortDetails:
    def __init__(self, state: gr.State, results: CohortResults, tabs: gr.Tabs, note: NoteTab, is_local: bool) -> None:
        self.state, self.results, self.tabs, self.note, self.is_local = state, results, tabs, note, is_local
        self.saver = saver()
        self._on(results.threshold.change, self.cut, [results.threshold], [results.cut], "always_last")
        self._on(results.slice_by.input, self.slice, [results.slice_by], [results.slices])
        self._on(results.recalibrate.click, self.recalibrate, [], [results.recalibration])
        self._on(results.save_ensemble.click, self.save_ensemble, [], [results.recalibration, self.saver])
        self._on(results.notes.select, self.turn_page, [], [results.notes_status, results.notes])
        self._on(results.notes.submit, self.open_note, [note.state], [results.notes_status, tabs, *note.outputs])

    def _on(
        self, event: Any, run: Callable[..., Iterator[Updates]], inputs: list[Any], outputs: list[Any], mode: str = ""
    ) -> None:
        """A failure is shown in the first output."""
        handler = guarded(run, lambda message: {outputs[0]: messages.problem(message)})
        event(handler, [self.state, *inputs], outputs, trigger_mode=mode or "multiple", **EVENT)

    def cut(self, state: CohortState, threshold: float) -> Iterator[Updates]:
        evaluation = state.shown.evaluation if state.shown else None
        cut = evaluation.operating_point(threshold) if evaluation else None
        yield {self.results.cut: views.threshold(evaluation, cut) if evaluation and cut else gr.skip()}

    def slice(self, state: CohortState, chosen: Any) -> Iterator[Updates]:
        shown = state.result()
        cohort = shown.job.cohort
        column = None if chosen == NONE else cohort.table.columns[position(chosen, len(cohort.table.columns))]
        shown.slices = slices = shown.evaluation.sliced(*cohort.groups(column))
        yield {self.results.slices: views.slices(shown.evaluation, slices)}

    def recalibrate(self, state: CohortState) -> Iterator[Updates]:
        shown = state.result()
        yield {self.results.recalibration: messages.working("Fitting…")}
        shown.recalibration = fitted = shown.evaluation.recalibrated().recalibration
        folders = [] if self.is_local else own_folders(shown.job.ensembles[0].file)
        beside = f". Put it beside the host's model folders: {', '.join(folders)}" if folders else ""
        hint = messages.aside(_OPEN_IT + beside) if fitted and fitted.fits else None
        yield {self.results.recalibration: join(views.recalibration(shown.whole), hint) if state.shown is shown else ""}

    def save_ensemble(self, state: CohortState) -> Iterator[Updates]:
        shown = state.result()
        if not (shown.recalibration and shown.recalibration.fits):
            raise InputError("Recalibrate first.")
        text = recalibrated_file(shown.job.ensembles[0].file, shown.recalibration, with_paths=self.is_local)
        yield {self.saver: download("recalibrated.toml", text)}

    def turn_page(self, state: CohortState, event: gr.EventData) -> Iterator[Updates]:
        shown = state.result()
        number = position(event.page, len(shown.listing.scored))
        page = self.results.page(shown, str(event.order), event.ascending == "1", number)
        shown.order, shown.ascending = event.order, event.ascending == "1"
        yield {self.results.notes: page, self.results.notes_status: ""}

    def open_note(self, state: CohortState, note_state: NoteState, event: gr.EventData) -> Iterator[Updates]:
        shown = state.result()
        text = shown.listing.texts[position(event.row, len(shown.listing.texts))]
        yield {self.tabs: gr.Tabs(selected="note"), self.results.notes_status: ""}
        yield from self.note.open_row(note_state, text, shown.ensemble, shown.job.sections)
