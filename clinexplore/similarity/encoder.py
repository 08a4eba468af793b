"""Compare sentences by the cosine of their sentence-transformers vectors."""

from collections.abc import Sequence

import numpy as np

from clinexplore.similarity.embedding import Embedding
from clinexplore.similarity.models import load_model
from clinexplore.similarity.names import EncoderSource
from clinexplore.similarity.similarity import Sentences, Similarity, find_sentences


class Encoder:
    """Made by `clinexplore.load_encoder`. Its `name` and `compare` are public; the rest is internal."""

    def __init__(self, source: EncoderSource) -> None:
        self.name = source.name
        self.model = load_model(source)

    def compare(self, text_or_list_of_sentences: str | Sequence[str]) -> Similarity:
        """The cosine of every pair of sentences, in a note or in a list."""
        return self.compare_sentences(find_sentences(text_or_list_of_sentences))

    def compare_sentences(self, sentences: Sentences) -> Similarity:
        embedding = self.embed(sentences.texts)
        return Similarity(self.name, sentences, embedding.cosines(embedding), embedding.truncated)

    def embed(self, texts: list[str]) -> Embedding:
        vectors = np.asarray(self.model.encode(texts, normalize_embeddings=True, show_progress_bar=False), np.float32)
        lengths = map(len, self.model.tokenizer(texts, verbose=False)["input_ids"])
        limit = self.model.max_seq_length
        return Embedding(vectors, tuple(i for i, length in enumerate(lengths) if limit and length > limit))
