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
from clinexplore.server.fair_lock import GivingWay
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.handlers import EVENT, LONG_EVENT, Updates, guarded, showing, until_superseded
from clinexplore.server.model_pool import ModelPool
from clinexplore.tables.labels import AmbiguousStay
from clinexplore.ui.cohort.details import CohortDetails
from clinexplore.ui.cohort.export import CohortExport
from clinexplore.ui.cohort.form import Choices, CohortForm, read_choices
from clinexplore.ui.cohort.results import CohortResults
from clinexplore.ui.cohort.state import CohortState, ScoringSetup, Shown, in_memory, read_uploads
from clinexplore.ui.note.tab import NoteTab


class CohortTab:
    def __init__(
        self, page: ForgetfulBlocks, tabs: gr.Tabs, shelf: ModelPool, note: NoteTab, exposure: Exposure
    ) -> None:
        self.page, self.shelf = page, shelf
        self.visit = gr.State(CohortState())
        self.form = form = CohortForm(shelf.ensembles, exposure.privacy_notice)
        self.results = results = CohortResults()
        CohortDetails(self.visit, results, tabs, note, exposure.is_local)
        with results.takeaway:
            CohortExport(self.visit, results)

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
        return {"fn": handler, "inputs": [self.visit, *inputs], "outputs": outputs, "trigger_mode": "multiple"}

    def open_files(self, visit: CohortState, paths: list[str] | None) -> Iterator[Updates]:
        """A file that is refused leaves the earlier table and its results as they are."""
        table = read_uploads(paths or [])
        visit.begin(table, synthetic=False)
        name = Path(paths[0]).name if paths and len(paths) == 1 else "Text files"
        yield self.results.cleared() | self.form.opened(table, name)

    def open_example(self, visit: CohortState) -> Iterator[Updates]:
        table = in_memory([EXAMPLE])
        visit.begin(table, synthetic=True)
        yield self.results.cleared() | self.form.opened(table, "A synthetic cohort")

    def start(self, visit: CohortState) -> Iterator[Updates]:
        visit.opened()
        if not self.page.has_room_for_a_long_job():
            raise InputError("The app is busy: too many cohorts are waiting. Try again in a few minutes.")
        visit.scoring = True
        yield {self.results.status: ""} | self.results.waiting("Waiting to start…")

    def stop(self, visit: CohortState, *sent: Any) -> Iterator[Updates]:
        visit.scoring = False
        return self.work(visit, *sent)

    def work(self, visit: CohortState, *sent: Any) -> Iterator[Updates]:
        """Bring the page into line with the form, scoring only the rows that these choices have not yet scored."""
        nothing: Updates = {self.results.status: gr.skip()}
        steps = self._work(visit, read_choices(*sent)) if visit.table else iter(())
        return until_superseded(visit, steps, nothing)

    def _work(self, visit: CohortState, choices: Choices) -> Iterator[Updates]:
        table, results, mine = visit.opened(), self.results, visit.latest
        visit.shown = None
        yield results.cleared() | self.form.asking(table, choices.columns[-1])
        try:
            cohort = choices.cohort(table, visit.synthetic)
        except AmbiguousStay:
            if visit.scoring:
                yield results.failed("Say whether the stays are in days or in classes, and scoring will start.")
            return
        positions = choices.ensembles(len(self.shelf.ensembles))
        scored = [
            visit.scored.setdefault(ScoringSetup(i, choices.sections, cohort.columns.text), []) for i in positions
        ]
        if not (visit.scoring or all(scored)):
            return
        ensembles = []
        for position in positions:
            ensembles.append((yield from showing(self.shelf.ensemble(position), results.waiting)))
        job = ScoringJob(cohort, choices.sections, ensembles, scored)
        if visit.scoring:
            yield results.scoring(job.progress)
            yield from map(results.scoring, job.score(GivingWay(self.shelf.turn), limits()))
        progress = job.progress
        yield results.waiting("Working out the figures…")
        shown = Shown.of(job.as_it_stands(), positions[0])
        if visit.latest == mine:
            visit.shown = shown
        yield results.ended(progress) | results.show(shown)
