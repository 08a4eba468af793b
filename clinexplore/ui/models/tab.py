"""The Models tab: a card for each ensemble on offer, and one for the default encoder."""

import gradio as gr

from clinexplore.outcomes.card import read_card
from clinexplore.server.model_pool import ModelPool
from clinexplore.views.markup import join
from clinexplore.views.models.cards import encoder_card, ensemble_card


def models_tab(pool: ModelPool) -> None:
    cards = (ensemble_card(read_card(file)) for file in pool.ensembles)
    gr.HTML(join(cards, encoder_card(pool.encoders[0].name)), elem_id="models")
