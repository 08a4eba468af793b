"""The Similarity tab's results and events: compare, then find a sentence's nearest."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import gradio as gr

from clinexplore.errors import InputError, ModelError
from clinexplore.server.handlers import EVENT, PRIVATE_TEXT, Updates, guarded, showing, until_superseded
from clinexplore.server.model_pool import ModelPool
from clinexplore.similarity.embedding import Embedding, EmbeddingMemory
from clinexplore.similarity.subject import EncodedSubject, EncoderComparison, Place, typed_sentence
from clinexplore.ui.browser import script
from clinexplore.ui.similarity.form import FormValues, SimilarityForm, example
from clinexplore.views import messages, wording
from clinexplore.views.markup import join
from clinexplore.views.similarity.duplicates import duplicates
from clinexplore.views.similarity.explorer import explorer
from clinexplore.views.similarity.sentences import nearest_to_place, nearest_to_typed

_SCRIPTS = ("similarity/plots.js", "similarity/reader.js", "similarity/explorer.js")  # run as one
_GONE = "This comparison is no longer on the server. Press Compare again."


class SimilarityResult(NamedTuple):
    comparison: EncoderComparison
    encoders: list[int]  # on the pool, one for each reading


@dataclass(repr=False)
class SimilarityState:
    """What the server holds of this tab for one open page. It lives in memory, and goes when the page closes."""

    shown: SimilarityResult | None = None
    followed: str = ""  # the Note tab's text, as it was last brought over
    memories: dict[int, EmbeddingMemory] = field(default_factory=dict)
    latest: int = 0

    def result(self) -> SimilarityResult:
        if self.shown is None:
            raise InputError(_GONE)
        return self.shown


class SimilarityTab:
    def __init__(self, tab: gr.Tab, pool: ModelPool, note: gr.Textbox, privacy_notice: str) -> None:
        self.pool = pool
        self.form = form = SimilarityForm(pool.encoders, privacy_notice)
        with gr.Column(elem_id="similarity"):
            self.status = gr.HTML(elem_id="comparing")
            with gr.Column(elem_id="compared", elem_classes="card"):
                self.explorer = gr.HTML(
                    html_template="",
                    js_on_load=script(*_SCRIPTS),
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
        state = gr.State(SimilarityState())

        def on(triggers: list[Any], handler: Callable[..., Iterator[Updates]], inputs: list[Any], failed: Any) -> None:
            outputs = [form.mode, *form.boxes.values(), self.status, self.explorer, self.nearest, self.duplicates]
            gr.on(triggers, guarded(handler, failed), [state, *inputs], outputs, trigger_mode="multiple", **EVENT)

        on([tab.select], self.follow_note, [note, *form.inputs], self._failed)
        on([form.compare.click, *(box.submit for box in form.boxes.values())], self.compare, form.inputs, self._failed)
        on([form.mode.input, *(menu.change for menu in form.encoders)], self.compare_again, form.inputs, self._failed)
        on([form.example.click], self.fill, form.inputs, self._failed)
        on([self.explorer.select], self.pick, [], self._not_found)
        on([query.submit], self.search, [query], self._not_found)

    def follow_note(self, state: SimilarityState, text: str | None, *values: Any) -> Iterator[Updates]:
        """A new note in the Note tab is brought over. Otherwise the tab stays as it was left."""
        if text and text.strip() and text != state.followed:
            state.followed = text
            yield {self.form.mode: "note", self.form.boxes["note"]: text}
            yield from self.compare(state, *FormValues(*values)._replace(mode="note", note=text))
            return
        if not state.latest:
            for position in FormValues(*values).encoders:
                self.pool.start_encoder(position)  # while the visitor finds something to paste
        yield self._nothing()

    def compare(self, state: SimilarityState, *values: Any) -> Iterator[Updates]:
        steps = guarded(self._compare, self._failed)(state, FormValues(*values))  # so that a late failure is not shown
        return until_superseded(state, steps, self._nothing())

    def compare_again(self, state: SimilarityState, *values: Any) -> Iterator[Updates]:
        if FormValues(*values).is_filled_in:
            yield from self.compare(state, *values)
        else:
            yield from until_superseded(state, iter([self._only("")]), self._nothing())

    def fill(self, state: SimilarityState, *values: Any) -> Iterator[Updates]:
        asked = FormValues(*values)
        texts: dict[str, Any] = {box: example(box) for box in asked.texts}
        yield {self.form.boxes[box]: text for box, text in texts.items()}
        yield from self.compare(state, *asked._replace(**texts))

    def pick(self, state: SimilarityState, event: gr.EventData) -> Iterator[Updates]:
        """A click on a sentence. What the browser sends is checked against the comparison."""
        comparison, place = state.result().comparison, Place(int(event.side), int(event.position))
        if place not in comparison.subject:
            raise InputError(_GONE)
        yield {self.nearest: nearest_to_place(comparison, place)}
        yield self._nothing()

    def search(self, state: SimilarityState, typed: str | None) -> Iterator[Updates]:
        shown, text, embeddings = state.result(), typed_sentence(typed or ""), []
        for position in shown.encoders:
            embeddings.append((yield from self._embed(state, position, [text], lambda _: self._nothing())))
        if state.shown is shown:
            yield {self.nearest: nearest_to_typed(shown.comparison, text, embeddings)}
        yield self._nothing()

    def _compare(self, state: SimilarityState, asked: FormValues) -> Iterator[Updates]:
        """If one encoder cannot be loaded, the other is shown alone, under the reason."""
        subject, mine = asked.subject(), state.latest
        readings, problems = {}, []
        for position in asked.encoders:
            try:
                encoder = yield from showing(self.pool.encoder(position), self._working)
            except ModelError as error:
                problems.append(messages.problem(str(error)))
                continue
            sides = []
            for side in subject.sides:
                sides.append((yield from self._embed(state, position, side.texts, self._working)))
            readings[position] = EncodedSubject(encoder.name, tuple(sides))
        if not readings:
            yield self._only(join(problems))
            return
        comparison = EncoderComparison(subject, tuple(readings.values()))
        views = {self.explorer: explorer(comparison, asked.is_example), self.duplicates: duplicates(comparison)}
        if state.latest == mine:
            state.shown = SimilarityResult(comparison, list(readings))
        yield self._only(join(problems)) | views

    def _embed(
        self, state: SimilarityState, position: int, texts: Sequence[str], show: Callable[[str], Updates]
    ) -> Generator[Updates, None, Embedding]:
        encoder = self.pool.start_encoder(position).result()

        def encode(batch: list[str]) -> Embedding:
            with self.pool.lock:
                return encoder.embed(batch)

        steps = state.memories.setdefault(position, EmbeddingMemory()).embed(texts, encode)
        return showing(steps, lambda left: show(f"{encoder.name} has {wording.count(left, 'sentence')} left to read…"))

    def _working(self, message: str) -> Updates:
        """The style sheet fades an earlier result meanwhile."""
        return {self.status: messages.working(message)}

    def _only(self, status: str) -> Updates:
        return {self.status: status, self.explorer: "", self.nearest: "", self.duplicates: ""}

    def _failed(self, message: str) -> Updates:
        return self._only(messages.problem(message))

    def _not_found(self, message: str) -> Updates:
        return {self.nearest: messages.problem(message)}

    def _nothing(self) -> Updates:
        return {self.status: gr.skip()}
