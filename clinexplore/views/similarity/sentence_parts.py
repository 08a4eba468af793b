"""What the views of a comparison share: how a sentence, an encoder and a cosine are named."""

from clinexplore.similarity.comparison import EncodedSubject
from clinexplore.similarity.subject import Place, Subject
from clinexplore.views.markup import Content, Html, action, tag

SIDE_TITLES = {
    "note": ("The note",),
    "notes": ("A, the earlier note", "B, the later note"),
    "pairs": ("A, the first sentences", "B, the sentences that follow"),
}


def encoder_name(reading: EncodedSubject) -> str:
    return reading.encoder.rpartition("/")[2]


def cosine(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


def reference(subject: Subject, place: Place, partner: Place | None = None) -> Html:
    """A sentence's label. Pressing it shows the sentence in the note, and with a partner their cell too."""
    label = subject.label(place)
    shown = " ".join(subject.label(one) for one in ([place] if partner is None else sorted([place, partner])))
    return action(".reference", "show", label, data_labels=shown, aria_label=f"Show sentence {label} in the note")


def quotation(subject: Subject, place: Place, partner: Place | None = None, marked: Content = None) -> Html:
    return tag("p.quotation", reference(subject, place, partner), tag("span", marked or subject.text(place)))
