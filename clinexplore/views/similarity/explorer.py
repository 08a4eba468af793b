"""The heatmaps side by side, above the text that they were made from."""

import json
from collections.abc import Iterator, Sequence

from clinexplore.similarity.subject import EncodedSubject, EncoderComparison, Place, Subject
from clinexplore.tables.writing import no_formula
from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, action, first_few, join, save_buttons, tag
from clinexplore.views.similarity.heatmap import COLOURS, axis_names, blocks, heatmap
from clinexplore.views.similarity.sentences import SIDE_TITLES, cosine, encoder_name, reference

_TITLES = {
    "note": "Each sentence against every other",
    "notes": "The earlier note (down) against the later (across)",
    "pairs": "Each A (down) against each B (across)",
}
_KEYS = "Arrow keys move through the cells, Enter finds the two sentences, and plus and minus zoom."
_MOST_LISTED = 12


def explorer(comparison: EncoderComparison, synthetic: bool = False, formats: Sequence[str] = ()) -> str:
    """JSON for the page's script, which puts a figure into each `.plot` of the markup."""
    subject, readings = comparison.subject, comparison.readings
    low, high = _shared_scale(comparison)
    return json.dumps(
        {
            "markup": _markup(comparison, synthetic, formats),
            "encoders": list(map(encoder_name, readings)),
            "figures": [heatmap(subject, encoded).to_dict() for encoded in readings],
            "sharedScale": {"zmin": low, "zmax": high},
            "axes": [axis_names(subject, side) for side in range(len(subject.sides))],
            "headings": [csv_headings(subject, side) for side in range(len(subject.sides))],
        }
    )


def _shared_scale(comparison: EncoderComparison) -> tuple[float, float]:
    lows, highs = zip(*(encoded.scale for encoded in comparison.readings), strict=True)
    return min(lows), max(highs)


def _markup(comparison: EncoderComparison, synthetic: bool, formats: Sequence[str]) -> Html:
    subject = comparison.subject
    *rows, columns = (len(side.spans) for side in subject.sides)
    size = " by ".join([*(f"{count:,}" for count in rows), wording.count(columns, "sentence")])
    return join(
        tag(
            "div.heading",
            tag("h2", _TITLES[subject.mode], tag("span", f" {size}")),
            tag("p.badge", "Synthetic example") if synthetic else None,
        ),
        (tag("p.aside.format", remark) for remark in formats),
        tag("p.aside", " ".join(_guide(comparison))),
        tag(
            "div.view-controls",
            _scale_switch() if len(comparison.readings) > 1 else None,
            tag(
                "span.zooming", action(".link.unzoom", "unzoom", "Reset zoom"), action(".link.zoom", "zoom", "Zoom in")
            ),
        ),
        tag("div.panels", (_panel(comparison, number) for number in range(len(comparison.readings)))),
        tag("p.aside.keys", _KEYS, id="heatmap-keys"),
        tag("p.unseen.spoken", role="status"),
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
    yield "Click a cell to find its sentences; with a mouse, drag to zoom."


def _scale_switch() -> Html:
    caveat = tag("span.aside.if-own", "Compare patterns, not shades.")
    return join(tag("label.own-scales", tag("input", type="checkbox"), "A colour scale for each encoder"), caveat)


def _panel(comparison: EncoderComparison, number: int) -> Html:
    subject, encoded = comparison.subject, comparison.readings[number]
    name, pairs = encoder_name(encoded), len(encoded.matrix)
    title = f"Sentence similarity by {name}"
    csv = action(".link", "download", "CSV", data_panel=number, aria_label=f"Download the {name} matrix as CSV")
    keys = colour_key(_shared_scale(comparison), ".if-shared"), colour_key(encoded.scale, ".if-own")
    frame = tag(
        "div.frame",
        tag("div.plot", aria_hidden="true"),
        tag("i.cell"),
        tag("i.cursor"),
        tabindex=0,
        role="application",  # so that a screen reader passes the arrow keys on
        aria_label=f"Heatmap of {name}",
        aria_describedby="heatmap-keys",
    )
    return tag(
        "figure.panel",
        tag("header", tag("h3", name, title=encoded.encoder), keys),
        frame,
        tag("p.files", save_buttons(title), csv),
        tag("p.aside.partners", f"A is nearest to its own B in {encoded.partners_found} of {pairs} rows.")
        if subject.mode == "pairs" and pairs > 1
        else None,
        too_long(subject, encoded),
        data_title=title,
    )


def colour_key(scale: tuple[float, float], selector: str = "") -> Html:
    low, high = map(cosine, scale)
    ramp = tag("i", style=f"background:linear-gradient(90deg,{','.join(COLOURS)})")
    return tag(f"p.scale{selector}", f"cosine {low} ", ramp, f" {high}")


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
