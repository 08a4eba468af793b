from math import log

import numpy as np
import pytest
import torch
from captum.attr import LayerIntegratedGradients
from transformers import AutoModelForSequenceClassification

from clinexplore import load_ensemble
from clinexplore.explain.explainer import Explainer
from clinexplore.explain.explanation import Target
from clinexplore.explain.methods import IntegratedGradients, TokenScores
from tests import tiny

DEATH = Target("mortality", 1)


class Ones:
    """A method that gives every token 1, which lays the weighting bare."""

    name = description = "ones"
    calls = 0

    def attribute(self, member, chunk, quantity):
        self.calls += 1
        return TokenScores([1.0] * chunk.tokens, chunk.tokens)


def explainer(source, text, method=None):
    ensemble = load_ensemble(source)
    return Explainer(ensemble, ensemble.predict(text), method)


def test_a_phrase_planted_at_the_end_of_a_long_note_changes_the_result_and_is_credited_there(run):
    ensemble, story = load_ensemble(run), tiny.filler(600) + ". "
    text = story + tiny.PLANTED
    plain = ensemble.predict(story + "mild cough").tasks["mortality"]
    planted = ensemble.predict(text, explain=True).tasks["mortality"]
    assert planted.first_window == pytest.approx(plain.first_window)
    assert planted.probabilities[1] > 1.1 * plain.probabilities[1]
    assert max(planted.chunks, key=lambda chunk: chunk.probabilities[1]) is planted.chunks[-1]
    strongest = max(planted.explanation.to_dict()["words"], key=lambda word: word["score"])
    assert strongest["start"] >= len(story)
    assert planted.explanation.top_phrases()[0][0][0].of(text) == tiny.PLANTED


def test_scores_equal_stock_captum(classifier):
    text = tiny.filler(12)
    model = AutoModelForSequenceClassification.from_pretrained(classifier)
    ids = torch.tensor([tiny.tokenizer()(text)["input_ids"]])
    blank = ids.clone()
    blank[:, 1:-1] = 0
    stock = LayerIntegratedGradients(lambda x: model(x).logits.diff()[:, 0], model.get_input_embeddings())
    scores, error = stock.attribute(ids, blank, n_steps=12, return_convergence_delta=True)
    ours = explainer(classifier, text).explain(DEATH)
    assert ours.scores == pytest.approx(scores[0, 1:-1].sum(-1).tolist(), abs=1e-4)
    assert ours.error == pytest.approx(abs(error.item()), abs=1e-4)


@pytest.mark.parametrize("average", ["logits", "probabilities"])
def test_scores_add_up_to_the_change_in_the_averaged_quantity(tmp_path, classifier, average):
    members = ({"model": classifier, "name": str(n), "window": n, "overlap": 3, "weight": n} for n in (10, 16))
    file = tiny.ensemble_file(tmp_path, *members, average=average)
    ours, other = (explainer(file, tiny.filler(40, seed), IntegratedGradients(steps=100)) for seed in (0, 1))

    def quantity(of):
        survived, died = of.prediction.tasks["mortality"].raw_probabilities
        return log(died / survived) if average == "logits" else died

    # Notes of one length share their baselines.
    difference = ours.explain(DEATH).total - other.explain(DEATH).total
    assert difference == pytest.approx(quantity(ours) - quantity(other), abs=1e-3)
    assert abs(difference) > 0.003


def test_scores_are_weighted_and_overlaps_are_summed(run):
    found = explainer(run, tiny.filler(40), Ones())  # chunks of tokens 0-29 and 24-39, with 30 and 10 new
    assert found.explain(DEATH).scores == pytest.approx([0.75] * 24 + [1] * 6 + [0.25] * 10)
    assert found.explain(DEATH._replace(member="tuned", chunk=1)).scores == [0] * 24 + [1] * 16
    assert found.explain(DEATH._replace(chunk=0)).scores == [1] * 30 + [0] * 10
    assert found.method.calls == 4


def test_the_whole_is_the_weighted_sum_of_its_members(run):
    found, target = explainer(run, tiny.filler(50)), Target("length_of_stay", 2)
    members = [found.explain(target._replace(member=name)).scores for name in ("tuned", "frozen")]
    assert found.explain(target).scores == pytest.approx(np.mean(members, axis=0))
    assert found.explain(target._replace(label=0)).scores != pytest.approx(found.explain(target).scores)


def test_sections_and_formatting_account_for_every_token(classifier):
    text = "HPI: cough, [**1**] xyz\n-----\nPMH: knee pain\nHospital Course: fever"
    found = explainer(classifier, text, Ones()).explain(DEATH)
    assert found.section_totals() == [4, 2, 0]
    assert found.total == 6 + found.formatting_total == found.change
    assert [phrase.of(text) for phrase, _ in found.top_phrases()[0]] == ["xyz", "knee pain", "cough"]


def test_predict_explains_death_and_the_likeliest_stay(run):
    tasks = load_ensemble(run).predict("the patient has burns and mild pain", explain=True).to_dict()["tasks"]
    assert [task["explanation"]["label"] for task in tasks.values()] == ["died", ">14 days"]
