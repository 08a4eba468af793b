from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from math import log
from threading import Barrier

import numpy as np
import pytest
import torch
from captum.attr import LayerIntegratedGradients
from transformers import AutoModelForSequenceClassification

from clinexplore import InputError, load_ensemble
from clinexplore.explain import METHODS
from clinexplore.explain.explainer import Explainer
from clinexplore.explain.integrated_gradients import IntegratedGradients
from clinexplore.notes.note import read_note
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.members.interface import TokenScores
from clinexplore.outcomes.members.network import Network
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.views.wording import completeness
from tests import tiny

DEATH = Target("mortality", 1)


class Ones:
    """A method that gives every token 1, which lays the weighting bare."""

    name = "ones"
    calls = 0

    def attribute(self, member, chunk, quantities):
        self.calls += 1
        yield [TokenScores([1.0] * chunk.tokens, chunk.tokens) for _ in quantities]


def explainer(source, text, method=None):
    ensemble = load_ensemble(source)
    return Explainer(ensemble, ensemble.predict(text), method)


@pytest.mark.parametrize("method", METHODS)
def test_a_phrase_planted_at_the_end_of_a_long_note_changes_the_result_and_is_credited_there(run, method):
    ensemble, story = load_ensemble(run), tiny.filler(300) + ". "
    text = story + tiny.PLANTED
    plain = ensemble.predict(story + "mild cough").tasks["mortality"]
    planted = ensemble.predict(text, explain=True, method=method).tasks["mortality"]
    assert planted.explanation.method == method
    assert planted.first_window == pytest.approx(plain.first_window)
    assert planted.probabilities[1] > 1.1 * plain.probabilities[1]
    assert max(planted.chunks, key=lambda chunk: chunk.probabilities[1]) is planted.chunks[-1]
    strongest = max(planted.explanation.to_dict()["words"], key=lambda word: word["score"])
    assert strongest["start"] >= len(story)
    assert planted.explanation.top_phrases()[0][0][0].of(text) == tiny.PLANTED


def test_integrated_gradients_equal_stock_captum(classifier):
    text = tiny.filler(12)
    model = AutoModelForSequenceClassification.from_pretrained(classifier)
    ids = torch.tensor([tiny.tokenizer()(text)["input_ids"]])
    blank = ids.clone()
    blank[:, 1:-1] = 0
    stock = LayerIntegratedGradients(lambda x: model(x).logits.diff()[:, 0], model.get_input_embeddings())
    scores = stock.attribute(ids, blank, n_steps=200)
    ours = explainer(classifier, text, IntegratedGradients(tolerance=1e-5)).explain(DEATH)
    assert ours.scores == pytest.approx(scores[0, 1:-1].sum(-1).tolist(), abs=1e-3)


def test_integrated_gradients_add_steps_until_the_error_is_small_or_say_that_it_is_not(tmp_path):
    rough, text = tiny.bert(tmp_path, initializer_range=3.0), tiny.filler(25, 1)
    capped, free = (explainer(rough, text, IntegratedGradients(most_steps=n)).explain(DEATH) for n in (12, 300))
    assert capped.relative_error > 0.05 >= free.relative_error
    assert capped.steps == (12,) < free.steps
    assert free.total == pytest.approx(free.change, rel=0.05)
    assert "misses the aim" in completeness(capped) and "misses" not in completeness(free)


@pytest.mark.parametrize("average", ["logits", "probabilities"])
def test_scores_add_up_to_the_change_in_the_averaged_quantity(tmp_path, classifier, average):
    members = ({"model": classifier, "name": str(n), "window": n, "overlap": 3, "weight": n} for n in (10, 16))
    file = tiny.ensemble_file(tmp_path, *members, average=average)
    ours, other = (explainer(file, tiny.filler(40, seed), IntegratedGradients(tolerance=1e-4)) for seed in (0, 1))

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
    assert found.methods["mortality"].calls == 4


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


def test_both_outcomes_in_one_pass_equal_each_alone(run):
    together, apart = (explainer(run, tiny.filler(50)) for _ in range(2))
    for target, result in zip(apart.headlines, together.explained().tasks.values(), strict=True):
        assert result.explanation.scores == pytest.approx(apart.explain(target).scores, abs=1e-6)


def test_what_is_computed_once_calls_no_model_again(run, monkeypatch):
    ensemble, memory, text = load_ensemble(run), ChunkMemory(), tiny.filler(70)
    first = Explainer(ensemble, ensemble.predict_note(read_note(text), memory=memory), memory=memory)
    targets = [DEATH, Target("length_of_stay", 0), DEATH._replace(member="tuned"), DEATH._replace(chunk=1)]
    expected = [first.explain(target).scores for target in targets[:2]]
    call, calls = Network.states, []
    monkeypatch.setattr(Network, "states", lambda *given: calls.append(given[2]) or call(*given))

    again = Explainer(ensemble, ensemble.predict_note(read_note(text), memory=memory), memory=memory)
    assert [again.explain(target).scores for target in targets][:2] == expected
    assert calls == []
    Explainer(ensemble, ensemble.predict_note(read_note(text + " fever"), memory=memory), memory=memory).explain(DEATH)
    assert calls == [[25]] * 4  # the last chunk alone: predicted and explained, by each member


def test_a_visitors_memory_starts_with_the_public_one_and_never_adds_to_it(run):
    ensemble, public = load_ensemble(run), ChunkMemory()
    member = ensemble.members["tuned"]
    example, private = (member.chunks(read_note(text), member.windows)[0] for text in ("mild cough", "knee pain"))
    public.predict(member, [example])
    mine, theirs = ChunkMemory(public), ChunkMemory(public)
    mine.predict(member, [private])
    assert theirs.get(member, example, "outputs") and mine.get(member, private, "outputs")
    assert theirs.get(member, private, "outputs") is None


def test_visitors_at_once_get_what_each_gets_alone(run):
    ensemble = load_ensemble(run)
    asked = [(tiny.filler(45, seed), bool(method), method) for seed, method in enumerate([None, *METHODS, METHODS[0]])]
    start = Barrier(len(asked))

    def ask(text, explain, method):
        return ensemble.predict(text, explain=explain, method=method).to_dict()

    def keep_asking(request):
        start.wait()
        return [ask(*request) for _ in range({None: 40, METHODS[0]: 10}.get(request[2], 1))]

    with ThreadPoolExecutor(len(asked)) as visitors:
        together = list(visitors.map(keep_asking, asked))
    for request, answers in zip(asked, together, strict=True):
        assert answers == [ask(*request)] * len(answers)


def test_an_unknown_method_is_refused(run):
    with pytest.raises(InputError, match="relevance_propagation, integrated_gradients"):
        load_ensemble(run).predict("cough", explain=True, method="shap")


def test_a_negligible_phrase_is_not_named_among_the_strongest(classifier):
    text = "shock, fever, cough, rash"
    found = explainer(classifier, text, Ones()).explain(DEATH)
    scores = {"shock": 2, "fever": 0.1, "cough": -0.1, "rash": -0.5}
    found = replace(found, scores=[scores.get(word.span.of(text), 0) for word in found.words])
    assert [[phrase.of(text) for phrase, _ in side] for side in found.top_phrases()] == [["shock"], ["rash"]]
