"""The Cohort tab's events: open a table, score it until it is done or stopped, and show what there is."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr

from clinexplore.cohort.cohort import EXAMPLE
from clinexplore.cohort.job import Progress, ScoringJob
from clinexplore.errors import InputError, ModelError
from clinexplore.limits import limits
from clinexplore.outcomes.card import known_tasks
from clinexplore.server.exposure import Exposure
from clinexplore.server.fair_lock import LowPriorityLock
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.handlers import LONG_EVENT
from clinexplore.server.model_pool import ModelPool
from clinexplore.server.space import zero_gpu
from clinexplore.tables.deaths import MEANINGS
from clinexplore.tables.table import Layout
from clinexplore.ui.cohort.details import CohortDetails, CohortExport
from clinexplore.ui.cohort.form import Choices, CohortForm, position
from clinexplore.ui.cohort.reliance import RelianceEvents
from clinexplore.ui.cohort.results import CohortResults
from clinexplore.ui.cohort.state import CohortResult, CohortState, OpenTable, in_memory, read_uploads
from clinexplore.ui.cohort.training import CohortTraining
from clinexplore.ui.events import Commit, Steps, Updates, listen, showing
from clinexplore.ui.note.tab import NoteTab
from clinexplore.views import messages
from clinexplore.views.cohort.preview import UNITS


class CohortTab:
    def __init__(
        self, page: ForgetfulBlocks, tabs: gr.Tabs, pool: ModelPool, note: NoteTab, exposure: Exposure
    ) -> None:
        self.page, self.pool = page, pool
        self.state = state = gr.State(CohortState())
        self.form = form = CohortForm(pool.ensembles, exposure.privacy_notice)
        training = CohortTraining(page, pool, note, exposure.is_local)
        self.results = results = CohortResults()
        CohortDetails(state, results, tabs, note, exposure.is_local)
        RelianceEvents(results.reliance, state, page, pool, tabs, note)
        with results.export:
            self.export = CohortExport(state, results.threshold)

        on = partial(listen, state, [*form.outputs, *results.outputs, self.export.with_text, self.export.status])
        refused, failed = [results.status], [results.status, results.progress]  # a refusal leaves a job running
        upload = on(form.upload.upload, self.open_files, [form.upload], refused)
        example = on(form.example.click, self.open_example, [], refused)
        start = on([form.score.click, results.resume.click], self.start, [], refused)
        sheet = on(form.sheet.input, self.pick_sheet, [form.sheet], refused)
        header = on(form.header_row.input, self.pick_header_row, [form.header_row], refused)
        answer = on(form.coding.select, self.answer, [], refused)
        for triggers in (example.then, start.then, answer.then, [choice.input for choice in form.choices]):
            on(triggers, self.work, form.choices, failed, **LONG_EVENT)  # only this can take long
        on(results.stop.click, self.stop, form.choices, failed)
        training.wire(state, form, tabs, [upload, example, sheet, header])

    def open_files(self, state: CohortState, paths: list[str] | None) -> Iterator[Updates]:
        """A file that is refused leaves the earlier table and its results as they are."""
        yield from self._open(state, read_uploads(paths or []))

    def open_example(self, state: CohortState) -> Iterator[Updates]:
        return self._open(state, replace(in_memory([EXAMPLE]), name="A synthetic cohort", synthetic=True, scoring=True))

    def pick_sheet(self, state: CohortState, sent: Any) -> Iterable[Updates]:
        table = state.open_table().table
        sheet = table.sheets[position(sent, len(table.sheets))]
        return [] if sheet == table.layout.sheet else self._reread(state, Layout(sheet))

    def pick_header_row(self, state: CohortState, sent: Any) -> Iterable[Updates]:
        table = state.open_table().table
        layout = table.layout._replace(header_row=position(sent, len(table.top) + 1))
        return [] if layout == table.layout else self._reread(state, layout)

    def answer(self, state: CohortState, event: gr.EventData) -> list[Updates]:
        """The meanings that the page shows become the visitor's own, so that changing one changes no other."""
        opened, name, answer = state.open_table(), str(event.name), event.answer
        cohort = opened.cohort
        if cohort and cohort.columns.stay and name == "unit" and answer in list(UNITS):
            opened.units[cohort.columns.stay] = answer
        elif cohort and cohort.columns.died and answer in MEANINGS:
            values = list(cohort.deaths)
            shown = {value: own.meaning for value, own in cohort.deaths.items() if own.meaning}
            shown |= opened.meanings.get(cohort.columns.died, {})
            if name == "rest":
                changed = [value for value in values if value not in shown]
            else:
                changed = [values[position(name.removeprefix("value-"), len(values))]]
            opened.meanings[cohort.columns.died] = shown | dict.fromkeys(changed, answer)
        return []

    def start(self, state: CohortState) -> list[Updates]:
        opened = state.open_table()
        self.page.check_room_for_a_long_job()
        opened.scoring, opened.choices = True, None
        return [{self.results.status: ""} | self.results.waiting("Waiting to start…")]

    def stop(self, state: CohortState, *sent: Any) -> Iterable[Updates]:
        if state.opened:
            state.opened.scoring, state.opened.choices = False, None
        return self.work(state, *sent)

    def work(self, state: CohortState, *sent: Any) -> Iterable[Updates]:
        """Bring the page into line with the form, if that has changed: a picker also reports a loss of focus."""
        state.chosen = sent[0]
        if state.opened is None or state.opened.choices == (choices := Choices.of(state.opened, *sent)):
            return []
        state.opened.choices = choices
        return state.run(self._work(state, state.opened, choices))

    def _open(self, state: CohortState, opened: OpenTable) -> Iterator[Updates]:
        cleared: Updates = dict.fromkeys([self.results.status, self.results.progress, self.export.status], "")
        opened.tasks = known_tasks(self.pool.ensembles[state.chosen])
        state.opened, cleared = opened, self.results.emptied() | cleared | {self.export.with_text: False}
        return state.run([Commit(None, cleared | self.form.opened(opened))])

    def _reread(self, state: CohortState, layout: Layout) -> Iterator[Updates]:
        """Another sheet or header row makes it another table. If that is refused, the pickers go back."""
        opened = state.open_table()
        try:
            yield from self._open(state, opened.reread(layout))
        except InputError:
            yield self.form.laid_out(opened.table)
            raise

    def _work(self, state: CohortState, opened: OpenTable, choices: Choices) -> Steps:
        """The models load first, so that if they cannot, the pickers go back and the results stay."""
        results, form, pool, scoring = self.results, self.form, self.pool, opened.scoring
        yield {results.status: ""}
        try:
            for at in choices.ensembles if scoring else ():
                yield from showing(pool.ensemble(at), results.waiting)
            state.loaded = (choices.ensemble, choices.compared) if scoring else state.loaded
        except ModelError as error:
            choices, scoring = choices._replace(ensemble=state.loaded[0], compared=state.loaded[1]), False
            pickers = {form.ensemble: choices.ensemble, form.compared: choices.compared}
            yield pickers | {results.status: messages.problem(str(error))}
            opened.choices = choices
        if (shown := state.result) and shown.choices == choices and shown.progress.done == shown.progress.rows:
            yield results.ended(shown.progress)
        else:
            yield from self._score(opened, choices, scoring)

    def _score(self, opened: OpenTable, choices: Choices, scoring: bool | None) -> Steps:
        """Only the rows that these choices have not yet scored."""
        results, pool = self.results, self.pool
        opened.tasks = known_tasks(pool.ensembles[choices.ensemble])
        cohort, understood = self.form.understood(opened, choices.roles)
        yield Commit(None, results.emptied() | understood)
        if cohort is None and scoring:
            raise InputError("Scoring will start once the question above is answered.")
        if cohort is None or scoring is None:
            yield {results.progress: ""}
            return
        positions, notes = choices.ensembles, cohort.columns.of_the_note
        scored = [opened.scored.setdefault((at, choices.sections, notes), []) for at in positions]
        if not (scoring or all(scored)):
            yield results.ended(Progress(0, cohort.table.count))
            return
        ensembles = [pool.start_ensemble(at).result() for at in positions]
        job = ScoringJob(cohort.with_tasks(ensembles[0].definitions.values()), choices.sections, ensembles, scored)
        if scoring:
            yield results.scoring(job.progress)
            yield from map(results.scoring, job.score(LowPriorityLock(pool.lock), limits(), zero_gpu.score_rows))
        yield results.waiting("Working out the figures…")
        explained = opened.explained.setdefault((choices.ensemble, choices.sections, notes), {})
        result = CohortResult.of(choices, job, opened.view, explained)
        yield Commit(result, results.ended(result.progress) | results.show(result))
