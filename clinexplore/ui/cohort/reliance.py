"""The fold that explains many of a table's notes, and lists what the model relies on."""

from collections.abc import Iterable, Iterator
from functools import partial
from time import monotonic
from typing import Any

import gradio as gr

from clinexplore.cohort.reliance.job import RelianceJob
from clinexplore.errors import InputError
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.work import showing, stepwise
from clinexplore.server.fair_lock import LowPriorityLock
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.handlers import LONG_EVENT
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.browser import script
from clinexplore.ui.cohort.form import NONE, position
from clinexplore.ui.cohort.state import Explainable
from clinexplore.ui.events import Steps, TabState, Updates, listen
from clinexplore.ui.note.state import NoteState
from clinexplore.ui.note.tab import NoteTab
from clinexplore.views import messages, wording
from clinexplore.views.cohort import reliance as views
from clinexplore.views.cohort.plain_text import time_left

_SIZES = (50, 200, 1000)


class RelianceState(TabState[None]):
    """It orders the fold's own work. The results lie with the model's other results, and go when those do."""

    is_waiting: bool = False  # from the press of Explain until the work starts


class RelianceFold:
    def __init__(self, name: str) -> None:
        with gr.Accordion(views.TITLE, open=False, elem_id=f"{name}-reliance", elem_classes=["card", "reliance-fold"]):
            gr.HTML(messages.aside(views.ABOUT))
            with gr.Row(elem_classes="reliance-form"):
                self.outcome = gr.Dropdown([("None", NONE)], value=NONE, label="Outcome to explain", filterable=False)
                sizes = [(f"Up to {size:,} notes", size) for size in _SIZES]
                self.size = gr.Dropdown(sizes, value=_SIZES[1], label="Sample of each group", filterable=False)
                self.start = gr.Button("Explain the notes", variant="primary", size="md")
            self.status = gr.HTML()
            with gr.Row(elem_classes="reliance-progress"):
                self.progress = gr.HTML()
                self.stop = gr.Button("Stop", size="sm", scale=0, min_width=96)
            self.lists = gr.HTML(js_on_load=script("cohort/reliance.js"))
            self.notes = gr.HTML(
                elem_classes="reliance-notes", js_on_load=script("cohort/notes.js", "cohort/listed.js")
            )
        self.views = [self.status, self.progress, self.lists, self.notes]

    def show(self, subject: Explainable) -> Updates:
        names = (wording.short_outcome(task, label) for task, label in subject.outcomes)
        choices = [(name, place) for place, name in enumerate(names)]
        return dict.fromkeys(self.views, "") | {self.outcome: gr.update(choices=choices, value=0)}


class RelianceEvents:
    """`owner` is a tab's state whose result has an `explainable`."""

    def __init__(
        self, fold: RelianceFold, owner: gr.State, page: ForgetfulBlocks, pool: ModelPool, tabs: gr.Tabs, note: NoteTab
    ) -> None:
        self.fold, self.page, self.pool, self.tabs, self.note = fold, page, pool, tabs, note
        state, shown = gr.State(RelianceState()), [fold.status, fold.progress]
        on = partial(listen, state, fold.views)
        start = on(fold.start.click, self.start, [owner, fold.outcome, fold.size], [fold.status])
        on(start.then, self.work, [owner], shown, **LONG_EVENT)
        on(fold.stop.click, self.halt, [owner], shown)
        on(fold.lists.select, self.list_notes, [owner], [fold.status])
        outputs = [fold.status, tabs, *note.outputs]
        listen(state, outputs, fold.notes.submit, self.open_note, [owner, note.state], [fold.status])

    def start(self, state: RelianceState, owner: TabState[Any], outcome: Any, size: int) -> Iterator[Updates]:
        subject: Explainable = owner.shown().explainable
        task, label = subject.outcomes[position(outcome, len(subject.outcomes))]
        if size not in _SIZES:
            raise InputError("That choice is not on offer. Choose again.")
        self.page.check_room_for_a_long_job()
        subject.begin(task, label, size)
        state.is_waiting, waiting = True, {self.fold.progress: messages.working("Waiting to start…")}
        return state.run([dict.fromkeys(self.fold.views, "") | waiting])

    def work(self, state: RelianceState, owner: TabState[Any]) -> Iterable[Updates]:
        was_waiting, state.is_waiting = state.is_waiting, False
        return state.run(owner.alongside(self._work(owner))) if was_waiting else []

    def halt(self, state: RelianceState, owner: TabState[Any]) -> Iterator[Updates]:
        state.is_waiting = False
        return state.run(owner.alongside(self._finish(owner)))

    def _work(self, owner: TabState[Any]) -> Steps:
        from clinexplore.explain.notes import explaining

        subject, job = _begun(owner)
        began, before = monotonic(), job.done

        def working(progress: tuple[int, int]) -> Updates:
            done, total = progress
            left = (monotonic() - began) / (done - before) * (total - done) if done > before else None
            words = f"Explained {done:,} of {total:,}{time_left(left)}"
            return {self.fold.progress: messages.working(words, done, total)}

        explain = partial(explaining, subject.ensemble, lock=LowPriorityLock(self.pool.lock))
        yield from showing(stepwise(job.work(explain), None, report_first=True), working)
        yield from self._finish(owner)

    def _finish(self, owner: TabState[Any]) -> Steps:
        subject, job = _begun(owner)
        yield {self.fold.progress: messages.working("Adding up…")}
        done, reliance = job.done, job.result()
        yield {}  # work that has been superseded meanwhile ends here
        subject.reliance = reliance if done else None
        stopped = f"Stopped after {done:,} of {wording.count(len(job.wanted), 'note')}. Explain again to carry on."
        yield {
            self.fold.progress: messages.aside(stopped) if done < len(job.wanted) else "",
            self.fold.lists: views.reliance_lists(reliance) if done else "",
        }

    def list_notes(self, state: RelianceState, owner: TabState[Any], event: gr.EventData) -> list[Updates]:
        subject: Explainable = owner.shown().explainable
        if not (reliance := subject.reliance) or (group := str(event.group)) not in reliance.groups:
            raise InputError(state.GONE)
        items = reliance.groups[group].items
        notes = views.notes_of(items[position(event.item, len(items))], group, reliance, subject.cohort)
        return [{self.fold.status: "", self.fold.notes: notes}]

    def open_note(
        self, state: RelianceState, owner: TabState[Any], note_state: NoteState, event: gr.EventData
    ) -> Iterator[Updates]:
        subject: Explainable = owner.shown().explainable
        at = subject.position if subject.position is not None else note_state.trained and note_state.trained[0]
        if subject.reliance is None or at is None:
            raise InputError(state.GONE)
        text = subject.cohort.notes[position(event.row, len(subject.cohort.notes))].text
        steps = self.note.open_row(note_state, text, at, subject.evaluation.sections)  # which resets the target
        note_state.target = Target(subject.reliance.task.name, subject.reliance.label)
        yield {self.tabs: gr.Tabs(selected="note"), self.fold.status: ""}
        yield from steps


def _begun(owner: TabState[Any]) -> tuple[Explainable, RelianceJob]:
    subject: Explainable = owner.shown().explainable
    if subject.job is None:
        raise InputError(RelianceState.GONE)
    return subject, subject.job
