"""The Cohort tab's events: open a table, score it until it is done or stopped, and show what there is."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from clinexplore.cohort.cohort import EXAMPLE
from clinexplore.cohort.job import ScoringJob
from clinexplore.errors import InputError
from clinexplore.limits import limits
from clinexplore.server.exposure import Exposure
from clinexplore.server.fair_lock import LowPriorityLock
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.handlers import EVENT, LONG_EVENT, Updates, guarded, showing, until_superseded
from clinexplore.server.model_pool import ModelPool
from clinexplore.tables.labels import AmbiguousStay
from clinexplore.ui.cohort.details import CohortDetails
from clinexplore.ui.cohort.export import CohortExport
from clinexplore.ui.cohort.form import Choices, CohortForm, read_choices
from clinexplore.ui.cohort.results import CohortResults
from clinexplore.ui.cohort.state import CohortResult, CohortState, ScoringSetup, in_memory, read_uploads
from clinexplore.ui.note.tab import NoteTab


class CohortTab:
    def __init__(
        self, page: ForgetfulBlocks, tabs: gr.Tabs, pool: ModelPool, note: NoteTab, exposure: Exposure
    ) -> None:
        self.page, self.pool = page, pool
        self.state = gr.State(CohortState())
        self.form = form = CohortForm(pool.ensembles, exposure.privacy_notice)
        self.results = results = CohortResults()
        CohortDetails(self.state, results, tabs, note, exposure.is_local)
        with results.export:
            CohortExport(self.state, results)

        # Only `work` can take long, so only it waits among the long jobs.
        on = self._on
        on([form.upload.upload], self.open_files, [form.upload], EVENT)
        example = on([form.example.click], self.open_example, [], EVENT)
        start = on([form.score.click, results.resume.click], self.start, [], EVENT)
        for event in (example, start):
            event.then(**self._handling(self.work, form.choices), **LONG_EVENT)
        on([choice.input for choice in form.choices], self.work, form.choices, LONG_EVENT)
        on([results.stop.click], self.stop, form.choices, EVENT)

    def _on(self, triggers: list[Any], run: Callable[..., Iterator[Updates]], inputs: list[Any], lane: Any) -> Any:
        return gr.on(triggers, **self._handling(run, inputs), **lane)

    def _handling(self, run: Callable[..., Iterator[Updates]], inputs: list[Any]) -> dict[str, Any]:
        handler, outputs = guarded(run, self.results.failed), [*self.form.outputs, *self.results.outputs]
        return {"fn": handler, "inputs": [self.state, *inputs], "outputs": outputs, "trigger_mode": "multiple"}

    def open_files(self, state: CohortState, paths: list[str] | None) -> Iterator[Updates]:
        """A file that is refused leaves the earlier table and its results as they are."""
        table = read_uploads(paths or [])
        state.begin(table, synthetic=False)
        name = Path(paths[0]).name if paths and len(paths) == 1 else "Text files"
        yield self.results.cleared() | self.form.opened(table, name)

    def open_example(self, state: CohortState) -> Iterator[Updates]:
        table = in_memory([EXAMPLE])
        state.begin(table, synthetic=True)
        yield self.results.cleared() | self.form.opened(table, "A synthetic cohort")

    def start(self, state: CohortState) -> Iterator[Updates]:
        state.opened()
        if not self.page.has_room_for_a_long_job():
            raise InputError("The app is busy: too many cohorts are waiting. Try again in a few minutes.")
        state.scoring = True
        yield {self.results.status: ""} | self.results.waiting("Waiting to start…")

    def stop(self, state: CohortState, *sent: Any) -> Iterator[Updates]:
        state.scoring = False
        return self.work(state, *sent)

    def work(self, state: CohortState, *sent: Any) -> Iterator[Updates]:
        """Bring the page into line with the form, scoring only the rows that these choices have not yet scored."""
        nothing: Updates = {self.results.status: gr.skip()}
        steps = self._work(state, read_choices(*sent)) if state.table else iter(())
        return until_superseded(state, steps, nothing)

    def _work(self, state: CohortState, choices: Choices) -> Iterator[Updates]:
        table, results, mine = state.opened(), self.results, state.latest
        state.shown = None
        yield results.cleared() | self.form.asking(table, choices.columns[-1])
        try:
            cohort = choices.cohort(table, state.synthetic)
        except AmbiguousStay:
            if state.scoring:
                yield results.failed("Say whether the stays are in days or in classes, and scoring will start.")
            return
        positions = choices.ensembles(len(self.pool.ensembles))
        scored = [
            state.scored.setdefault(ScoringSetup(i, choices.sections, cohort.columns.text), []) for i in positions
        ]
        if not (state.scoring or all(scored)):
            return
        ensembles = []
        for position in positions:
            ensembles.append((yield from showing(self.pool.ensemble(position), results.waiting)))
        job = ScoringJob(cohort, choices.sections, ensembles, scored)
        if state.scoring:
            yield results.scoring(job.progress)
            yield from map(results.scoring, job.score(LowPriorityLock(self.pool.lock), limits()))
        progress = job.progress
        yield results.waiting("Working out the figures…")
        shown = CohortResult.of(job.as_it_stands(), positions[0])
        if state.latest == mine:
            state.shown = shown
        yield results.ended(progress) | results.show(shown)
