"""The named routes /predict, /explain and /similarity, which answer with what `--json` prints.

The page turns a failure into one line for the caller and forgets each call, as it does for its own events.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from clinexplore.documents.reading import read_pasted
from clinexplore.errors import InputError
from clinexplore.explain import METHODS, check_method
from clinexplore.notes.note import read_note
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.prediction import Prediction
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.model_pool import ModelPool
from clinexplore.similarity.embedding import EmbeddingMemory
from clinexplore.similarity.similarity import Similarity, find_sentences

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble

JsonObject = dict[str, Any]


def add_api(page: ForgetfulBlocks, pool: ModelPool) -> None:
    ensembles = [file.name or "ensemble" for file in pool.ensembles]
    encoders = [offer.shown_name for offer in pool.encoders]

    def read(
        text: str, ensemble: str, sections: str, memory: ChunkMemory | None = None
    ) -> tuple["Ensemble", Prediction]:
        position, document = _position("ensemble", ensemble, ensembles), read_pasted(text)
        note = read_note(document.text, sections)
        models = page.attended(pool.ensemble(position))
        return models, page.attended(pool.stepwise(models.predicting(note, memory=memory))).taken_from(document)

    def predict(text: str, ensemble: str = ensembles[0], sections: str = "admission") -> JsonObject:
        """In-hospital mortality and length of stay from a note. `sections` is admission, benchmark or all."""
        return read(text, ensemble, sections)[1].to_dict()

    def explain(
        text: str, ensemble: str = ensembles[0], sections: str = "admission", method: str = METHODS[0]
    ) -> JsonObject:
        """As /predict, with a score for each word, for death and for the likeliest stay."""
        check_method(method)
        memory = ChunkMemory().keeping()
        models, prediction = read(text, ensemble, sections, memory)
        from clinexplore.explain.explainer import Explainer

        explainer = Explainer(models, prediction, method, memory)
        for target in explainer.headlines:
            explainer.missing(target)  # cuts the note, which the first step would otherwise do under the lock
        page.attended(pool.stepwise(explainer.work(explainer.headlines)))
        return explainer.explained().to_dict()

    def similarity(text: str | list[str], encoder: str = encoders[0]) -> JsonObject:
        """The cosine of every pair of sentences, in a note or in a list."""
        position, sentences = _position("encoder", encoder, encoders), find_sentences(text)
        name = page.attended(pool.encoder(position)).name
        embedding = page.attended(EmbeddingMemory().embed(sentences.texts, partial(pool.embed, position)))
        return Similarity(name, sentences, embedding).to_dict()

    routes: dict[Callable[..., JsonObject], str] = {
        predict: f"Ensembles: {', '.join(ensembles)}.",
        explain: f"Ensembles: {', '.join(ensembles)}. Methods: {', '.join(METHODS)}.",
        similarity: f"Encoders: {', '.join(encoders)}.",
    }
    page.add_routes({route: f"{route.__doc__} {offered}" for route, offered in routes.items()})


def _position(kind: str, name: object, offered: list[str]) -> int:
    """A caller's name is only ever compared with the host's, and is not quoted: it may be a misplaced note."""
    if name not in offered:
        raise InputError(f"The {kind} must be one that this server offers: {', '.join(offered)}.")
    return offered.index(str(name))
