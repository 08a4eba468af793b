"""Load an encoder, as it was saved or from an adapter over its base, and compare sentences by their cosines."""

import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory
from threading import Lock

import numpy as np
import torch
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer
from sentence_transformers.util import batch_to_device

from clinexplore.errors import ModelError
from clinexplore.loading.adapters import ADAPTER_FILE, merge_adapter
from clinexplore.loading.devices import best_device
from clinexplore.loading.hub import fetch
from clinexplore.loading.pretrained import loading
from clinexplore.loading.sources import locate
from clinexplore.outcomes.inputs.rewriting import Rewriter
from clinexplore.outcomes.weights import check_weights
from clinexplore.similarity.description import DESCRIPTION_FILE, EncoderDescription
from clinexplore.similarity.embedding import BATCH, Embedding
from clinexplore.similarity.names import EncoderSource
from clinexplore.similarity.similarity import Sentences, Similarity, find_sentences

PROJECTION_FILE = "projection.safetensors"

_tokenising = Lock()  # a call changes a tokenizer's settings while it lasts


class Encoder:
    """Made by `clinexplore.load_encoder`. Its `name` and `compare` are public; the rest is internal."""

    def __init__(self, source: EncoderSource) -> None:
        self.name = source.name
        self.model = load_model(source)
        self.rewriter = _load_rewriter(source)

    def compare(self, text_or_list_of_sentences: str | Sequence[str]) -> Similarity:
        """The cosine of every pair of sentences, in a note or in a list.

        >>> import clinexplore
        >>> result = clinexplore.load_encoder("crpt").compare(["He is hypotensive.", "His blood pressure is low."])
        >>> (with_itself, with_the_other), _ = result.to_dict()["matrix"]
        >>> round(with_itself, 3), -1 <= with_the_other <= 1
        (1.0, True)
        """
        return self.compare_sentences(find_sentences(text_or_list_of_sentences))

    def compare_sentences(self, sentences: Sentences) -> Similarity:
        return Similarity(self.name, sentences, self.embed(sentences.texts))

    def embed(self, texts: list[str], lock: AbstractContextManager[object] | None = None) -> Embedding:
        """`lock` is held while the model runs, and not while the texts are rewritten and tokenised."""
        texts = [self.rewriter.sentence(text) for text in texts]
        with _tokenising:
            lengths = [len(ids) for ids in self.model.tokenizer(texts, verbose=False)["input_ids"]]
        order, limit = np.argsort(lengths), self.model.max_seq_length
        batches = ([texts[i] for i in order[at : at + BATCH]] for at in range(0, len(texts), BATCH))
        vectors = torch.cat([self._vectors(batch, lock) for batch in batches]).numpy()[order.argsort()]
        return Embedding(vectors, tuple(i for i, length in enumerate(lengths) if limit and length > limit))

    @torch.inference_mode()
    def _vectors(self, texts: list[str], lock: AbstractContextManager[object] | None) -> torch.Tensor:
        """What `SentenceTransformer.encode` gives, in its two steps."""
        model = self.model
        with _tokenising:
            tokens = model.preprocess(texts, prompt=model.prompts.get(model.default_prompt_name or ""))
        with lock or nullcontext():
            vectors = model(batch_to_device(tokens, model.device))["sentence_embedding"].cpu()
        return torch.nn.functional.normalize(vectors[:, : model.truncate_dim].float())


def load_model(source: EncoderSource) -> SentenceTransformer:
    folder = fetch(source.model, source.revision)
    with loading(source.name):
        description = EncoderDescription.read(folder) if (folder / DESCRIPTION_FILE).exists() else None
        if description:
            check_weights(folder, description.sha256, DESCRIPTION_FILE)
        if description and (folder / ADAPTER_FILE).exists():
            base = fetch(locate(description.base, folder), description.revision)
            model = assemble(base, description, load_file(folder / PROJECTION_FILE))
            merge_adapter(model[0].auto_model, folder)
            return model.to(best_device()).eval()
        if not any((folder / name).exists() for name in ("modules.json", "config.json", "adapter_config.json")):
            raise ModelError("it is neither a finished pretraining run nor a model's folder.")
        return SentenceTransformer(
            str(folder),
            device=str(best_device()),
            local_files_only=True,
            trust_remote_code=False,
            model_kwargs={"dtype": "float32"},
            processor_kwargs={"split_special_tokens": True},
        ).eval()


def _load_rewriter(source: EncoderSource) -> Rewriter:
    folder = fetch(source.model, source.revision)
    with loading(source.name):
        rewriting = (folder / DESCRIPTION_FILE).exists() and EncoderDescription.read(folder).rewriting
        return Rewriter.read(folder, shorthand=rewriting, grades=rewriting)


def assemble(base: Path, description: EncoderDescription, projection: dict[str, torch.Tensor]) -> SentenceTransformer:
    """The base, its pooling, and the paper's tanh layer where one was trained."""
    casing = {} if description.lowercase is None else {"do_lower_case": description.lowercase}
    with _with_model_type(base) as folder:
        words = Transformer(
            str(folder),
            max_seq_length=description.max_tokens,
            model_kwargs={"dtype": "float32"},
            processor_kwargs={"split_special_tokens": True, **casing},
        )
    width = words.get_embedding_dimension()
    modules: list[torch.nn.Module] = [words, Pooling(width, pooling_mode=description.pooling)]
    if projection:
        weight, bias = projection["weight"], projection["bias"]
        modules.append(Dense(width, width, activation_function=torch.nn.Tanh(), init_weight=weight, init_bias=bias))
    return SentenceTransformer(modules=modules, device="cpu")


@contextmanager
def _with_model_type(base: Path) -> Iterator[Path]:
    """Early BERT checkpoints name no model type, and sentence-transformers takes nothing but a folder that does."""
    settings = json.loads((base / "config.json").read_bytes())
    if "model_type" in settings:
        yield base
        return
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy = copytree(base, Path(scratch) / "base")
        (copy / "config.json").write_text(json.dumps(settings | {"model_type": "bert"}), encoding="utf-8")
        yield copy
