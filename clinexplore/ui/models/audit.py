"""One card's behavioural checks: its stored audit, or one that this visitor runs, stops, saves and opens in What-if."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import gradio as gr

from clinexplore.errors import InputError
from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.work import showing
from clinexplore.server.fair_lock import LowPriorityLock
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.handlers import LONG_EVENT
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.browser import download, saver, script
from clinexplore.ui.cohort.form import position
from clinexplore.ui.cohort.state import CohortState
from clinexplore.ui.cohort.tab import CohortTab
from clinexplore.ui.events import Commit, Steps, TabState, Updates, listen
from clinexplore.ui.note.state import NoteState
from clinexplore.ui.note.tab import NoteTab
from clinexplore.views import messages
from clinexplore.views.cohort.plain_text import time_left
from clinexplore.views.markup import join, tag
from clinexplore.views.models.audit import audit_results
from clinexplore.views.models.audit_wording import ABOUT, TITLE
from clinexplore.views.models.report import audit_report
from clinexplore.whatif.audit.checks import read_checklist
from clinexplore.whatif.audit.job import AuditJob
from clinexplore.whatif.audit.plan import Plan, shipped_plan, table_plan
from clinexplore.whatif.audit.results import Audit
from clinexplore.whatif.audit.stored import stored_audit

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble


class App(NamedTuple):
    """What an audit needs of the rest of the page."""

    page: ForgetfulBlocks
    tabs: gr.Tabs
    pool: ModelPool
    note: NoteTab
    cohort: CohortTab


class AuditState(TabState[Audit]):
    GONE = "This audit is no longer on the server. Check the model again."

    asked: Plan | None = None  # from the press of a button until the work starts
    job: AuditJob | None = None  # while it runs
    table: str | None = None  # the name of the one whose notes were last asked for
    trained: "tuple[int, Ensemble] | None" = None  # on the card of the visitor's own model, as in `NoteState`

    @cached_property
    def memory(self) -> ChunkMemory:
        """So that checking again after a stop costs only what is left."""
        return ChunkMemory()


class AuditPanel:
    def __init__(self, app: App, at: int | None) -> None:
        """`at` is the ensemble's position in the pool, or None for the model that the visitor has trained."""
        self.app, self.at, self.state = app, at, gr.State(AuditState())
        stored = None if at is None else stored_audit(app.pool.ensembles[at])
        self.stored, button = stored.audit if stored else None, partial(gr.Button, size="sm", min_width=0)
        with gr.Column(elem_classes="audit-panel"):
            gr.HTML(join(tag("h3", TITLE), messages.aside(ABOUT)))
            with gr.Row(elem_classes="audit-buttons"):
                check = button(
                    "Check this model", variant="secondary" if stored else "primary", elem_classes="audit-start"
                )
                check_table = button("Check it on my notes", elem_classes="audit-start")
                save = button("Save the report", elem_classes="audit-save")
                stop = button("Stop", elem_classes="audit-stop")
                self.progress = gr.HTML()
            self.status = gr.HTML(elem_classes="audit-status")
            self.results = gr.HTML(self.stored and audit_results(self.stored), js_on_load=script("models/audit.js"))
            self.saver = saver()

        shown = [self.status, self.progress]
        self.outputs = [*shown, self.results, self.saver]
        on = partial(listen, self.state, self.outputs)
        shipped = on(check.click, self.start, [], [self.status])
        own = on(check_table.click, self.start_on_table, [app.cohort.state, app.cohort.form.sections], [self.status])
        for start in (shipped, own):
            on(start.then, self.work, [], shown, **LONG_EVENT)
        on(stop.click, self.stop, [], shown)
        on(save.click, self.save, [], [self.status])
        outputs = [self.status, app.tabs, app.note.handed, *app.note.outputs]
        listen(self.state, outputs, self.results.select, self.open_example, [app.note.state], [self.status])

    def start(self, state: AuditState) -> list[Updates]:
        return self._ask(state, shipped_plan(read_checklist()))

    def start_on_table(self, state: AuditState, cohort_state: CohortState, sections: str) -> list[Updates]:
        if not ((opened := cohort_state.opened) and opened.cohort):
            raise InputError("Open a table in the Cohort tab first, and check that its notes are found.")
        return self._ask(state, table_plan(read_checklist(), opened.cohort.notes, sections), opened.name)

    def work(self, state: AuditState) -> Iterable[Updates]:
        plan, state.asked = state.asked, None
        return state.run(self._work(state, plan)) if plan else []

    def stop(self, state: AuditState) -> Iterator[Updates]:
        """The notes that are finished are shown. With none, the earlier audit stays."""
        job, state.job, state.asked = state.job, None, None
        if job and job.has_results:
            return state.run([self._shown(job.result(), state.table)])
        return state.stop({self.progress: messages.aside("Stopped.")})

    def save(self, state: AuditState) -> Iterator[Updates]:
        report = audit_report(self._audit(state), self._model(state)[1])
        yield {self.status: "", self.saver: download("audit-report.html", report)}

    def open_example(self, state: AuditState, note_state: NoteState, event: gr.EventData) -> Iterator[Updates]:
        audit = self._audit(state)
        checks = audit.outcomes[position(event.outcome, len(audit.outcomes))].checks
        if worst := checks[position(event.place, len(checks))].worst:
            yield {self.app.tabs: gr.Tabs(selected="note"), self.status: ""}
            at = self._model(state)[0]
            yield from self.app.note.open_edit(note_state, worst.before, worst.after, at, audit.sections)

    def follow(self, state: AuditState, trained: "tuple[int, Ensemble]") -> Iterator[Updates]:
        """A newly trained model ends the earlier one's audit."""
        state.trained, state.job, state.asked, state.memory = trained, None, None, ChunkMemory()
        return state.run([Commit(None, dict.fromkeys([self.status, self.progress, self.results], ""))])

    def _ask(self, state: AuditState, plan: Plan, table: str | None = None) -> list[Updates]:
        self.app.page.check_room_for_a_long_job()
        state.asked, state.job, state.table = plan, None, table
        return [{self.status: ""} | self._working("Waiting to start…")]

    def _work(self, state: AuditState, plan: Plan) -> Steps:
        pool, at, table = self.app.pool, self._model(state)[0], state.table
        ensemble = state.trained[1] if state.trained else (yield from showing(pool.ensemble(at), self._working))
        state.job = job = AuditJob(ensemble, plan, state.memory)
        for done, notes, seconds in job.run(LowPriorityLock(pool.lock)):
            words = f"Editing note {min(int(done) + 1, notes)} of {notes}{time_left(seconds)}"
            yield {self.progress: messages.working(words, round(100 * done), 100 * notes)}
        yield self._shown(job.result(), table)

    def _shown(self, audit: Audit, table: str | None) -> Commit:
        """The table is named, since the audit stays when the Cohort tab opens another."""
        source = table and messages.aside(f"Table: {table}")
        return Commit(audit, {self.progress: "", self.results: join(source, audit_results(audit))})

    def _working(self, words: str) -> Updates:
        return {self.progress: messages.working(words)}

    def _audit(self, state: AuditState) -> Audit:
        return state.result or self.stored or state.shown()

    def _model(self, state: AuditState) -> tuple[int, EnsembleFile]:
        """Its position in the Note tab's choice of models, and its file."""
        if self.at is not None:
            return self.at, self.app.pool.ensembles[self.at]
        if state.trained is None:
            raise InputError("This model is no longer on the server. Train it again.")
        return state.trained[0], state.trained[1].file
