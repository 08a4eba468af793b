"""The Similarity tab: the heatmap of whatever is in the note box."""

from collections.abc import Iterator
from pathlib import Path

import gradio as gr
import plotly

from clinexplore.similarity.similarity import find_sentences
from clinexplore.ui.handlers import EVENT, STATIC, Updates, guarded, showing
from clinexplore.ui.shelf import Shelf
from clinexplore.views import messages
from clinexplore.views.heatmap import caption, closest_pairs, heatmap

PLOTLY_JS = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"


def similarity_tab(tab: gr.Tab, shelf: Shelf, note: gr.Textbox) -> None:
    with gr.Column(elem_classes="card"):
        heading = gr.HTML(elem_id="similarity")
        figure = gr.HTML(
            html_template="",
            js_on_load=(STATIC / "plot.js").read_text(encoding="utf-8"),
            head=f'<script src="gradio_api/file={PLOTLY_JS.as_posix()}"></script>',
            elem_id="heatmap",
        )
        pairs = gr.HTML()

    def only(message: str) -> Updates:
        return {heading: message, figure: "", pairs: ""}

    def compare(text: str | None) -> Iterator[Updates]:
        if not text or not text.strip():
            yield only(
                messages.aside("Paste a note, or pick an example, in the Note tab. Its sentences are compared here.")
            )
            return
        sentences = find_sentences(text)
        encoder = yield from showing(shelf.encoder(), lambda line: only(messages.working(line)))
        yield only(messages.working("Comparing the sentences…"))
        with shelf.turn:
            similarity = encoder.compare_sentences(sentences)
        yield {heading: caption(similarity), figure: heatmap(similarity).to_json(), pairs: closest_pairs(similarity)}

    handler = guarded(compare, lambda message: only(messages.problem(message)))
    tab.select(handler, note, [heading, figure, pairs], trigger_mode="always_last", **EVENT)
