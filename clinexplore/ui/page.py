"""Put the tabs together."""

import gradio as gr

from clinexplore.outcomes.card import read_card
from clinexplore.ui.api import add_api
from clinexplore.ui.cohort_tab import CohortTab
from clinexplore.ui.note_tab import NoteTab
from clinexplore.ui.shelf import Shelf
from clinexplore.ui.similarity_tab import SimilarityTab
from clinexplore.views import messages
from clinexplore.views.cards import encoder_card, ensemble_card
from clinexplore.views.markup import join


def build_page(shelf: Shelf, whereabouts: str) -> gr.Blocks:
    with gr.Blocks(title="clinexplore", analytics_enabled=False, delete_cache=(600, 600)) as page:
        gr.HTML(messages.masthead())
        with gr.Tabs() as tabs:
            with gr.Tab("Note", id="note"):
                note = NoteTab(shelf, whereabouts)
            with gr.Tab("Similarity", render_children=True) as tab:
                SimilarityTab(tab, shelf, note.form.text, whereabouts)
            with gr.Tab("Cohort", id="cohort", render_children=True):
                CohortTab(tabs, shelf, note, whereabouts)
            with gr.Tab("Models"):
                cards = (ensemble_card(read_card(file)) for file in shelf.ensembles)
                gr.HTML(join(cards, encoder_card(shelf.encoders[0].name)), elem_id="models")
        add_api(shelf)

        def forget(request: gr.Request) -> None:
            """Gradio would keep the last note and results of a closed page until 10,000 newer visitors came."""
            page.state_holder.session_data.pop(request.session_hash or "", None)

        page.unload(forget)
    return page.queue(max_size=64, api_open=False)
