"""The heatmaps side by side, above the text that they were made from."""

import json
from collections.abc import Iterator

from clinexplore.similarity.subject import EncodedSubject, EncoderComparison, Place, Subject
from clinexplore.tables.writing import no_formula
from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, action, first_few, join, save_buttons, tag
from clinexplore.views.similarity.heatmap import COLOURS, blocks, heatmap
from clinexplore.views.similarity.sentences import SIDE_TITLES, cosine, encoder_name, reference

_TITLES = {
    "note": "Each sentence against every other",
    "notes": "The earlier note (down) against the later (across)",
    "pairs": "Each A (down) against each B (across)",
}
_MOST_LISTED = 12


def explorer(comparison: EncoderComparison, synthetic: bool = False) -> str:
    """JSON for the page's script, which puts a figure into each `.plot` of the markup."""
    subject, readings = comparison.subject, comparison.readings
    return json.dumps(
        {
            "markup": _markup(comparison, synthetic),
            "encoders": list(map(encoder_name, readings)),
            "figures": [heatmap(subject, encoded).to_dict() for encoded in readings],
            "headings": [csv_headings(subject, side) for side in range(len(subject.sides))],
        }
    )


def _markup(comparison: EncoderComparison, synthetic: bool) -> Html:
    subject = comparison.subject
    *rows, columns = (len(side.spans) for side in subject.sides)
    size = " by ".join([*(f"{count:,}" for count in rows), wording.count(columns, "sentence")])
    return join(
        tag(
            "div.heading",
            tag("h2", _TITLES[subject.mode], tag("span", f" {size}")),
            tag("p.badge", "Synthetic example") if synthetic else None,
            action(".link.unzoom", "unzoom", "Reset zoom"),
        ),
        tag("p.aside", " ".join(_guide(comparison))),
        tag("div.panels", (_panel(subject, encoded, number) for number, encoded in enumerate(comparison.readings))),
        tag("div.reader", tag("p.readout", role="status"), tag("div.panes", panes(comparison))),
    )


def _guide(comparison: EncoderComparison) -> Iterator[str]:
    subject = comparison.subject
    if subject.mode == "pairs":
        yield "An encoder that knows which sentence follows which shows a dark diagonal."
    else:
        yield "Darker is more alike."
    if any(map(blocks, subject.sides)):
        yield f"{'Boxes' if subject.mode == 'note' else 'Lines'} mark the sections."
    if len(comparison.readings) > 1:
        yield "Each encoder has its own scale, so compare patterns, not shades."
    yield "Click a cell to find its sentences; drag to zoom."


def _panel(subject: Subject, encoded: EncodedSubject, number: int) -> Html:
    name, pairs = encoder_name(encoded), len(encoded.matrix)
    title = f"Sentence similarity by {name}"
    csv = action(".link", "download", "CSV", data_panel=number, aria_label=f"Download the {name} matrix as CSV")
    return tag(
        "figure.panel",
        tag("header", tag("h3", name, title=encoded.encoder), colour_key(encoded)),
        tag("div.frame", tag("div.plot", role="img", aria_label=f"Heatmap of {name}"), tag("i.cell"), tag("i.cursor")),
        tag("p.files", save_buttons(title), csv),
        tag("p.aside.partners", f"A is nearest to its own B in {encoded.partners_found} of {pairs} rows.")
        if subject.mode == "pairs" and pairs > 1
        else None,
        too_long(subject, encoded),
        data_title=title,
    )


def colour_key(encoded: EncodedSubject) -> Html:
    low, high = map(cosine, encoded.scale)
    ramp = tag("i", style=f"background:linear-gradient(90deg,{','.join(COLOURS)})")
    return tag("p.scale", f"cosine {low} ", ramp, f" {high}")


def too_long(subject: Subject, encoded: EncodedSubject) -> Content:
    listed = first_few([reference(subject, place) for place in encoded.truncated], _MOST_LISTED, " ")
    words = "Too long for this encoder, which read only the start: "
    return tag("p.caveat", words, listed) if encoded.truncated else None


def panes(comparison: EncoderComparison) -> Iterator[Html]:
    subject = comparison.subject
    cut = {place for encoded in comparison.readings for place in encoded.truncated}
    for side, title in enumerate(SIDE_TITLES[subject.mode]):
        text = tag("div.passage", _passage(subject, side, cut), tabindex=0, role="region", aria_label=title)
        yield tag("section.pane", tag("h3", title) if len(subject.sides) > 1 else None, text)


def _passage(subject: Subject, side: int, cut: set[Place]) -> Iterator[Content]:
    """The text as it was typed. What lies between sentences is headings and separators."""
    sentences, at = subject.sides[side], 0
    for place, span in zip(subject.places(side), sentences.spans, strict=True):
        yield sentences.text[at : span.start]
        yield tag(
            "span.sentence.long" if place in cut else "span.sentence",
            span.of(sentences.text),
            data_label=subject.label(place),
            data_side=side,
            data_position=place.position,
        )
        at = span.end
    yield sentences.text[at:].rstrip()


def csv_headings(subject: Subject, side: int) -> list[str]:
    """Quoted cells for a matrix's CSV file. The browser adds the values, so that no file lies on the server."""
    texts = (f"[{subject.label(place)}] {subject.text(place)}" for place in subject.places(side))
    return ['"' + no_formula(text).replace('"', '""') + '"' for text in texts]
