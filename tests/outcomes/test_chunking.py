import pytest

from clinexplore import InputError
from clinexplore.notes.spans import Span
from clinexplore.outcomes.inputs.chunking import Chunker, batches_by_length
from clinexplore.outcomes.inputs.rewriting import Rewriter
from clinexplore.outcomes.inputs.shorthand import Shorthand
from clinexplore.outcomes.inputs.windows import Windows
from tests import tiny

PAPER = Windows()


def chunks(text, windows=PAPER, read=None, shorthand=None):
    return Chunker(tiny.tokenizer(), Rewriter(shorthand)).chunks(text, read or [Span(0, len(text))], windows)


@pytest.mark.parametrize(
    ("tokens", "sizes"), [(1, [1]), (510, [510]), (511, [510, 51]), (971, [510, 510, 51]), (5000, [510] * 10 + [400])]
)
def test_chunks_cover_every_token(tokens, sizes):
    text, tokenizer = tiny.filler(tokens), tiny.tokenizer()
    found = chunks(text)
    assert [chunk.tokens for chunk in found] == sizes
    assert {(chunk.ids[0], chunk.ids[-1]) for chunk in found} == {(tokenizer.cls_token_id, tokenizer.sep_token_id)}
    fresh = [token for chunk in found for token in chunk.ids[chunk.content][-chunk.new_tokens :]]
    assert fresh == tokenizer(text, add_special_tokens=False)["input_ids"]
    assert [len(chunk.spans[0].of(text).split()) for chunk in found] == sizes


def test_a_chunk_has_several_spans_around_text_that_is_left_out():
    [chunk] = chunks("cough fever pain", read=[Span(0, 5), Span(12, 16)])
    assert chunk.spans == ((0, 5), (12, 16))
    assert chunk.offsets.tolist() == [[0, 5], [12, 16]]


def test_typed_special_tokens_are_text():
    [chunk] = chunks("cough [SEP] [CLS] [PAD] pain")
    assert not set(chunk.ids[chunk.content]) & set(tiny.tokenizer().all_special_ids)


def test_shorthand_is_spelt_out_and_keeps_its_place():
    shorthand = Shorthand(any_case={"kp": "knee pain"}, as_typed={"CO": "cough"})
    [chunk] = chunks("KP [**Name 1**]\n-----\nCO co", shorthand=shorthand)
    assert chunk.ids == chunks("knee pain cough co")[0].ids
    assert chunk.offsets.tolist()[:3] == [[0, 2], [0, 2], [22, 24]]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("78M", ["78-year-old man"]),
        ("a 71 y/o F", ["71-year-old woman"]),
        ("T 101F, a 16F catheter, Temp: 95 F. 18F placed. Tc: 95F", []),
    ],
)
def test_ages_are_spelt_out_and_temperatures_are_not(text, plain):
    assert [words.strip() for _, words in Shorthand().rewrites(text)] == plain


def test_batches_hold_each_chunk_once_within_the_budget():
    found = [chunk for words in (3, 700, 40, 1200, 41) for chunk in chunks(tiny.filler(words))]
    batches = list(batches_by_length(found, 1024))
    assert sorted(i for batch in batches for i in batch) == list(range(len(found)))
    assert max(len(batch) * max(len(found[i].ids) for i in batch) for batch in batches) <= 1024


@pytest.mark.parametrize(("size", "overlap"), [(50, 50), (50, 51), (50, -1), (0, 0)])
def test_impossible_windows_are_refused(size, overlap):
    with pytest.raises(InputError):
        Windows(size, overlap)


def test_an_overlap_cannot_multiply_the_work_without_bound():
    with pytest.raises(InputError, match="chunks; the limit"):
        Windows(510, 509).cut(5000)
