from threading import Lock

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from clinexplore import InputError, load_encoder
from tests import tiny


@pytest.fixture(scope="module")
def encoder(base):
    return load_encoder(base)


def test_the_matrix_holds_the_cosines_of_a_notes_sentences(encoder, base):
    result = encoder.compare("HPI: Mild cough. No fever.\nPMH:\nknee pain").to_dict()
    plain = SentenceTransformer(str(base))
    vectors = plain.encode(["Mild cough.", "No fever.", "knee pain"])
    assert result["sentences"] == [{"start": 5, "end": 16}, {"start": 17, "end": 26}, {"start": 32, "end": 41}]
    assert np.allclose(result["matrix"], plain.similarity(vectors, vectors), atol=1e-5)
    assert (result["format"], result["encoder"]) == (1, "base")


def test_many_sentences_get_the_vectors_of_sentence_transformers_under_the_models_own_settings(base, tmp_path):
    plain = SentenceTransformer(str(base), prompts={"query": "mild "}, default_prompt_name="query", truncate_dim=8)
    plain.save(str(tmp_path), create_model_card=False)
    texts = [tiny.filler(1 + 7 * number % 40) for number in range(40)]
    theirs = SentenceTransformer(str(tmp_path)).encode(texts, normalize_embeddings=True)
    assert np.allclose(load_encoder(tmp_path).embed(texts).vectors, theirs, atol=1e-5)


def test_the_lock_is_held_only_while_the_model_runs(encoder, monkeypatch):
    lock, held = Lock(), set()

    def watch(owner, name):
        usual = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: held.add((name, lock.locked())) or usual(*a, **k))

    watch(type(encoder.rewriter), "sentence")
    watch(type(encoder.model.tokenizer), "__call__")
    watch(SentenceTransformer, "forward")
    encoder.embed(["Mild cough."], lock)
    assert held == {("sentence", False), ("__call__", False), ("forward", True)}


def test_each_item_of_a_list_is_one_sentence_repeats_included(encoder):
    result = encoder.compare(["Cough. Fever.", "HPI:", "Cough. Fever."])
    assert result.sentences.spans == ((0, 13), (14, 18), (19, 32))
    assert result.closest_pairs(1) == [(0, 2, pytest.approx(1))]


def test_a_sentence_too_long_for_the_encoder_is_flagged(encoder):
    assert encoder.compare(["cough", tiny.filler(600)]).to_dict()["truncated"] == [1]


@pytest.mark.parametrize(
    ("source", "cause"),
    [([], "empty"), (["a", ""], "Item 2"), (["a", 3], "Item 2"), ("HPI:", "headings"), (["a"] * 1001, "limit")],
)
def test_refusals(encoder, source, cause):
    with pytest.raises(InputError, match=cause):
        encoder.compare(source)
