"""The Cohort tab's fold that trains a model on the open table, and hands it to this visitor's Note tab."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import gradio as gr

from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.fitting.result import Trained
from clinexplore.cohort.fitting.targets import for_training
from clinexplore.cohort.job import Progress
from clinexplore.cohort.recalibration import LEAST_PATIENTS, ensemble_text, own_folders
from clinexplore.errors import InputError
from clinexplore.limits import limits
from clinexplore.outcomes.card import read_card
from clinexplore.server.fair_lock import LowPriorityLock
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.handlers import LONG_EVENT
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.browser import download, saver
from clinexplore.ui.cohort.form import NONE, CohortForm, position
from clinexplore.ui.cohort.reliance import RelianceEvents, RelianceFold
from clinexplore.ui.cohort.state import CohortState, Explainable, OpenTable
from clinexplore.ui.events import Commit, Steps, TabState, Updates, listen, showing
from clinexplore.ui.note.state import NoteState
from clinexplore.ui.note.tab import NoteTab
from clinexplore.views import messages
from clinexplore.views.cohort.plain_text import shortened, time_left
from clinexplore.views.cohort.training import training_report, validation
from clinexplore.views.markup import join, tag
from clinexplore.views.models.cards import ensemble_card

_ABOUT = (
    f"Learns any column with at least {LEAST_PATIENTS} patients for each value, on top of the models and sections "
    "under Settings. The model is yours alone, and goes when this page closes unless you download it."
)
_NO_COLUMN = ("Choose a column", NONE)


class OwnModel(NamedTuple):
    trained: Trained
    explainable: Explainable


class TrainingState(TabState[OwnModel]):
    GONE = "This model is no longer on the server. Train it again."

    opened: OpenTable | None = None  # the table whose columns are on offer
    asked: tuple[Cohort, str] | None = None  # a cohort and its task, from the press of Train until the work starts


class CohortTraining:
    def __init__(self, page: ForgetfulBlocks, pool: ModelPool, note: NoteTab, is_local: bool) -> None:
        self.page, self.pool, self.note, self.is_local = page, pool, note, is_local
        with gr.Accordion("Train a model on this cohort", open=False, elem_id="training"):
            gr.HTML(messages.aside(_ABOUT))
            self.outcome = gr.Dropdown([_NO_COLUMN], value=NONE, label="Outcome to learn", filterable=False)
            self.train = gr.Button("Train", variant="primary", elem_id="training-start")
            self.status = gr.HTML(elem_id="training-status")
            with gr.Row(elem_id="training-progress"):
                self.progress = gr.HTML()
                self.stop = gr.Button("Stop", size="sm", scale=0, min_width=96, elem_id="training-stop")
            self.results = gr.HTML(elem_id="training-results")
            self.reliance = RelianceFold("training")
            with gr.Row(elem_id="training-files", elem_classes="cohort-buttons"):
                self.save_model = gr.Button("Download the model", size="sm")
                self.save_report = gr.Button("Download the report", size="sm")
            self.saver = saver()

    def wire(self, cohort_state: gr.State, form: CohortForm, tabs: gr.Tabs, openings: list[Any]) -> None:
        """`openings` are the events that may open another table."""
        shown = [self.status, self.progress]
        outputs = [*shown, self.outcome, self.results, self.saver, self.note.form.ensemble]
        state = gr.State(TrainingState())
        on = partial(listen, state, [*outputs, self.reliance.outcome, *self.reliance.views])
        RelianceEvents(self.reliance, state, self.page, self.pool, tabs, self.note)
        for event in openings:
            on(event.then, self.follow, [cohort_state], shown)
        start = on(self.train.click, self.start, [cohort_state, self.outcome], [self.status])
        on(start.then, self.work, [self.note.state, form.ensemble, form.sections], shown, **LONG_EVENT)
        on(self.stop.click, self.halt, [], shown)
        on(self.save_model.click, self.download_model, [], [self.status])
        on(self.save_report.click, self.download_report, [], [self.status])

    def follow(self, state: TrainingState, cohort_state: CohortState) -> Iterable[Updates]:
        """Another table ends the work, and takes the earlier one's figures off the page."""
        if (opened := cohort_state.opened) is None or opened is state.opened:
            return []
        state.opened, state.asked = opened, None
        offered = [_NO_COLUMN, *((shortened(column), place) for place, column in enumerate(opened.table.columns))]
        cleared: Updates = dict.fromkeys([self.status, self.progress, self.results, *self.reliance.views], "")
        return state.run([Commit(None, cleared | {self.outcome: gr.update(choices=offered, value=NONE)})])

    def start(self, state: TrainingState, cohort_state: CohortState, sent: Any) -> list[Updates]:
        state.asked = None
        if (cohort := cohort_state.open_table().cohort) is None:
            raise InputError("Pick the column that holds the notes, under Note text.")
        if sent == NONE:
            raise InputError("Choose the column that holds the outcome.")
        self.page.check_room_for_a_long_job()
        column = cohort.table.columns[position(sent, len(cohort.table.columns))]
        task = cohort.title(column)
        state.asked = for_training(cohort, {task: column}), task
        return [{self.status: "", self.progress: messages.working("Waiting to start…")}]

    def halt(self, state: TrainingState) -> Iterator[Updates]:
        state.asked = None
        return state.stop({self.progress: messages.aside("Stopped. Train carries on from the notes that were read.")})

    def work(self, state: TrainingState, note_state: NoteState, source: int, sections: str) -> Iterable[Updates]:
        asked, state.asked = state.asked, None
        return (
            state.run(self._work(state.opened, *asked, note_state, source, sections)) if asked and state.opened else []
        )

    def _work(
        self, opened: OpenTable, cohort: Cohort, task: str, note_state: NoteState, at: int, sections: str
    ) -> Steps:
        yield Commit(None, dict.fromkeys([self.results, *self.reliance.views], ""))
        loaded = yield from showing(self.pool.ensemble(at), self._working)
        from clinexplore.cohort.fitting.encoding import Encoders
        from clinexplore.cohort.fitting.training import TrainingJob

        with self.pool.using_the_device():
            encoders = Encoders.of(self.pool.ensembles[at], loaded)
        encoded = opened.encoded.setdefault((at, sections, cohort.columns.of_the_note), [])
        job = TrainingJob(cohort, [task], sections, encoders, f"{task} (your model)", encoded)
        for step in job.encode(LowPriorityLock(self.pool.lock), limits()):
            yield self._working(f"Read {step.done:,} of {step.rows:,}{time_left(step.seconds_left)}", step)
        yield from (self._working("Fitting and cross-validating…", step) for step in job.fit())
        with self.pool.using_the_device():
            trained = job.result()
        page = join(self._how_to_use(trained), validation(trained), ensemble_card(read_card(trained.ensemble.file)))
        rows = trained.evaluation.evaluation_sets[task].rows.tolist()
        own = OwnModel(trained, Explainable(trained.ensemble, None, cohort, trained.evaluation, rows))
        yield Commit(own, {self.progress: "", self.results: page} | self.reliance.show(own.explainable))
        yield self.note.offer(note_state, trained.ensemble)

    def _working(self, words: str, step: Progress | None = None) -> Updates:
        return {self.progress: messages.working(words, step.done, step.rows) if step else messages.working(words)}

    def _how_to_use(self, trained: Trained) -> str:
        folders = [] if self.is_local else own_folders(trained.ensemble.file)
        beside = f", beside the host's model folders: {', '.join(folders)}" if folders else ""
        return tag(
            "p", f"The Note tab now uses this model. Open its file with clinexplore serve --ensemble FILE{beside}."
        )

    def download_model(self, state: TrainingState) -> Iterator[Updates]:
        file = state.shown().trained.ensemble.file
        yield {self.saver: download("model.toml", ensemble_text(file, with_paths=self.is_local))}

    def download_report(self, state: TrainingState) -> Iterator[Updates]:
        trained, explainable = state.shown()
        yield {self.saver: download("training-report.html", training_report(trained, explainable.reliance))}
