"""Tiny models and synthetic cases, so that no test needs a download."""

import gzip
import json
import string
from random import Random

import tomli_w
import torch
from safetensors.torch import load_file
from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

FILLER = "the patient walks daily and eats well at home with family has mild cough knee pain no fever".split()
PLANTED = "septic shock"
STAY_WORDS = ["sprain", "pneumonia", "fracture", "burns"]
_CHARACTERS = string.ascii_lowercase + string.digits
VOCABULARY = [
    *["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLER, *PLANTED.split(), *STAY_WORDS, "Fever"],
    *[*_CHARACTERS, *(f"##{character}" for character in _CHARACTERS), *string.punctuation],
]
SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}


def filler(words, seed=0):
    """One token a word."""
    return " ".join(Random(seed).choices(FILLER, k=words))


def tokenizer():
    return BertTokenizer(vocab={token: i for i, token in enumerate(VOCABULARY)})


def bert(folder, model_class=BertForSequenceClassification, labels=("survived", "died"), seed=0, **settings):
    torch.manual_seed(seed)
    settings = {"vocab_size": len(VOCABULARY), "initializer_range": 0.3, "id2label": dict(enumerate(labels))} | settings
    model_class(BertConfig(**SIZES | settings)).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder


def ensemble_file(folder, *members, **settings):
    entries = [entry if isinstance(entry, dict) else {"model": entry} for entry in members]
    entries = [entry | {"model": str(entry["model"])} for entry in entries]
    path = folder / "mine.toml"
    path.write_text(tomli_w.dumps(settings | {"members": entries}))
    return path


def write_cases(folder, count=400, seed=0):
    """Those who die have the planted phrase; a survivor's stay follows from one word."""
    random = Random(seed)
    folder.mkdir(parents=True)
    with gzip.open(folder / "cases.jsonl.gz", "wt") as lines:
        for i in range(count):
            died, stay = int(i % 3 == 0), random.randrange(4)
            words = random.choices(FILLER, k=random.randint(8, 40))
            words.insert(random.randrange(len(words)), PLANTED if died else STAY_WORDS[stay])
            split = {7: "val", 8: "val", 9: "test"}.get(i % 10, "train")
            row = {"id": f"c{i}", "patient": f"p{i}", "split": split, "text": " ".join(words), "died": died}
            print(json.dumps(row | {"los_class": None if died else stay}), file=lines)


def write_recipe(path, base, **optimisation):
    source = {"title": "Synthetic ward", "licence": "CC0", "credit": "the tests", "labels": "rule-labelled"}
    member = {"base": str(base), "window": 30, "overlap": 6}
    recipe = {
        "name": "tiny",
        "description": "Made by the tests.",
        "trained_on": "synthetic cases",
        "calibrated_on": "synthetic cases",
        "licence": "CC0",
        "chunk_weights": "new_tokens",
        "shorthand": True,
        "tasks": {"mortality": {"population": "synthetic cases", "caveat": "A toy."}, "length_of_stay": {}},
        "sources": [source | {"name": "ward"}],
        "members": [member | {"name": "tuned", "adapted_layers": 1}, member | {"name": "frozen"}],
        "optimisation": {"epochs": 5, "adapter_rank": 4, "adapter_rate": 0.02, "head_rate": 0.05} | optimisation,
    }
    path.write_text(tomli_w.dumps(recipe))
    return path


UNIT, UNITS = "unit <b>.=", {"sprain": "-1 home", "pneumonia": "<i>ward</i>", "burns": "ICU"}


def transfers(count=240, seed=0):
    """Rows with two outcomes of a user's own. `label` would otherwise be taken for a column of deaths."""
    random, rows = Random(seed), []
    for i in range(count):
        word, shock = random.choice(list(UNITS)), random.random() < 0.3
        text = f"{random.randint(30, 90)}-year-old man. {filler(8, i)} {word}. {PLANTED if shock else 'cough'}."
        rows.append({"id": f"t{i}", "text": text, UNIT: UNITS[word], "label": "yes" if shock else "no"})
    return rows


def write_own_recipe(path, base):
    recipe = {
        "name": "transfers",
        "description": "Made by the tests.",
        "tasks": {UNIT: {}, "label": {}},
        "members": [{"name": "frozen", "base": str(base), "window": 30, "overlap": 6}],
        "optimisation": {"epochs": 8, "head_rate": 0.1},
    }
    path.write_text(tomli_w.dumps(recipe))
    return path


def write_paper_recipe(path, base, window=30, overlap=6, **optimisation):
    """The paper's, with `base` for both members."""
    recipe = {
        "extends": "paper",
        "each_member": {"base": str(base), "window": window, "overlap": overlap},
        "members": [{"name": "core"}, {"name": "discharge"}],
        "optimisation": {"epochs": 2, "batch_size": 32, "encoder_rate": 0.003, "head_rate": 0.003, "warmup_steps": 2}
        | optimisation,
    }
    path.write_text(tomli_w.dumps(recipe))
    return path


def tensors(path):
    """Attention's key bias changes no output, so its gradient is rounding noise, which Adam scales up."""
    return {name: tensor for name, tensor in load_file(path).items() if not name.endswith("key.bias")}


def weights(run):
    """Every tensor that a run's checkpoints hold."""
    found = {str(path.relative_to(run)): tensors(path) for path in run.glob("*/*.safetensors")}
    assert found
    return found


def write_admissions(folder, count=500, seed=0):
    """Death follows from a high lactate, which only a member that reads values can tell from a low one."""
    random = Random(seed)
    folder.mkdir(parents=True)
    with gzip.open(folder / "cases.jsonl.gz", "wt") as lines:
        for i in range(count):
            lactate, stay = random.choice([0.8, 1.5, 1.9, 5.5, 9]), random.randrange(4)
            died = int(random.random() < (0.95 if lactate > 2 else 0.02))
            text = f"{random.randint(20, 90)}-year-old man. {filler(random.randint(5, 60), i)} {STAY_WORDS[stay]}."
            text += f" Lactate {lactate}, HR {random.randint(60, 140)}, RR 18, BP 120/70."
            split = {7: "val", 8: "val", 9: "test"}.get(i % 10, "train")
            row = {"id": f"a{i}", "patient": f"a{i}", "split": split, "text": text, "died": died}
            print(json.dumps(row | {"los_class": None if died else stay}), file=lines)


def write_distilled_recipe(path, base):
    """As `open`: attention pooling, estimates, values in words and an additive member."""
    source = {"name": "admissions", "title": "Synthetic", "licence": "CC0", "credit": "the tests", "labels": "drawn"}
    member = {"name": "attending", "base": str(base), "layers": 1, "window": 60, "overlap": 6, "pooling": "attention"}
    recipe = {
        "name": "distilled",
        "description": "Made by the tests.",
        "chunk_weights": "attention",
        "shorthand": True,
        "grades": True,
        "sources": [source | {"estimates": "values"}],
        "members": [member | {"fine_tune": True, "differences": True}],
        "additive": {"name": "additive", "weight": 0.5, "word_penalty": 5, "value_penalty": 1},
        "optimisation": {"epochs": 5, "encoder_rate": 0.01, "head_rate": 0.02, "attention_rate": 0.05},
    }
    path.write_text(tomli_w.dumps(recipe))
    return path
