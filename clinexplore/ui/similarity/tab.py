"""The Similarity tab's results and events: compare, then find a sentence's nearest."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import gradio as gr

from clinexplore.errors import InputError, ModelError
from clinexplore.server.model_pool import ModelPool
from clinexplore.similarity.embedding import Embedding, EmbeddingMemory
from clinexplore.similarity.subject import EncodedSubject, EncoderComparison, Place, typed_sentence
from clinexplore.ui.browser import PRIVATE_TEXT, StaleNotice, script
from clinexplore.ui.events import Commit, Steps, TabState, Updates, listen, showing
from clinexplore.ui.similarity.form import FormValues, SimilarityForm, example
from clinexplore.views import messages, wording
from clinexplore.views.markup import join
from clinexplore.views.similarity.duplicates import duplicates
from clinexplore.views.similarity.explorer import explorer
from clinexplore.views.similarity.sentences import nearest_to_place, nearest_to_typed


class SimilarityResult(NamedTuple):
    comparison: EncoderComparison
    encoders: list[int]  # their positions in the pool


class SimilarityState(TabState[SimilarityResult]):
    GONE = "This comparison is no longer on the server. Press Compare again."

    followed: str = ""  # the Note tab's text, as it was last brought over

    @cached_property
    def memories(self) -> dict[int, EmbeddingMemory]:
        return {}


class SimilarityTab:
    def __init__(self, tab: gr.Tab, pool: ModelPool, note: gr.Textbox, privacy_notice: str) -> None:
        self.pool = pool
        self.form = form = SimilarityForm(pool.encoders, privacy_notice)
        with gr.Column(elem_id="similarity"):
            self.status = gr.HTML(elem_id="comparing")
            self.stale = StaleNotice("Compare", list(form.boxes.values()))
            with gr.Column(elem_id="compared", elem_classes="card"):
                self.explorer = gr.HTML(
                    html_template="",
                    js_on_load=script(*(f"similarity/{name}.js" for name in ("axes", "plots", "reader", "explorer"))),
                    elem_id="explorer",
                )
                query = gr.Textbox(
                    label="Nearest sentences",
                    placeholder="Click a sentence above, or type one",
                    max_lines=1,
                    container=False,
                    submit_btn="Find nearest",
                    html_attributes=PRIVATE_TEXT,
                    elem_id="query",
                )
                self.nearest = gr.HTML(elem_id="nearest")
            with gr.Column(elem_id="duplicates", elem_classes="card"):
                self.duplicates = gr.HTML()

        self.views = [self.status, self.stale.inputs, self.explorer, self.nearest, self.duplicates]
        on = partial(listen, gr.State(SimilarityState()), [form.mode, *form.boxes.values(), *self.views])
        on(tab.select, self.follow_note, [note, *form.inputs], self.views)
        on(form.use_note.click, self.use_note, [note, *form.inputs], self.views)
        on([form.compare.click, *(box.submit for box in form.boxes.values())], self.compare, form.inputs, self.views)
        on([form.mode.input, *(menu.change for menu in form.encoders)], self.compare_again, form.inputs, self.views)
        on(form.example.click, self.fill, form.inputs, self.views)
        on(self.explorer.select, self.pick, [], [self.nearest])
        on(query.submit, self.search, [query], [self.nearest])

    def follow_note(self, state: SimilarityState, text: str | None, *values: Any) -> Iterable[Updates]:
        """A new note in the Note tab is brought over, unless it would displace what the visitor has put here."""
        form = FormValues(*values)
        if text and text.strip() and text != state.followed and not form.has_own_text(state.followed):
            return self.use_note(state, text, *values)
        if state.result is None:
            for position in form.encoders:
                self.pool.start_encoder(position)  # while the visitor finds something to paste
        return []

    def use_note(self, state: SimilarityState, text: str | None, *values: Any) -> Iterable[Updates]:
        if not (text and text.strip()):
            return [{self.status: messages.problem("The Note tab holds no text.")}]
        state.followed, form = text, FormValues(*values)._replace(mode="note", note=text)
        return state.run(chain([{self.form.mode: "note", self.form.boxes["note"]: text}], self._compare(state, form)))

    def compare(self, state: SimilarityState, *values: Any) -> Iterator[Updates]:
        return state.run(self._compare(state, FormValues(*values)))

    def compare_again(self, state: SimilarityState, *values: Any) -> Iterator[Updates]:
        is_ready = FormValues(*values).is_filled_in
        return self.compare(state, *values) if is_ready else state.run([Commit(None, dict.fromkeys(self.views, ""))])

    def fill(self, state: SimilarityState, *values: Any) -> Iterator[Updates]:
        texts: dict[str, Any] = {box: example(box) for box in FormValues(*values).texts}
        filled = {self.form.boxes[box]: text for box, text in texts.items()}
        return state.run(chain([filled], self._compare(state, FormValues(*values)._replace(**texts))))

    def pick(self, state: SimilarityState, event: gr.EventData) -> Iterator[Updates]:
        """A click on a sentence. What the browser sends is checked against the comparison."""
        comparison, place = state.shown().comparison, Place(int(event.side), int(event.position))
        if place not in comparison.subject:
            raise InputError(state.GONE)
        yield {self.nearest: nearest_to_place(comparison, place)}

    def search(self, state: SimilarityState, typed: str | None) -> Iterator[Updates]:
        return state.alongside(self._search(state, state.shown(), typed_sentence(typed or "")))

    def _search(self, state: SimilarityState, shown: SimilarityResult, text: str) -> Steps:
        embeddings = []
        for position in shown.encoders:
            embeddings.append((yield from showing(self._embed(state, position, [text]), lambda _: {})))
        yield {self.nearest: nearest_to_typed(shown.comparison, text, embeddings)}

    def _compare(self, state: SimilarityState, form: FormValues) -> Steps:
        """If one encoder cannot be loaded, the other is shown alone, under the reason."""
        subject, encoded, problems = form.subject(), {}, []
        for position in form.encoders:
            try:
                encoder = yield from showing(self.pool.encoder(position), self._working)
            except ModelError as error:
                problems.append(messages.problem(str(error)))
                continue
            sides, progress = [], partial(self._reading, encoder.name)
            for side in subject.sides:
                sides.append((yield from showing(self._embed(state, position, side.texts), progress)))
            encoded[position] = EncodedSubject(encoder.name, tuple(sides))
        updates: Updates = dict.fromkeys(self.views, "") | {self.status: join(problems)}
        if not encoded:
            yield Commit(None, updates)
            return
        comparison = EncoderComparison(subject, tuple(encoded.values()))
        heatmaps = explorer(comparison, form.is_example, form.formats)
        updates |= {self.explorer: heatmaps, self.duplicates: duplicates(comparison)}
        updates |= self.stale.made_from({self.form.boxes[box]: text for box, text in form.texts.items()})
        yield Commit(SimilarityResult(comparison, list(encoded)), updates)

    def _embed(self, state: SimilarityState, position: int, texts: Sequence[str]) -> Generator[int, None, Embedding]:
        return state.memories.setdefault(position, EmbeddingMemory()).embed(texts, partial(self.pool.embed, position))

    def _reading(self, encoder: str, left: int) -> Updates:
        return self._working(f"{encoder} has {wording.count(left, 'sentence')} left to read…")

    def _working(self, message: str) -> Updates:
        """The style sheet fades an earlier result meanwhile."""
        return {self.status: messages.working(message)}
