"""The Cohort tab's events: open a table, score it until it is done or stopped, and show what there is."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from clinexplore.cohort.cohort import EXAMPLE
from clinexplore.cohort.job import Progress, ScoringJob
from clinexplore.errors import InputError, ModelError
from clinexplore.limits import limits
from clinexplore.server.exposure import Exposure
from clinexplore.server.fair_lock import LowPriorityLock
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.handlers import LONG_EVENT
from clinexplore.server.model_pool import ModelPool
from clinexplore.tables.labels import AmbiguousStay
from clinexplore.ui.cohort.details import CohortDetails, CohortExport
from clinexplore.ui.cohort.form import Choices, CohortForm
from clinexplore.ui.cohort.results import CohortResults
from clinexplore.ui.cohort.state import CohortResult, CohortState, OpenTable, in_memory, read_uploads
from clinexplore.ui.events import Commit, Steps, Updates, listen, showing
from clinexplore.ui.note.tab import NoteTab
from clinexplore.views import messages


class CohortTab:
    def __init__(
        self, page: ForgetfulBlocks, tabs: gr.Tabs, pool: ModelPool, note: NoteTab, exposure: Exposure
    ) -> None:
        self.page, self.pool, state = page, pool, gr.State(CohortState())
        self.form = form = CohortForm(pool.ensembles, exposure.privacy_notice)
        self.results = results = CohortResults()
        CohortDetails(state, results, tabs, note, exposure.is_local)
        with results.export:
            self.export = CohortExport(state, results.threshold)

        on = partial(listen, state, [*form.outputs, *results.outputs, self.export.with_text, self.export.status])
        refused, failed = [results.status], [results.status, results.progress]  # a refusal leaves a job running
        on(form.upload.upload, self.open_files, [form.upload], refused)
        example = on(form.example.click, self.open_example, [], refused)
        start = on([form.score.click, results.resume.click], self.start, [], refused)
        for triggers in (example.then, start.then, [choice.input for choice in form.choices]):
            on(triggers, self.work, form.choices, failed, **LONG_EVENT)  # only this can take long
        on(results.stop.click, self.stop, form.choices, failed)

    def open_files(self, state: CohortState, paths: list[str] | None) -> Iterator[Updates]:
        """A file that is refused leaves the earlier table and its results as they are."""
        name = Path(paths[0]).name if paths and len(paths) == 1 else "Text files"
        yield from self._open(state, OpenTable(read_uploads(paths or []), synthetic=False, scoring=None), name)

    def open_example(self, state: CohortState) -> Iterator[Updates]:
        return self._open(state, OpenTable(in_memory([EXAMPLE]), synthetic=True, scoring=True), "A synthetic cohort")

    def start(self, state: CohortState) -> list[Updates]:
        if state.opened is None:
            raise InputError("The table is no longer on the server. Open it again.")
        if not self.page.has_room_for_a_long_job():
            raise InputError("The app is busy: too many cohorts are waiting. Try again in a few minutes.")
        state.opened.scoring, state.opened.choices = True, None
        return [{self.results.status: ""} | self.results.waiting("Waiting to start…")]

    def stop(self, state: CohortState, *sent: Any) -> Iterable[Updates]:
        if state.opened:
            state.opened.scoring, state.opened.choices = False, None
        return self.work(state, *sent)

    def work(self, state: CohortState, *sent: Any) -> Iterable[Updates]:
        """Bring the page into line with the form, if that has changed: a picker also reports a loss of focus."""
        choices = Choices(sent[0], sent[1] or [], sent[2], sent[3], sent[4:])
        if state.opened is None or state.opened.choices == choices:
            return []
        state.opened.choices = choices
        return state.run(self._work(state, state.opened, choices))

    def _open(self, state: CohortState, opened: OpenTable, name: str) -> Iterator[Updates]:
        cleared: Updates = dict.fromkeys([self.results.status, self.results.progress, self.export.status], "")
        state.opened, cleared = opened, self.results.emptied() | cleared | {self.export.with_text: False}
        return state.run([Commit(None, cleared | self.form.opened(opened.table, name))])

    def _work(self, state: CohortState, opened: OpenTable, choices: Choices) -> Steps:
        """The models load first, so that if they cannot, the pickers go back and the results stay."""
        results, form, pool, scoring = self.results, self.form, self.pool, opened.scoring
        yield {results.status: ""}
        try:
            for position in choices.ensembles if scoring else ():
                yield from showing(pool.ensemble(position), results.waiting)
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
        results, pool, table = self.results, self.pool, opened.table
        yield Commit(None, results.emptied() | self.form.asking(table, choices.columns[-1]))
        try:
            cohort = choices.cohort(table, opened.synthetic)
        except AmbiguousStay:
            if scoring:
                raise InputError("Say whether the stays are in days or in classes, and scoring will start.") from None
            scoring = None
        if scoring is None:
            yield {results.progress: ""}
            return
        positions = choices.ensembles
        scored = [opened.scored.setdefault((at, choices.sections, cohort.columns.text), []) for at in positions]
        if not (scoring or all(scored)):
            yield results.ended(Progress(0, table.count))
            return
        job = ScoringJob(cohort, choices.sections, [pool.start_ensemble(at).result() for at in positions], scored)
        if scoring:
            yield results.scoring(job.progress)
            yield from map(results.scoring, job.score(LowPriorityLock(pool.lock), limits()))
        yield results.waiting("Working out the figures…")
        result = CohortResult.of(choices, job, opened.view)
        yield Commit(result, results.ended(result.progress) | results.show(result))
