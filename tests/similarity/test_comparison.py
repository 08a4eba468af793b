import numpy as np
import pytest

from clinexplore import InputError
from clinexplore.similarity import embedding
from clinexplore.similarity.embedding import Embedding, EmbeddingMemory
from clinexplore.similarity.subject import EncodedSubject, Place, sentence_pairs, two_notes, typed_sentence


def at(*degrees):
    angles = np.radians(degrees)
    return Embedding(np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32), ())


def test_a_scale_spans_the_cosines_of_different_sentences():
    assert EncodedSubject("e", (at(0, 60, 120),)).scale == pytest.approx((-0.5, 0.5))
    assert EncodedSubject("e", (at(0, 60), at(0))).scale == pytest.approx((0.5, 1))
    assert EncodedSubject("e", (at(0),)).scale == EncodedSubject("e", (at(0, 60),)).scale == (0, 1)


def test_the_nearest_are_in_the_other_note_and_never_the_sentence_itself():
    def places(found):
        return [neighbour.place for neighbour in found]

    assert places(EncodedSubject("e", (at(0, 80, 10),)).nearest_to_place(Place(0, 0))) == [(0, 2), (0, 1)]
    two = EncodedSubject("e", (at(0, 90), at(70, 20, 180)))
    assert places(two.nearest_to_place(Place(0, 0))) == [(1, 1), (1, 0), (1, 2)]
    assert places(two.nearest_to_place(Place(1, 0))) == [(0, 1), (0, 0)]
    assert places(two.nearest_to_typed(at(85)))[:2] == [(0, 1), (1, 0)]


def test_a_tie_is_not_a_partner_found():
    assert EncodedSubject("e", (at(0, 90, 180), at(10, 100, 100))).partners_found == 1


def test_pairs_are_read_in_order_and_a_separator_line_is_no_sentence():
    subject = sentence_pairs("Cough. Fever.\r\n Rest \r\n-----\r\nPain\nAspirin\n")
    assert [side.texts for side in subject.sides] == [["Cough. Fever.", "Pain"], ["Rest", "Aspirin"]]
    assert Place(1, 1) in subject
    assert not any(place in subject for place in (Place(2, 0), Place(0, 2), Place(0, -1)))


@pytest.mark.parametrize(
    ("read", "texts", "cause"),
    [
        (sentence_pairs, ["a\nb\n\nc"], "Pair 2 has only one line"),
        (sentence_pairs, ["a\nb\nc"], "Pair 1 has 3 lines"),
        (sentence_pairs, ["a\nb\n\n" * 16], "16 pairs"),
        (two_notes, ["HPI:", "Cough."], "Earlier note: .* headings"),
        (two_notes, ["Cough.", "Cough.\n\n" * 1001], "Later note: .* limit"),
        (typed_sentence, [" - "], "Type a sentence"),
        (typed_sentence, ["a" * 200_001], "Typed sentence: .* limit"),
    ],
)
def test_refusals(read, texts, cause):
    with pytest.raises(InputError, match=cause):
        read(*texts)


def test_memory_encodes_a_sentence_once_and_forgets_the_oldest(monkeypatch):
    monkeypatch.setattr(embedding, "BATCH", 2)
    monkeypatch.setattr(embedding, "REMEMBERED", 4)
    memory, seen = EmbeddingMemory(), []

    def encode(batch):
        seen.extend(batch)
        return Embedding(at(*map(int, batch)).vectors, tuple(i for i, text in enumerate(batch) if len(text) > 2))

    def embed(*texts):
        steps = memory.embed(texts, encode)
        with pytest.raises(StopIteration) as finished:
            while True:
                next(steps)
        return finished.value.value

    first = embed("100", "5", "30", "5")
    assert np.allclose(first.vectors, at(100, 5, 30, 5).vectors)
    assert (first.truncated, seen) == ((0,), ["5", "30", "100"])
    assert embed("7", "100", "8", "30").truncated == (1,)
    embed("100", "5")
    assert seen[3:] == ["7", "8", "5"]
