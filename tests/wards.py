"""Synthetic notes to pretrain on. The sentences of a section share a topic word, so neighbours can be told."""

import csv
from random import Random

import tomli_w

from tests import tiny

TOPICS = [*"abcdefghijklmnopqrstuvwxyz0123456789"]
HEADINGS = ("HPI", "Physical exam")


def sentence(topic, random):
    return " ".join([random.choice(tiny.FILLER).title(), topic, topic, *random.choices(tiny.FILLER, k=4)]) + "."


def note(random):
    topics = random.sample(TOPICS, len(HEADINGS))
    return "\n\n".join(
        f"{heading}:\n" + " ".join(sentence(topic, random) for _ in range(4))
        for heading, topic in zip(HEADINGS, topics, strict=True)
    )


def write_notes(path, count=200, seed=0):
    """Two notes a patient; every fifth is a nursing note."""
    random = Random(seed)
    with path.open("w", newline="") as file:
        rows = ([f"n{i}", f"p{i // 2}", "Nursing" if i % 5 == 0 else "Summary", note(random)] for i in range(count))
        csv.writer(file).writerows([["id", "patient", "type", "text"], *rows])
    return path


def settings(base, **changes):
    recipe = {
        "name": "ward encoder",
        "steps": 6,
        "model": {"base": str(base), "pooling": "mean", "max_tokens": 32},
        "corpus": {"validation": 0.15, "test": 0.15},
        "optimisation": {"batch_size": 16, "rate": 0.01, "head_steps": 2, "save_every": 3, "validate_every": 50},
        "probes": {"pool": 100, "pools": 1},
        "sources": [{"title": "Synthetic ward", "path": "notes.csv"}],
    }
    return recipe | {key: recipe.get(key, {}) | new if isinstance(new, dict) else new for key, new in changes.items()}


def write_recipe(path, base, **changes):
    path.write_text(tomli_w.dumps(settings(base, **changes)))
    return path


def write_triplets(path, count=300):
    """Each topic has a twin, and a look-alike keeps the rest of the sentence."""
    random, rows = Random(0), []
    for fact in range(count):
        topic, other = random.sample(range(8), 2)
        words = tiny.filler(2, fact)
        twin = f"{TOPICS[topic + 8]} {tiny.filler(2, count + fact)}"
        rows.append([f"fact {fact}", f"{TOPICS[topic]} {words}", twin, f"{TOPICS[other]} {words}"])
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["fact", "sentence", "same", "lookalike"], *rows])
    return path
