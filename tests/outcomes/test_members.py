import io
import json
import shutil

import pytest
import sentencepiece
import torch
import transformers
from safetensors.torch import load_file, save_file

from clinexplore import InputError, load_ensemble
from clinexplore.explain.explainer import ExplainableEnsemble
from clinexplore.notes.note import read_note
from clinexplore.notes.spans import Span
from clinexplore.outcomes.description import read_description
from clinexplore.outcomes.ensemble_file import MemberEntry, find_ensemble
from clinexplore.outcomes.inputs.chunking import Chunker
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.outcomes.members.classifier import match_labels
from tests import tiny

GENERIC = ["LABEL_0", "LABEL_1"]


@pytest.mark.parametrize(
    ("names", "settings", "columns"),
    [
        (["alive", "DEAD"], {}, [0, 1]),
        (["expired", "other"], {}, [1, 0]),
        (GENERIC, {"died": "LABEL_0"}, [1, 0]),
        (GENERIC, {"died": 1}, [0, 1]),
        (["LABEL_0"], {"died": 0}, [1, 0]),
        ([">14 days", "≤ 3 days", "3–7 days", "7-14 days"], {}, [1, 2, 3, 0]),
        (list("abcd"), {"stay": ["d", "c", 1, 0]}, [3, 2, 1, 0]),
    ],
)
def test_labels_map_by_name(names, settings, columns):
    assert match_labels(names, MemberEntry(model="m", **settings))[1] == columns


@pytest.mark.parametrize(
    ("names", "settings", "cause"),
    [
        (GENERIC, {}, "which is death"),
        (["NEGATIVE", "POSITIVE"], {}, "which is death"),
        (GENERIC, {"died": 2}, "no label 2"),
        (["died", "survived"], {"died": 1}, "contradicts"),
        (list("abcd"), {}, "stay classes"),
        (list("abcd"), {"stay": [0, 0, 1, 2]}, "twice"),
        (list("abc"), {}, "3 labels"),
    ],
)
def test_unclear_labels_are_refused(names, settings, cause):
    with pytest.raises(InputError, match=cause):
        match_labels(names, MemberEntry(model="m", **settings))


def test_a_model_with_no_trained_head_is_refused(base):
    with pytest.raises(InputError, match="freshly initialised"):
        load_ensemble(base)


def test_a_checkpoint_that_lacks_a_head_is_refused(run, tmp_path):
    copy = shutil.copytree(run / "tuned", tmp_path / "copy")
    read_description(copy).model_copy(update={"sha256": {}}).write(copy)
    heads = load_file(run / "tuned" / "heads.safetensors")
    save_file({k: v for k, v in heads.items() if "stay" in k}, copy / "heads.safetensors")
    with pytest.raises(InputError, match="no trained head for mortality"):
        load_ensemble(copy)


def test_a_checkpoint_from_a_later_version_is_refused(run, tmp_path):
    description = shutil.copytree(run / "tuned", tmp_path / "copy") / "checkpoint.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | {"format": 5}))
    with pytest.raises(InputError, match="newer clinexplore"):
        load_ensemble(tmp_path / "copy")


@pytest.mark.parametrize(
    ("damage", "cause"), [("tokenizer.json", "vocabulary"), ("model.safetensors", "not be loaded")]
)
def test_a_missing_file_is_named_on_one_line(classifier, tmp_path, damage, cause):
    (shutil.copytree(classifier, tmp_path / "copy") / damage).unlink()
    with pytest.raises(InputError, match=cause) as refusal:
        load_ensemble(tmp_path / "copy")
    assert "\n" not in str(refusal.value)


def test_a_window_longer_than_the_model_is_refused(classifier, tmp_path):
    with pytest.raises(InputError, match="longer than first can read"):
        load_ensemble(tiny.ensemble_file(tmp_path, {"model": classifier, "window": 511}))


@pytest.mark.parametrize(
    ("family", "settings", "window"),
    [
        ("Roberta", tiny.SIZES | {"max_position_embeddings": 66, "pad_token_id": 1}, 62),
        ("DistilBert", {"dim": 16, "n_layers": 1, "n_heads": 2, "hidden_dim": 32}, 510),
        ("GPT2", {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 64}, 62),
    ],
)
def test_other_architectures_predict_and_explain(tmp_path, family, settings, window):
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(tiny.VOCABULARY), id2label={0: "alive", 1: "dead"}, **settings
    )
    getattr(transformers, f"{family}ForSequenceClassification")(config).save_pretrained(tmp_path)
    tiny.tokenizer().save_pretrained(tmp_path)
    result = load_ensemble(tmp_path).predict(tiny.filler(window + 20), explain=True).tasks["mortality"]
    assert result.members[0].chunks[0].tokens == window
    assert all(result.explanation.scores)


