"""How a sentence, an encoder and a cosine are named, and the lists of the sentences nearest to one."""

from collections.abc import Sequence

from clinexplore.similarity.embedding import Embedding
from clinexplore.similarity.subject import EncodedSubject, EncoderComparison, Neighbour, Place, Subject
from clinexplore.views.markup import Content, Html, action, join, tag

SIDE_TITLES = {
    "note": ("The note",),
    "notes": ("A, the earlier note", "B, the later note"),
    "pairs": ("A, the first sentences", "B, the sentences that follow"),
}


def encoder_name(encoded: EncodedSubject) -> str:
    return encoded.encoder.rpartition("/")[2]


def cosine(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


def reference(subject: Subject, place: Place, partner: Place | None = None) -> Html:
    """A sentence's label. Pressing it shows the sentence in the note, and with a partner their cell too."""
    label = subject.label(place)
    shown = " ".join(subject.label(one) for one in ([place] if partner is None else sorted([place, partner])))
    return action(".reference", "show", label, data_labels=shown, aria_label=f"Show sentence {label} in the note")


def quotation(subject: Subject, place: Place, partner: Place | None = None, marked: Content = None) -> Html:
    return tag("p.quotation", reference(subject, place, partner), tag("span", marked or subject.text(place)))


def nearest_to_place(comparison: EncoderComparison, place: Place) -> Html:
    subject = comparison.subject
    if len(subject.sides) == len(subject.sides[0].spans) == 1:
        return tag("p.aside", "The note has no other sentence.")
    lists = (
        _ranking(subject, encoded, encoded.nearest_to_place(place), place, place in encoded.truncated)
        for encoded in comparison.readings
    )
    return join(tag("div.asked", quotation(subject, place)), tag("div.rankings", lists))


def nearest_to_typed(comparison: EncoderComparison, text: str, embeddings: Sequence[Embedding]) -> Html:
    """`embeddings` holds the text as each of the comparison's encoders read it."""
    lists = (
        _ranking(comparison.subject, encoded, encoded.nearest_to_typed(typed), None, bool(typed.truncated))
        for encoded, typed in zip(comparison.readings, embeddings, strict=True)
    )
    return join(tag("div.asked", tag("p.quotation", tag("span", text))), tag("div.rankings", lists))


def _ranking(subject: Subject, encoded: EncodedSubject, found: list[Neighbour], asked: Place | None, cut: bool) -> Html:
    return tag(
        "section",
        tag("h3", encoder_name(encoded)),
        tag("p.caveat", "The sentence is too long for this encoder, which read only its start.") if cut else None,
        tag("ol.listing", (tag("li", quotation(subject, at, asked), tag("b", cosine(value))) for at, value in found)),
    )
