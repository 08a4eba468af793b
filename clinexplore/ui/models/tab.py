"""The Models tab: a card for each ensemble on offer and for the visitor's own, and for each encoder that has one."""

from collections.abc import Iterable
from itertools import chain

import gradio as gr

from clinexplore.outcomes.card import read_card
from clinexplore.similarity.names import CRPT
from clinexplore.ui.browser import script
from clinexplore.ui.events import Updates, listen
from clinexplore.ui.models.audit import App, AuditPanel, AuditState
from clinexplore.ui.note.state import NoteState
from clinexplore.views.models.cards import card_id, card_index, encoder_card, ensemble_facts, ensemble_heading


class ModelsTab:
    def __init__(self, tab: gr.Tab, app: App) -> None:
        at_hand = (own for own in app.pool.encoders if own.alias or own.name == CRPT)
        encoders = [(own.shown_name, html) for own in at_hand if (html := encoder_card(own.name, own.alias))]
        with gr.Column(elem_id="models"):
            names = [*(file.name or "" for file in app.pool.ensembles), *(name for name, _ in encoders)]
            gr.HTML(card_index(names), js_on_load=script("models/index.js"))
            with gr.Column(elem_id="own-model", elem_classes=["card", "model"]):
                self.heading, self.own, self.facts = gr.HTML(), AuditPanel(app, None), gr.HTML()
            for at, file in enumerate(app.pool.ensembles):
                with gr.Column(elem_id=card_id(at), elem_classes=["card", "model"]):
                    gr.HTML(ensemble_heading(card := read_card(file)))
                    AuditPanel(app, at)
                    gr.HTML(ensemble_facts(card))
            for at, (_, html) in enumerate(encoders, len(app.pool.ensembles)):
                gr.HTML(html, elem_id=card_id(at))
        outputs = [self.heading, self.facts, *self.own.outputs]
        listen(self.own.state, outputs, tab.select, self.show_own, [app.note.state], [self.own.status])

    def show_own(self, state: AuditState, note_state: NoteState) -> Iterable[Updates]:
        if (trained := note_state.trained) is None or trained is state.trained:
            return []
        card = read_card(trained[1].file)
        shown = {self.heading: ensemble_heading(card), self.facts: ensemble_facts(card)}
        return chain(self.own.follow(state, trained), [shown])
