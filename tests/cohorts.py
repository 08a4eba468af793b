"""Made-up cohorts: arrays with a known calibration, and tables that the tiny models can judge."""

import csv
from random import Random

import numpy as np
from scipy.special import softmax

from clinexplore.cohort.evaluation_set import PredictionArrays
from tests import tiny


def drawn(count, offsets, seed=0):
    """Labels, and scores whose true calibration has a scale of 2 and these offsets."""
    random = np.random.default_rng(seed)
    logits = random.normal(size=(count, len(offsets))) / 2
    return (2 * logits + offsets + random.gumbel(size=logits.shape)).argmax(1), softmax(logits, axis=1)


def predicted(scores, name="main"):
    return PredictionArrays(name, {"fitted_with": "the setup"}, None, scores, scores, scores, {"only": scores})


def labelled_rows(count=150):
    """The planted phrase raises the odds of death, and one word makes a stay likelier, but neither settles it."""
    random, rows = Random(0), []
    for i in range(count):
        ill, stay = i % 3 == 0, i % 4
        text = f"{tiny.filler(random.randint(6, 40), i)} {tiny.PLANTED if ill else tiny.STAY_WORDS[stay]}"
        died, days = random.random() < (0.55 if ill else 0.1), [2, 5, 10, 20][stay if i % 5 else (stay + 1) % 4]
        about = {
            "id": f"mrn-{i:03}",
            "patient": f"person-{i % 140}",
            "ward": ["east", "west"][i % 2],
            "age": 20 + i % 70,
        }
        rows.append(about | {"text": text, "died": "yes" if died else "no", "stay_days": days})
    return rows


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def triage_rows(count=180, seed=0):
    """A high lactate makes a transfer likely, and the heart rate tells the unit. Some patients have two notes."""
    random, rows = Random(seed), []
    for i in range(count):
        lactate, unit = random.choice([0.9, 1.6, 6.5]), random.randrange(3)
        text = f"{tiny.filler(random.randint(6, 90), random.random())}. Lactate {lactate}, HR {[38, 80, 150][unit]}."
        moved = random.random() < (0.85 if lactate > 2 else 0.1)
        outcomes = {"ICU transfer": "yes" if moved else "no", "unit": ["east", "north", "west"][unit]}
        rows.append({"id": f"mrn-{seed}-{i}", "patient": f"person-{seed}-{i % (count - 30)}", "text": text} | outcomes)
    return rows
