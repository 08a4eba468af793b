import numpy as np
import pytest
import torch
from scipy.special import softmax

from benchmarks.stock import stock_model
from clinexplore import load_ensemble
from clinexplore.explain import finish
from clinexplore.explain.checks import deletion_curves, occlude
from clinexplore.explain.explainer import Explainer
from clinexplore.notes.note import read_note
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.members.checkpoint import add_differences, save_differences
from tests import tiny

LONG = f"70-year-old man. {tiny.filler(90)}. Lactate 9.0. {tiny.filler(70, 1)}."


@pytest.fixture(scope="module")
def ensemble(distilled):
    return load_ensemble(distilled)


def test_the_chunks_votes_are_one_softmax_over_all_their_tokens(ensemble):
    member = ensemble.members["attending"]
    chunks = member.chunks(read_note(LONG), member.windows)
    states = [stock_model(member).encoder(torch.tensor([chunk.ids])).last_hidden_state[0] for chunk in chunks]
    attention = member.model.scorer(torch.cat(states)).softmax(0)
    expected = member.model.heads["mortality"]((attention * torch.cat(states)).sum(0)).softmax(0)
    found = ensemble.predict(LONG).tasks["mortality"].members[0]
    assert len(chunks) > 2
    assert found.probabilities == pytest.approx(expected.tolist(), abs=1e-5)
    shares = [part.sum().item() for part in attention.split([len(chunk.ids) for chunk in chunks])]
    assert [chunk.weight for chunk in found.chunks] == pytest.approx(shares, abs=1e-5)


def test_padded_batches_attend_as_unpadded_ones_do(ensemble):
    member = ensemble.members["attending"]
    chunks = member.chunks(read_note(LONG), member.windows)
    ids, mask = member.chunker.pad(chunks)
    padded = stock_model(member).pooled(member.model.embed(ids), mask)
    assert not mask.all()
    torch.testing.assert_close(padded.attention.double(), member.predict(chunks).attention, atol=1e-4, rtol=0)


def test_the_released_arithmetic_holds(ensemble):
    def pooled(voters):
        return softmax(sum(voter["weight"] * np.log(voter["probabilities"]) for voter in voters))

    for task in ensemble.predict(LONG).to_dict()["tasks"].values():
        assert task["raw_probabilities"] == pytest.approx(pooled(task["members"]))
        for member in task["members"]:
            assert member["probabilities"] == pytest.approx(pooled(member["chunks"]))
        assert [(chunk["tokens"], chunk["spans"]) for chunk in task["members"][1]["chunks"]] == [(0, [[0, len(LONG)]])]


def test_a_member_without_attention_votes_by_its_new_tokens(classifier, tmp_path):
    def votes(weighting):
        file = tiny.ensemble_file(tmp_path, {"model": classifier, "window": 50, "overlap": 5}, chunk_weights=weighting)
        return [chunk.weight for chunk in load_ensemble(file).predict(LONG).tasks["mortality"].members[0].chunks]

    assert votes("attention") == votes("new_tokens") != votes("equal")


def test_occlusion_moves_the_votes_as_well_as_the_scores(ensemble):
    explainer, target = Explainer(ensemble, ensemble.predict(LONG)), Target("mortality", 1, "attending")
    absence = next(a for a in finish(occlude(explainer, target, "sentence")).absences if "Lactate" in a.span.of(LONG))
    member, bounds = ensemble.members["attending"], np.array([absence.span]).T
    chunks = [chunk.without(chunk.owners(*bounds) == 0) for chunk in member.chunks(read_note(LONG), member.windows)]
    logits, attention = member.predict(chunks)
    assert absence.probability == pytest.approx(
        (attention.softmax(0) @ logits["mortality"]).softmax(0)[1].item(), abs=1e-5
    )


@pytest.mark.parametrize("method", ["relevance_propagation", "integrated_gradients"])
def test_the_value_explains_the_death(ensemble, method):
    explanation = ensemble.predict(LONG, method=method).tasks["mortality"].explanation
    assert "Lactate 9.0" in explanation.top_phrases()[0][0][0].of(LONG)


def test_deletion_curves_take_in_both_kinds_of_member(ensemble):
    curves = finish(deletion_curves(Explainer(ensemble, ensemble.predict(LONG)), Target("mortality", 1)))
    assert curves.highest_first[0] < curves.lowest_first[0]


def test_differences_restore_a_trained_encoder_closely(tmp_path):
    torch.manual_seed(0)
    base, trained = torch.nn.Linear(64, 32), torch.nn.Linear(64, 32)
    trained.weight.data, trained.bias.data = base.weight.data + 0.01 * torch.randn(32, 64), base.bias.data.clone()
    save_differences(trained, base, tmp_path)
    add_differences(base, tmp_path)
    torch.testing.assert_close(base.state_dict(), trained.state_dict(), atol=2e-4, rtol=0)
