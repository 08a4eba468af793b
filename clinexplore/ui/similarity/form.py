"""The top of the Similarity tab: what to compare, and with which encoders."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gradio as gr

from clinexplore.assets import asset
from clinexplore.documents.reading import read_document
from clinexplore.files import read_text
from clinexplore.server.model_pool import EncoderOffer
from clinexplore.similarity.subject import Mode, Subject, one_note, sentence_pairs, two_notes
from clinexplore.ui.browser import PRIVATE_TEXT
from clinexplore.views import messages

_MODES = [("One note", "note"), ("Two notes", "notes"), ("Sentence pairs", "pairs")]
_BOXES = {"note": ["note"], "notes": ["earlier", "later"], "pairs": ["pairs"]}
_EXAMPLES = {"note": "day-2", "earlier": "day-2", "later": "day-3", "pairs": "pairs"}


class FormValues(NamedTuple):
    """The form's values. Gradio has checked the mode and the encoders against their choices."""

    mode: Mode
    first: int
    second: int
    note: str | None
    earlier: str | None
    later: str | None
    pairs: str | None

    @property
    def texts(self) -> dict[str, str]:
        """Those of the mode's own boxes."""
        return {box: getattr(self, box) or "" for box in _BOXES[self.mode]}

    @property
    def encoders(self) -> list[int]:
        return list(dict.fromkeys([self.first, self.second]))

    @property
    def is_filled_in(self) -> bool:
        return all(text.strip() for text in self.texts.values())

    @property
    def is_example(self) -> bool:
        return all(text.split() == example(box).split() for box, text in self.texts.items())

    @property
    def formats(self) -> list[str]:
        """What each note that is not plain text was read as. Sentence pairs are always taken as typed."""
        names = {"note": "", "earlier": "Earlier note: ", "later": "Later note: "}
        remarks = ((box, read_document(text).remark) for box, text in self.texts.items() if box in names)
        return [names[box] + remark for box, remark in remarks if remark]

    def has_own_text(self, followed: str) -> bool:
        """Whether a box in view, or the one note's, holds anything but an example or what was brought over."""
        texts = self.texts | {"note": self.note or ""}
        return any(text.split() not in ([], followed.split(), example(box).split()) for box, text in texts.items())

    def subject(self) -> Subject:
        if self.mode == "notes":
            return two_notes(self.earlier or "", self.later or "")
        return one_note(self.note or "") if self.mode == "note" else sentence_pairs(self.pairs or "")


class SimilarityForm:
    """The style sheet shows the boxes of the mode that is ticked."""

    def __init__(self, offers: Sequence[EncoderOffer], privacy_notice: str) -> None:
        with gr.Column(elem_id="subject"):
            with gr.Row(elem_id="modes"):
                self.mode = gr.Radio(_MODES, value="note", label="What to compare", container=False, elem_id="mode")
                gr.HTML(messages.aside(privacy_notice))
                self.use_note = gr.Button("Use the Note tab's text", size="sm", min_width=0)
                self.example = gr.Button("Synthetic example", size="sm", min_width=0)
            with gr.Row(elem_id="for-note"):
                note = _box("Note to compare", "Paste a note here, or in the Note tab.")
            with gr.Row(elem_id="for-notes"):
                earlier = _box("Earlier note", "Paste one day's note here…")
                later = _box("Later note", "…and the next day's here, to see what was copied and what changed.")
            with gr.Row(elem_id="for-pairs"):
                layout = "As in the CRPT paper's figure: A on one line, B on the next, and an empty line between pairs."
                pairs = _box("Pairs of consecutive sentences", None, info=layout, value=example("pairs"))
            with gr.Row(elem_id="encoders"):
                choices = [(offer.title, position) for position, offer in enumerate(offers)]
                self.encoders = [
                    gr.Dropdown(choices, value=position, label=label, filterable=False, container=False, min_width=260)
                    for label, position in (("First encoder", 0), ("Second encoder", min(1, len(offers) - 1)))
                ]
                self.compare = gr.Button("Compare", variant="primary", scale=0, min_width=180)
        self.boxes = {"note": note, "earlier": earlier, "later": later, "pairs": pairs}
        self.inputs = [self.mode, *self.encoders, *self.boxes.values()]  # in the order of `FormValues`


def example(box: str) -> str:
    return read_text(asset("similarity", f"{_EXAMPLES[box]}.synthetic.txt")).strip()


def _box(label: str, placeholder: str | None, **options: Any) -> gr.Textbox:
    return gr.Textbox(
        label=label,
        placeholder=placeholder,
        lines=4,
        max_lines=5,
        autoscroll=False,
        html_attributes=PRIVATE_TEXT,
        **options,
    )
