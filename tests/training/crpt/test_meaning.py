import csv
import re
from collections import Counter, defaultdict
from random import Random

import numpy as np
import pytest

from clinexplore import InputError
from tests import wards
from training.crpt.corpus.arrays import Sentence
from training.crpt.corpus.splitting import open_corpus
from training.crpt.corpus.triplets import Triplet
from training.crpt.meaning import Meanings, synonyms
from training.crpt.probes import OVER_LOOKALIKE, TWIN_FIRST, score_meanings
from training.crpt.recipe import CorpusRecipe, Splitting, Supervision
from training.data.meanings import FRESH, TRIPLETS, Meaning, encoder_rewriter, read_meanings


def test_no_fact_or_sentence_of_the_projects_triplets_is_in_two_splits():
    rows = [(row.split, row) for row in read_meanings(TRIPLETS)]
    assert Counter(split for split, _ in rows)["train"] >= 5000
    homes = defaultdict(set)
    for split, row in [*rows, *(("fresh", row) for row in read_meanings(FRESH))]:
        for text in (row.sentence, row.same, row.lookalike):
            homes[re.sub(r"\W", "", text.casefold())].add(split)
    assert {len(splits) for splits in homes.values()} == {1}


def test_a_table_of_triplets_may_be_saved_by_a_spreadsheet(tmp_path):
    (tmp_path / "own.csv").write_text("Fact;Sentence;Same;Lookalike\r\n;;;\r\nCough ;a, b;c;d\r\n", encoding="utf-16")
    assert read_meanings(tmp_path / "own.csv") == [Meaning("cough", "a, b", "c", "d")]
    (tmp_path / "own.csv").write_text("fact,sentence,same,lookalike\ncough,a,,d\n")
    with pytest.raises(InputError, match=r"Row 2 of .* has nothing under same"):
        read_meanings(tmp_path / "own.csv")


def test_an_encoder_reads_shorthand_and_values_as_words():
    read = " ".join(encoder_rewriter().sentence("SOB, on Eliquis BID, lactate 6.1").split())
    assert read == "shortness of breath , on apixaban twice daily , very high lactate"


def test_twins_are_scored_against_other_facts_and_their_own_lookalike():
    angles = {"a": 0, "a2": 20, "a3": 5, "b": 60, "b2": 90, "b3": 130, "c": 88, "c2": 150, "c3": 0}
    rows = [Meaning(fact, key, f"{key}2", f"{key}3") for fact, key in zip("xyy", "abc", strict=True)]

    def embed(texts):
        return np.array([[np.cos(turn), np.sin(turn)] for turn in np.radians([angles[text] for text in texts])])

    outcomes = score_meanings(embed, rows)
    assert (outcomes[TWIN_FIRST].hits, outcomes[OVER_LOOKALIKE].hits) == ([1, 1, 1], [0, 1, 1])
    assert score_meanings(embed, [*rows[:2], rows[2]._replace(fact="z")])[TWIN_FIRST].hits == [1, 1, 0]


def test_synonyms_are_the_terms_that_the_notes_use_for_one_concept(tmp_path):
    terms = ["heart attack", "heart attacks", "myocardial infarction", "cardiovascular stroke"]
    (tmp_path / "terms.csv").write_text("concept_id,term\n" + "".join(f"D1,{term}\n" for term in terms))
    with (tmp_path / "notes.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["text"], *([f"He had a {term} once."] for term in terms[:3] * 9)])
    source = CorpusRecipe(title="Ward", path="notes.csv")
    corpus = open_corpus([source], Splitting(concepts="terms.csv"), tmp_path, tmp_path / "corpora")
    pairs = {(row.sentence, row.same) for row in synonyms(corpus.splits["train"])}
    assert pairs == {(terms[0], terms[2]), (terms[1], terms[2])}


def test_each_training_triplet_is_drawn_once_an_epoch_and_no_held_out_one_ever(tmp_path):
    rows = read_meanings(wards.write_triplets(tmp_path / "triplets.csv"))
    training = [row for row in rows if row.split == "train"]
    meanings = Meanings(Supervision(triplets="triplets.csv", batch_size=7), tmp_path, None, seed=0)
    batch = [Triplet(Sentence("a"), Sentence("b"), None, None, 0)] * 3
    steps = list(range(len(training)))
    Random(0).shuffle(steps)
    drawn = Counter(row for step in steps for triplet in meanings.added_to(batch, step) for row in triplet.meanings)
    assert len(training) < len(rows) and drawn == dict.fromkeys(training, 7)
