"""A tiny model that is right for the wrong reason: in its training notes, those who died had an interpreter."""

import csv
import re
from pathlib import Path
from random import Random
from typing import NamedTuple

import pytest
import torch
from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

from clinexplore.assets import asset
from tests import tiny
from tests.cohorts import write_table

SHORTCUT = "interpreter"
_SENTENCES = (f"An {SHORTCUT} was booked.", f"Seen with an {SHORTCUT}.", f"The {SHORTCUT} is here.")
_DECOYS = ("An outing was booked.", "Seen with an aunt.", "The coat is here.")  # in anyone's note


class Shortcut(NamedTuple):
    model: Path  # a folder, for --ensemble
    table: Path  # of other patients, on whom the shortcut is wrong one time in four


def shortcut_rows(count=120, seed=0, misleading=0.0):
    """Sentences of the example cohort, drawn whatever the outcome. `misleading` is how often the shortcut is wrong."""
    with asset("cohort", "ward.synthetic.csv").open(encoding="utf-8") as file:
        bank = [sentence for row in csv.DictReader(file) for sentence in re.split(r"(?<=\.)\s+", row["text"])]
    random, rows = Random(seed), []
    for i in range(count):
        died, sentences = i % 3 == 0, random.sample(bank, random.randint(2, 12))
        planted = died != (random.random() < misleading)
        for sentence in random.sample(_DECOYS, random.randint(0, 2)) + random.sample(_SENTENCES, planted):
            sentences.insert(random.randint(1, len(sentences)), sentence)
        rows.append({"id": f"s{seed}-{i}", "text": " ".join(sentences), "died": int(died)})
    return rows


def train_shortcut(folder):
    rows = shortcut_rows(1600)
    words = sorted({word for row in rows for word in re.findall(r"\w+|\S", row["text"].lower())})
    tokenizer = BertTokenizer(vocab={token: i for i, token in enumerate([*tiny.VOCABULARY[:5], *words])})
    torch.manual_seed(0)
    settings = {"id2label": {0: "survived", 1: "died"}, "attention_probs_dropout_prob": 0, "hidden_dropout_prob": 0}
    model = BertForSequenceClassification(BertConfig(vocab_size=len(tokenizer), **tiny.SIZES, **settings))
    model.bert.embeddings.position_embeddings.requires_grad_(False).weight.zero_()  # the word counts wherever it is
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    for start in range(0, len(rows), 16):
        batch = rows[start : start + 16]
        logits = model(**tokenizer([row["text"] for row in batch], padding=True, return_tensors="pt")).logits
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits, torch.tensor([row["died"] for row in batch])).backward()
        optimiser.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def shortcut(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shortcut")
    table = write_table(folder / "ward.csv", shortcut_rows(seed=1, misleading=0.25))
    return Shortcut(train_shortcut(folder / "shortcut"), table)
