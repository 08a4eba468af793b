"""The sentences nearest to a picked or a typed one, by each encoder."""

from collections.abc import Sequence

from clinexplore.similarity.comparison import Comparison, EncodedSubject, Neighbour
from clinexplore.similarity.embedding import Embedding
from clinexplore.similarity.subject import Place, Subject
from clinexplore.views.markup import Html, join, tag
from clinexplore.views.similarity.sentence_parts import cosine, encoder_name, quotation


def nearest_to_place(comparison: Comparison, place: Place) -> Html:
    subject = comparison.subject
    if len(subject.sides) == len(subject.sides[0].spans) == 1:
        return tag("p.aside", "The note has no other sentence.")
    lists = (
        _ranking(subject, reading, reading.nearest_to_place(place), place, place in reading.truncated)
        for reading in comparison.readings
    )
    return join(tag("div.asked", quotation(subject, place)), tag("div.rankings", lists))


def nearest_to_typed(comparison: Comparison, text: str, embeddings: Sequence[Embedding]) -> Html:
    """`embeddings` holds the text as each of the comparison's encoders read it."""
    lists = (
        _ranking(comparison.subject, reading, reading.nearest_to_typed(typed), None, bool(typed.truncated))
        for reading, typed in zip(comparison.readings, embeddings, strict=True)
    )
    return join(tag("div.asked", tag("p.quotation", tag("span", text))), tag("div.rankings", lists))


def _ranking(subject: Subject, reading: EncodedSubject, found: list[Neighbour], asked: Place | None, cut: bool) -> Html:
    return tag(
        "section",
        tag("h3", encoder_name(reading)),
        tag("p.caveat", "The sentence is too long for this encoder, which read only its start.") if cut else None,
        tag("ol.listing", (tag("li", quotation(subject, at, asked), tag("b", cosine(value))) for at, value in found)),
    )