def core_layout(folder):
    """config.json with no model type, pytorch_model.bin and a cased vocab.txt."""
    model = transformers.BertForSequenceClassification(
        transformers.BertConfig(vocab_size=len(tiny.VOCABULARY), **tiny.SIZES)
    )
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(tiny.SIZES | {"vocab_size": len(tiny.VOCABULARY)}))
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    (folder / "vocab.txt").write_text("\n".join(tiny.VOCABULARY))
    return model


def bigbird_layout(folder):
    """config.json, pytorch_model.bin and a SentencePiece model."""
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(tiny.filler(20, seed) for seed in range(50)), model_writer=pieces, vocab_size=45,
        minloglevel=2, pad_id=0, eos_id=1, bos_id=2, unk_id=3, user_defined_symbols=["[CLS]", "[SEP]", "[MASK]"],
    )  # fmt: skip
    config = transformers.BigBirdConfig(vocab_size=45, sep_token_id=5, **tiny.SIZES)
    config.save_pretrained(folder)
    torch.save(transformers.BigBirdForSequenceClassification(config).state_dict(), folder / "pytorch_model.bin")
    (folder / "spiece.model").write_bytes(pieces.getvalue())


def test_the_clinical_ensemble_loads_checkpoints_in_the_real_layouts(tmp_path, run):
    core = core_layout(tmp_path / "CORe").eval()
    bigbird_layout(tmp_path / "BigBird")
    file = find_ensemble("clinical")
    folders = [tmp_path / "CORe", tmp_path / "BigBird", run / "tuned", run / "frozen"]
    *transformers, additive = file.members  # the last needs no download
    members = [m.model_copy(update={"model": str(folder)}) for m, folder in zip(transformers, folders, strict=True)]
    members.append(additive)
    ensemble = ExplainableEnsemble(file.model_copy(update={"members": members}))

    tasks = ensemble.predict("Fever and cough").to_dict()["tasks"]
    assert [[m["name"] for m in task["members"]] for task in tasks.values()] == [
        ["CORe", "BigBird"],
        ["minilm-2", "e5-2", "additive"],
    ]
    assert tasks["mortality"]["calibration"] is None
    cased = torch.tensor([[tiny.VOCABULARY.index(token) for token in ("[CLS]", "Fever", "and", "cough", "[SEP]")]])
    assert tasks["mortality"]["members"][0]["probabilities"] == pytest.approx(core(cased).logits.softmax(1)[0].tolist())

    long = ensemble.predict(tiny.filler(520), explain=True).tasks["mortality"]
    assert long.members[0].chunks[0].spans != long.members[1].chunks[0].spans
    assert len(long.explanation.scores) == 520


def test_white_space_that_a_tokenizer_does_not_know_is_read_as_a_space(tmp_path):
    bigbird_layout(tmp_path / "BigBird")
    (member,) = load_ensemble(tiny.ensemble_file(tmp_path, {"model": tmp_path / "BigBird", "died": 1})).members.values()
    text = "mild cough\nknee\tpain\r\n\r\nno\u2003fever"
    assert member.chunker.tokenizer.unk_token_id in member.chunker.tokenizer(text)["input_ids"]
    broken, spaced = (
        member.chunker.chunks(t, [Span(0, len(t))], member.windows)[0] for t in (text, " ".join(text.split()))
    )
    assert broken.ids == spaced.ids
    assert text[broken.offsets[-1, 0] :].strip() in "fever" and broken.offsets[-1, 1] == len(text)


def test_a_tokenizer_that_knows_line_breaks_is_given_them():
    tokenizer = transformers.GPT2Tokenizer(vocab={"a": 0, "Ġ": 1, "Ċ": 2, "<|endoftext|>": 3}, merges=[])
    assert Chunker(tokenizer).chunks("a\na a", [Span(0, 5)], Windows(10, 0))[0].ids == [0, 2, 0, 1, 0]


def test_a_longformer_is_explained_with_the_global_attention_that_it_predicts_with(tmp_path):
    torch.manual_seed(0)
    settings = {"attention_window": 4, "initializer_range": 0.3, "pad_token_id": 1, "id2label": {0: "alive", 1: "dead"}}
    config = transformers.LongformerConfig(vocab_size=len(tiny.VOCABULARY), **tiny.SIZES, **settings)
    transformers.LongformerForSequenceClassification(config).save_pretrained(tmp_path)
    tiny.tokenizer().save_pretrained(tmp_path)
    ensemble, text = load_ensemble(tmp_path), tiny.filler(21)
    (member,) = ensemble.members.values()
    (chunk,) = member.chunks(read_note(text), None)
    logits = member.from_embeddings(member.model.embed(torch.tensor([chunk.ids])))["mortality"]
    torch.testing.assert_close(logits, member.predict([chunk]).logits["mortality"].float())
    explanation = ensemble.predict(text, explain=True).tasks["mortality"].explanation
    assert all(explanation.scores) and explanation.relative_error < 0.05
