"""The Cohort tab's folds that set the models beside something else: another ensemble, a comparator, other pooling."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from clinexplore.ui.browser import script
from clinexplore.ui.cohort.form import NONE, position
from clinexplore.ui.cohort.state import CohortResult, CohortState
from clinexplore.ui.events import Steps, Updates
from clinexplore.views import messages
from clinexplore.views.cohort import comparisons as views
from clinexplore.views.cohort import disagreement
from clinexplore.views.cohort.plain_text import shortened

_UNCHOSEN = ("Choose a score", NONE)


class ComparisonFolds:
    def __init__(self) -> None:
        with gr.Accordion(
            disagreement.TITLE, open=False, elem_id="cohort-disagreement", elem_classes="card"
        ) as self.disagreement_fold:
            gr.HTML(messages.aside(disagreement.ABOUT))
            self.disagreement = gr.HTML(js_on_load=script("cohort/notes.js"))
        with gr.Accordion(
            views.COMPARATORS, open=False, elem_id="cohort-comparators", elem_classes="card"
        ) as self.comparators_fold:
            gr.HTML(messages.aside(views.ABOUT_COMPARATORS))
            self.comparator = gr.Dropdown([_UNCHOSEN], value=NONE, label="Comparator", filterable=False)
            self.comparison = gr.HTML()
        with gr.Accordion(
            views.POOLING, open=False, elem_id="cohort-pooling", elem_classes="card"
        ) as self.pooling_fold:
            gr.HTML(messages.aside(views.ABOUT_POOLING))
            self.pooling = gr.HTML()
        self.views = [self.disagreement, self.comparison, self.pooling]
        self.controls = [self.comparator, self.disagreement_fold, self.comparators_fold, self.pooling_fold]

    def show(self, shown: CohortResult) -> Updates:
        offered, chosen, evaluation = shown.comparators, shown.view.comparator, shown.whole
        choices = [_UNCHOSEN, *((shortened(own.title), place) for place, own in enumerate(offered))]
        return {
            self.disagreement_fold: gr.update(visible=bool(shown.disagreements)),
            self.disagreement: disagreement.disagreement_tables(shown.disagreements, evaluation, shown.job.cohort),
            self.comparators_fold: gr.update(visible=bool(offered)),
            self.comparator: gr.update(choices=choices, value=offered.index(chosen) if chosen else NONE),
            self.comparison: views.comparisons(evaluation),
            self.pooling_fold: gr.update(visible=bool(evaluation.pooling)),
            self.pooling: views.pooling(evaluation),
        }

    def compare(self, state: CohortState, chosen: Any) -> Iterator[Updates]:
        return state.alongside(self._compare(state.shown(), chosen))

    def _compare(self, shown: CohortResult, chosen: Any) -> Steps:
        offered = shown.comparators
        comparator = None if chosen == NONE else offered[position(chosen, len(offered))]
        if comparator != shown.view.comparator:  # a picker also reports a loss of focus
            yield {self.comparison: messages.working("Comparing…")}
            shown.compare(comparator)
        yield {self.comparison: views.comparisons(shown.whole)}
