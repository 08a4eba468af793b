from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import tiny
from training.crpt.corpus.arrays import Sentence
from training.crpt.masking import UNSCORED, Masker
from training.data.concepts import Concepts

TOKENIZER = tiny.tokenizer()
MASK = TOKENIZER.mask_token_id


def words_of(texts, row, limit=64):
    """For each word, whether each of its tokens is scored and whether it is hidden."""
    encoding = TOKENIZER(*texts, truncation=True, max_length=limit, split_special_tokens=True).encodings[0]
    words = defaultdict(list)
    for side, word, token, label in zip(
        encoding.sequence_ids, encoding.word_ids, row.tokens.ids, row.labels, strict=True
    ):
        words[side, word].append((label != UNSCORED, token == MASK))
    return words


@given(st.lists(st.text("abc de,1.[]MASK", min_size=1, max_size=60), min_size=1, max_size=2), st.integers(0, 10**6))
def test_no_word_is_ever_partly_masked(texts, seed):
    (row,) = Masker(TOKENIZER, 24, "word", 0.4).mask([[Sentence(text) for text in texts]], [seed])
    words = words_of(texts, row, 24)
    assert set(words.pop((None, None))) == {(False, False)}
    assert all(len(set(tokens)) == 1 for tokens in words.values())


def test_random_masks_do_split_words():
    (row,) = Masker(TOKENIZER, 64, "token", 0.5).mask([[Sentence("hypotension")]], [0])
    assert len(set(words_of(["hypotension"], row)[0, 0])) > 1


def test_fifteen_percent_are_scored_and_they_follow_the_80_10_10_rule():
    sentence = Sentence(tiny.filler(50))
    truth = TOKENIZER(sentence.text)["input_ids"]
    fates = Counter()
    for row in Masker(TOKENIZER, 64, "word", 0.15).mask([[sentence]] * 600, range(600)):
        for token, label, true in zip(row.tokens.ids, row.labels, truth, strict=True):
            assert label == true or (label, token) == (UNSCORED, true)
            if label != UNSCORED:
                fates["hidden" if token == MASK else "kept" if token == true else "replaced"] += 1
    assert fates.total() / (600 * 50) == pytest.approx(0.15, abs=0.01)
    shares = {fate: count / fates.total() for fate, count in fates.items()}
    assert shares == pytest.approx({"hidden": 0.8, "replaced": 0.1, "kept": 0.1}, abs=0.02)


@pytest.mark.parametrize(("unit", "together"), [("concept", True), ("word", False)])
def test_a_concept_is_masked_whole_on_request(unit, together):
    text = "mild septic shock at home"
    sentence = Sentence(text, tuple(Concepts([("C1", "Septic shock")]).find(text)))
    rows = Masker(TOKENIZER, 64, unit, 0.5).mask([[sentence]] * 40, range(40))
    scored = [[label != UNSCORED for label in row.labels[1:5]] for row in rows]
    assert all(septic == shock for _, septic, shock, _ in scored) == together
    assert any(mild != septic for mild, septic, _, _ in scored) and any(shock != at for _, _, shock, at in scored)
