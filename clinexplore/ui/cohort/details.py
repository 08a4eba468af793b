"""What a visitor asks of a cohort's results: a threshold, a slice, a recalibration, an order, a note, or a file."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import gradio as gr

from clinexplore.cohort.export import csv_bytes, xlsx_bytes
from clinexplore.cohort.recalibration import own_folders, recalibrated_file
from clinexplore.errors import InputError
from clinexplore.ui.browser import download, saver
from clinexplore.ui.cohort.form import NONE, position
from clinexplore.ui.cohort.results import CohortResults
from clinexplore.ui.cohort.state import CohortResult, CohortState
from clinexplore.ui.events import Steps, Updates, listen
from clinexplore.ui.note.state import NoteState
from clinexplore.ui.note.tab import NoteTab
from clinexplore.views import messages
from clinexplore.views.cohort import results as views
from clinexplore.views.cohort.notes_table import notes_table
from clinexplore.views.cohort.report import LISTED, cohort_json, cohort_report
from clinexplore.views.markup import join, tag

_OPEN_IT = "Open the file with: clinexplore serve --ensemble FILE"
_REPORT = (
    "The report is one HTML file that opens offline and prints. With text, it lists the ids and the opening words of "
    f"the first {LISTED} notes, as they are sorted above, and of those where ensembles disagree. It also lists "
    "the phrases that the models rely on."
)
_TABLES = {"CSV": csv_bytes, "xlsx": xlsx_bytes}


class CohortDetails:
    def __init__(self, state: gr.State, results: CohortResults, tabs: gr.Tabs, note: NoteTab, is_local: bool) -> None:
        self.results, self.tabs, self.note, self.is_local, self.saver = results, tabs, note, is_local, saver()
        on = partial(listen, state, [*results.outputs, self.saver])
        on(results.threshold.input, self.cut, [results.threshold], [results.cut], trigger_mode="always_last")
        on(results.slice_by.input, self.slice, [results.slice_by], [results.slices])
        folds = results.folds
        on(folds.comparator.input, folds.compare, [folds.comparator], [folds.comparison], trigger_mode="always_last")
        on(results.recalibrate.click, self.recalibrate, [], [results.recalibration])
        on(results.save_ensemble.click, self.save_ensemble, [], [results.recalibration])
        on(results.notes.select, self.turn_page, [], [results.notes_status])
        outputs, clicks = [results.notes_status, tabs, *note.outputs], [results.notes.submit, folds.disagreement.submit]
        listen(state, outputs, clicks, self.open_note, [note.state], [results.notes_status])

    def cut(self, state: CohortState, threshold: float) -> Iterator[Updates]:
        shown = state.shown()
        shown.view.threshold = threshold
        if point := shown.evaluation.operating_point(threshold):
            yield {self.results.cut: views.threshold(shown.evaluation, point)}

    def slice(self, state: CohortState, chosen: Any) -> Iterator[Updates]:
        shown = state.shown()
        cohort = shown.job.cohort
        column = None if chosen == NONE else cohort.table.columns[position(chosen, len(cohort.table.columns))]
        shown.slices, shown.view.slice_by = shown.evaluation.sliced(*cohort.groups(column)), column
        yield {self.results.slices: views.slices(shown.evaluation, shown.slices)}

    def recalibrate(self, state: CohortState) -> Iterator[Updates]:
        return state.alongside(self._recalibrate(state.shown()))

    def _recalibrate(self, shown: CohortResult) -> Steps:
        yield {self.results.recalibration: messages.working("Fitting…")}
        shown.recalibration = fitted = shown.evaluation.recalibrated().recalibration
        folders = [] if self.is_local else own_folders(shown.job.ensembles[0].file)
        beside = f". Put it beside the host's model folders: {', '.join(folders)}" if folders else ""
        hint = messages.aside(_OPEN_IT + beside) if fitted and fitted.fits else None
        yield {self.results.recalibration: join(views.recalibration(shown.whole), hint)}

    def save_ensemble(self, state: CohortState) -> Iterator[Updates]:
        shown = state.shown()
        if not (shown.recalibration and shown.recalibration.fits):
            raise InputError("Recalibrate first.")
        text = recalibrated_file(shown.job.ensembles[0].file, shown.recalibration, with_paths=self.is_local)
        yield {self.saver: download("recalibrated.toml", text)}

    def turn_page(self, state: CohortState, event: gr.EventData) -> Iterator[Updates]:
        shown = state.shown()
        number = position(event.page, len(shown.ranking.scored))
        page = shown.ranking.page(str(event.order), event.ascending == "1", number)
        shown.view.order, shown.view.ascending = page.order, page.ascending
        yield {self.results.notes: notes_table(page), self.results.notes_status: ""}

    def open_note(self, state: CohortState, note_state: NoteState, event: gr.EventData) -> Iterator[Updates]:
        shown = state.shown()
        ensemble = shown.choices.ensembles[position(event.ensemble, len(shown.choices.ensembles))]
        row = position(event.row, len(shown.ranking.texts))
        if not (scored := shown.ranking.scored[row]).ok:
            raise InputError(
                f"Row {shown.ranking.numbers[row]:,} was not scored, so it has no result to open. {scored.status}"
            )
        yield {self.tabs: gr.Tabs(selected="note"), self.results.notes_status: ""}
        yield from self.note.open_row(note_state, shown.ranking.texts[row], ensemble, shown.job.sections)


class CohortExport:
    def __init__(self, state: gr.State, threshold: gr.Slider) -> None:
        gr.HTML(join(tag("h2", "Save these results"), messages.aside(_REPORT)))
        with gr.Row(elem_classes="cohort-buttons"):
            saves: dict[gr.Button, Any] = {
                gr.Button("Report with notes' text", size="sm"): partial(self.save_report, True),
                gr.Button("Report with no id or text", size="sm"): partial(self.save_report, False),
                gr.Button("Figures as JSON", size="sm"): self.save_json,
            }
        with gr.Row(elem_classes="cohort-buttons"):
            saves |= {gr.Button(f"Scores as {kind}", size="sm"): partial(self.save_scores, kind) for kind in _TABLES}
            self.with_text = gr.Checkbox(label="Add each note's text to the scores", container=False)
        self.status, self.saver = gr.HTML(), saver()
        on = partial(listen, state, [self.status, self.saver], trigger_mode="once")
        for button, save in saves.items():
            on(button.click, save, [threshold, self.with_text], [self.status])

    def save_report(self, holds_text: bool, state: CohortState, threshold: float, _: bool) -> Iterator[Updates]:
        shown = state.shown()
        notes = shown.ranking.page(shown.view.order, shown.view.ascending, 0, LISTED) if holds_text else None
        name = f"cohort-report-{'with' if holds_text else 'no'}-text.html"
        found = list(filter(None, [shown.explainable.reliance]))
        report = cohort_report(shown.whole, threshold, notes, found, shown.disagreements, shown.job.cohort)
        yield self._saved(name, report)

    def save_json(self, state: CohortState, *_: Any) -> Iterator[Updates]:
        shown = state.shown()
        found = [own.without_text() for own in [shown.explainable.reliance] if own]
        yield self._saved("cohort-figures.json", cohort_json(shown.whole, found))

    def save_scores(self, kind: str, state: CohortState, _: float, with_text: bool) -> Iterator[Updates]:
        shown = state.shown()
        ranking, tasks = shown.ranking, list(shown.job.ensembles[0].definitions.values())
        content = _TABLES[kind](ranking.scored, ranking.texts if with_text else None, tasks)
        yield self._saved(f"scores{'-with-text' if with_text else ''}.{kind.lower()}", content)

    def _saved(self, name: str, content: str | bytes) -> Updates:
        return {self.status: "", self.saver: download(name, content)}
