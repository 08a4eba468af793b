"""What is read without transformers and PEFT is what they would read."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from transformers import BertModel

from clinexplore import InputError, load_ensemble
from clinexplore.loading.adapters import ADAPTER_FILE, add_adapter, merge_adapter, save_adapter
from clinexplore.loading.bert import read_bert
from clinexplore.notes.spans import Span
from clinexplore.outcomes.inputs.chunking import Chunker
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.outcomes.members.checkpoint import load_base
from tests import tiny

DATA = Path(__file__).parents[1] / "data"
ADDED = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
TEXTS = st.lists(st.sampled_from(["Fever", "fevér", "[SEP]", " ", "\n", "中"]) | st.text(max_size=3), min_size=1)


def change(path, **settings):
    path.write_text(json.dumps((json.loads(path.read_bytes()) if path.exists() else {}) | settings))


@pytest.fixture
def copy(base, tmp_path):
    return shutil.copytree(base, tmp_path / "copy")


@pytest.mark.parametrize("stored", ["format-1", "format-2", "format-3", "format-4"])
def test_stored_models_give_the_numbers_that_they_give_through_transformers(stored, monkeypatch):
    text = f"70M with Fever. Lactate 9.0. {tiny.filler(90)}"
    plain = load_ensemble(DATA / stored)
    monkeypatch.setattr("clinexplore.outcomes.members.checkpoint.read_bert", lambda *_: None)
    stock = load_ensemble(DATA / stored)
    kinds = [{type(m.model.encoder).__name__ for m in e.members.values() if m.windows} for e in (plain, stock)]
    assert "Bert" in kinds[0] - kinds[1]
    for ours, theirs in zip(*(e.predict(text, explain=True).tasks.values() for e in (plain, stock)), strict=True):
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-6)
        assert ours.explanation.scores == pytest.approx(theirs.explanation.scores, abs=1e-5)


@pytest.mark.parametrize(
    ("lowercase", "settings"),
    [(None, {}), (False, {}), (None, {"do_lower_case": False, "strip_accents": True, "tokenize_chinese_chars": False})],
)
def test_any_text_gets_the_tokens_that_transformers_gives_it(copy, lowercase, settings):
    change(copy / "tokenizer_config.json", **settings)
    change(
        copy / "tokenizer.json", truncation={"max_length": 4, "strategy": "LongestFirst", "stride": 0}
    )  # as MiniLM's
    chunkers = [Chunker(read_bert(copy, lowercase)[1]), Chunker(load_base(str(copy), None, lowercase)[1])]

    @given(TEXTS.map("".join))
    def check(text):
        ours, theirs = (
            [(c.ids, c.offsets.tolist()) for c in chunker.chunks(text, [Span(0, len(text))], Windows(20, 4))]
            for chunker in chunkers
        )
        assert ours == theirs

    check()


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("config.json", {"hidden_act": "relu"}),
        ("config.json", {"is_decoder": True}),
        ("config.json", {"model_type": "roberta"}),
        ("config.json", {"num_hidden_layers": 2}),
        ("config.json", {"vocab_size": 1000}),
        ("tokenizer_config.json", {"tokenizer_class": "BertJapaneseTokenizer"}),
        ("config.json", {"quantization_config": {"load_in_8bit": True}}),
        ("config.json", {"transformers_weights": "other.safetensors"}),
        ("tokenizer_config.json", {"cls_token": "<s>"}),
        ("tokenizer_config.json", {"max_len": 16}),
        ("tokenizer_config.json", {"added_tokens_decoder": {"7": {"content": "knee pain", "special": False}}}),
        ("special_tokens_map.json", {"unk_token": "[PAD]"}),
        ("added_tokens.json", {"knee pain": 7}),
        ("adapter_config.json", {"r": 2}),
        ("tokenizer.json", {"added_tokens": [{"id": 7, "content": "knee pain", **ADDED}]}),
        ("tokenizer.json", {"model": None}),
    ],
)
def test_any_other_model_is_left_to_transformers(copy, file, settings):
    assert read_bert(copy, None)
    change(copy / file, **settings)
    assert read_bert(copy, None) is None


def test_word_pieces_with_other_rules_are_left_to_transformers_which_replaces_them(copy):
    pieces = json.loads((copy / "tokenizer.json").read_bytes())["model"]
    change(copy / "tokenizer.json", model=pieces | {"max_input_chars_per_word": 3})
    assert read_bert(copy, None) is None


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"])
def test_a_truncated_file_is_named_as_such(tmp_path, name):
    path = shutil.copytree(DATA / "format-2" / "whole", tmp_path / "whole") / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short or damaged"):
        load_ensemble(path.parent)


def test_an_adapter_is_merged_as_peft_merges_it_or_refused(base, tmp_path):
    adapted = add_adapter(BertModel.from_pretrained(base), layers=1, rank=2)
    for weights in adapted.parameters():
        weights.data += torch.randn_like(weights) * weights.requires_grad
    save_adapter(adapted, str(base), tmp_path)
    merged = merge_adapter(read_bert(base, None)[0], tmp_path)
    torch.testing.assert_close(merged.state_dict(), adapted.merge_and_unload().state_dict())
    saved = load_file(tmp_path / ADAPTER_FILE)
    for unfit in dict(list(saved.items())[1:]), {name: weights[:2, :2].clone() for name, weights in saved.items()}:
        save_file(unfit, tmp_path / "unfit")
        (tmp_path / "unfit").replace(tmp_path / ADAPTER_FILE)
        with pytest.raises(InputError, match="does not fit"):
            merge_adapter(merged, tmp_path)
