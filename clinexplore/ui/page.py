"""Put the tabs together."""

import gradio as gr

from clinexplore.outcomes.card import read_card
from clinexplore.server.api import add_api
from clinexplore.server.exposure import Exposure
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.cohort.tab import CohortTab
from clinexplore.ui.note.tab import NoteTab
from clinexplore.ui.similarity.tab import SimilarityTab
from clinexplore.views import messages
from clinexplore.views.markup import join
from clinexplore.views.models.cards import encoder_card, ensemble_card

MOST_WAITING = 64


def build_page(pool: ModelPool, exposure: Exposure) -> ForgetfulBlocks:
    page, privacy_notice = ForgetfulBlocks(title="clinexplore"), exposure.privacy_notice
    with page:
        gr.HTML(messages.masthead())
        with gr.Tabs() as tabs:
            with gr.Tab("Note", id="note"):
                note = NoteTab(pool, privacy_notice)
            with gr.Tab("Similarity", render_children=True) as tab:
                SimilarityTab(tab, pool, note.form.text, privacy_notice)
            with gr.Tab("Cohort", id="cohort", render_children=True):
                CohortTab(page, tabs, pool, note, exposure)
            with gr.Tab("Models"):
                cards = (ensemble_card(read_card(file)) for file in pool.ensembles)
                gr.HTML(join(cards, encoder_card(pool.encoders[0].name)), elem_id="models")
        add_api(pool)
    page.open_queue(MOST_WAITING)
    return page
