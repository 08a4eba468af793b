"""The lower part of the Cohort tab: its components, and the updates that put results into them."""

import gradio as gr

from clinexplore.cohort.job import Progress
from clinexplore.stats.curves import THRESHOLDS
from clinexplore.ui.browser import script
from clinexplore.ui.cohort.comparisons import ComparisonFolds
from clinexplore.ui.cohort.form import NONE
from clinexplore.ui.cohort.reliance import RelianceFold
from clinexplore.ui.cohort.state import CohortResult
from clinexplore.ui.events import Updates
from clinexplore.views import messages
from clinexplore.views.cohort import plain_text, results
from clinexplore.views.cohort.notes_table import notes_table
from clinexplore.views.markup import join, tag

_BY_LENGTH = ("Note length", NONE)
_RECALIBRATION = "Fits the models' scores to these outcomes, so that their risks hold for patients like these."


class CohortResults:
    def __init__(self) -> None:
        self.status = gr.HTML(elem_id="cohort-status")
        with gr.Row(elem_id="cohort-progress"):
            self.progress = gr.HTML()
            self.stop = gr.Button("Stop", size="sm", scale=0, min_width=96, elem_id="cohort-stop")
            self.resume = gr.Button("Continue", size="sm", scale=0, min_width=96, elem_id="cohort-resume")
        with gr.Column(elem_id="cohort-results"):
            self.headline = gr.HTML(elem_id="cohort-headline", js_on_load=script("cohort/reveal.js"))
            self.binary = gr.HTML()
            with gr.Column(elem_id="cohort-threshold", elem_classes="card"):
                self.cut = gr.HTML()
                self.threshold = gr.Slider(THRESHOLDS[0], THRESHOLDS[-1], step=0.01, label="Threshold", buttons=[])
                gr.HTML(html_template="", js_on_load=script("cohort/threshold.js"), elem_id="cohort-typed")
            self.multiclass = gr.HTML()
            with gr.Column(elem_id="cohort-slices", elem_classes="card"):
                gr.HTML(tag("h2", "Group by group"))
                self.slice_by = gr.Dropdown([_BY_LENGTH], value=NONE, label="Slice by", filterable=False)
                self.slices = gr.HTML()
            self.reliance = RelianceFold("cohort")
            self.folds = ComparisonFolds()
            with gr.Column(elem_id="cohort-refit", elem_classes="card"):
                gr.HTML(join(tag("h2", "Recalibration"), messages.aside(_RECALIBRATION)))
                self.recalibrate = gr.Button("Recalibrate to this cohort", size="md", elem_id="cohort-recalibrate")
                self.recalibration = gr.HTML()
                self.save_ensemble = gr.Button("Download the ensemble file", size="md", elem_id="cohort-file")
            with gr.Column(elem_classes="card"):
                gr.HTML(tag("h2", "Note by note", tag("span", " Click one to see it explained")))
                self.notes = gr.HTML(elem_id="cohort-notes", js_on_load=script("cohort/notes.js"))
                self.notes_status = gr.HTML(elem_id="cohort-opening")
            self.export = gr.Column(elem_id="cohort-export", elem_classes="card")
            self.method = gr.HTML()
        tables = [self.slices, self.recalibration, self.notes, self.notes_status, *self.folds.views]
        tables += self.reliance.views
        self._views = [self.headline, self.binary, self.cut, self.multiclass, *tables, self.method]
        controls = [self.threshold, self.slice_by, self.reliance.outcome, *self.folds.controls]
        self.outputs = [self.status, self.progress, *controls, *self._views]

    def emptied(self) -> Updates:
        """Earlier figures must not stand under new choices, nor earlier notes stay in the page."""
        return dict.fromkeys(self._views, "")

    def waiting(self, message: str) -> Updates:
        return {self.progress: messages.working(message)}

    def scoring(self, progress: Progress) -> Updates:
        words = f"Scored {progress.done:,} of {progress.rows:,}{plain_text.time_left(progress.seconds_left)}"
        return {self.progress: messages.working(words, progress.done, progress.rows)}

    def ended(self, progress: Progress) -> Updates:
        stopped = f"Stopped after {progress.done:,} of {progress.rows:,} rows."
        line = tag("p.aside.stopped", stopped, role="status") if progress.done < progress.rows else ""
        return {self.progress: line}

    def show(self, shown: CohortResult) -> Updates:
        evaluation, cohort, view = shown.evaluation, shown.job.cohort, shown.view
        cut, columns = evaluation.operating_point(view.threshold), cohort.sliceable()
        offered = [_BY_LENGTH, *((plain_text.shortened(own), cohort.table.columns.index(own)) for own in columns)]
        chosen = NONE if view.slice_by is None else cohort.table.columns.index(view.slice_by)
        folds = self.folds.show(shown) | self.reliance.show(shown.explainable)
        return folds | {
            self.headline: results.headline(evaluation),
            self.binary: results.binary_tasks(evaluation),
            self.cut: results.threshold(evaluation, cut) if cut else "",
            self.threshold: cut.threshold if cut else THRESHOLDS[0],
            self.multiclass: results.multiclass_tasks(evaluation),
            self.slice_by: gr.update(choices=offered, value=chosen),
            self.slices: results.slices(evaluation, shown.slices),
            self.notes: notes_table(shown.ranking.page(view.order, view.ascending)),
            self.method: messages.aside(plain_text.method(evaluation.by_patient)) if evaluation.tasks else "",
        }
