"""The written-out forward pass, and the relevance that flows back through it."""

from pathlib import Path
from weakref import WeakSet

import pytest
import torch
import transformers
from captum.attr import InputXGradient

from clinexplore import InputError, load_ensemble
from clinexplore.explain.explainer import Explainer
from clinexplore.explain.relevance import Relevance
from clinexplore.loading import devices
from clinexplore.notes.note import read_note
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.outcomes.members import activations
from clinexplore.outcomes.members.architectures import find_network
from clinexplore.outcomes.members.model import OutcomeModel
from clinexplore.outcomes.members.network import Network, Operations
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.tasks import define_task
from tests import tiny

SIZES = tiny.SIZES | {"num_hidden_layers": 2}
FAMILIES = {
    "Bert": SIZES,
    "Roberta": SIZES | {"pad_token_id": 1},
    "XLMRoberta": SIZES | {"pad_token_id": 1},
    "Camembert": SIZES | {"pad_token_id": 1},
    "BigBird": SIZES | {"sep_token_id": 3, "attention_type": "original_full"},
    "DistilBert": {"dim": 16, "n_layers": 2, "n_heads": 2, "hidden_dim": 32},
}
# The same rules in the plainest words.
DETACHED = Operations(
    norm=lambda norm, x: (
        (x - x.mean(-1, keepdim=True))
        / (x.var(-1, correction=0, keepdim=True) + norm.eps).sqrt().detach()
        * norm.weight
        + norm.bias
    ),
    activate=lambda function, x: x * (function(x) / x).detach(),
    attend=lambda q, k, v: (q @ k.mT / q.shape[-1] ** 0.5).softmax(-1).detach() @ v,
    weigh=lambda scores: scores.softmax(0).detach(),
)


def built(family, head="ForSequenceClassification", **settings):
    """Every weight is random, the biases and the LayerNorms too."""
    torch.manual_seed(0)
    labels = {"id2label": {0: "survived", 1: "died"}, "vocab_size": len(tiny.VOCABULARY)}
    model = getattr(transformers, family + head)(getattr(transformers, f"{family}Config")(**labels, **settings))
    for weight in model.parameters():
        weight.data += 0.2 * torch.randn_like(weight)
    return model.eval()


def saved(folder, model):
    model.save_pretrained(folder)
    tiny.tokenizer().save_pretrained(folder)
    return folder


@pytest.mark.parametrize("family", FAMILIES)
def test_the_network_and_the_rules_leave_a_models_logits_unchanged(tmp_path, family):
    model = built(family, **FAMILIES[family])
    (member,) = load_ensemble(saved(tmp_path, model)).members.values()
    chunks = [c for n in (47, 3) for c in member.chunks(read_note(tiny.filler(n)), Windows(20, 4))]
    expected = torch.cat([model(torch.tensor([chunk.ids])).logits for chunk in chunks]).detach()
    assert member.network
    torch.testing.assert_close(member.predict(chunks).logits["mortality"].float(), expected)
    kept, objectives = {}, [lambda logits, i=i: logits["mortality"][:, i] for i in (0, 1)]
    assert member.predict(chunks, kept).logits["mortality"].equal(member.predict(chunks).logits["mortality"])
    for chunk, logits in zip(chunks, expected, strict=True):
        (found,) = Relevance(kept=kept).attribute(member, chunk, objectives)
        assert [own.change for own in found] == pytest.approx(logits.tolist(), abs=1e-5)
        assert_plainly_relevant(member, chunk, objectives, found)
    assert not kept


def assert_plainly_relevant(member, chunk, objectives, found):
    words = member.model.embed(torch.tensor(chunk.ids)).requires_grad_()
    for objective, own in zip(objectives, found, strict=True):
        (gradient,) = torch.autograd.grad(objective(member.network(words, [len(words)], DETACHED)), words)
        assert own.scores == pytest.approx((gradient * words)[chunk.content].sum(-1).tolist(), abs=1e-5)


@pytest.mark.parametrize("stored", ["format-1", "format-2", "format-3"], ids=["mean", "cls", "attention"])
def test_relevance_follows_the_rules_under_each_pooling(stored):
    member = next(iter(load_ensemble(Path(__file__).parents[1] / "data" / stored).members.values()))
    chunk, *_ = member.chunks(read_note(tiny.filler(20)), None)
    objectives = [lambda logits, task=task: logits[task][:, 1] for task in member.tasks]
    assert_plainly_relevant(member, chunk, objectives, *Relevance().attribute(member, chunk, objectives))


def test_an_explanation_runs_again_only_the_chunks_that_its_prediction_had_no_room_for(run, monkeypatch):
    ensemble, text, states, runs = load_ensemble(run), tiny.filler(70), Network.states, []
    monkeypatch.setattr(Network, "states", lambda *given: runs.append(len(given[2])) or states(*given))
    monkeypatch.setattr(activations, "_alive", WeakSet())

    def explained():
        runs.clear()
        return ensemble.predict(text, explain=True).tasks["mortality"].explanation.scores, runs.copy()

    scores, with_room = explained()
    assert with_room == [3, 3] and not activations._alive
    memory = ChunkMemory().keeping()
    other = Explainer(ensemble, ensemble.predict_note(read_note(text), memory=memory), memory=memory)
    monkeypatch.setattr(activations, "MOST_BYTES", 1.5 * sum(own.size for own in activations._alive))
    assert explained() == (pytest.approx(scores, abs=1e-6), [3, 3, 1, 1, 1])  # room for one member beside the other's
    stopped = other.work(other.headlines)
    next(stopped)
    stopped.close()
    assert not activations._alive


@pytest.mark.parametrize("pooling", ["mean", "cls"])
@pytest.mark.parametrize("family", FAMILIES)
def test_our_own_heads_have_a_network_over_each_family(family, pooling):
    assert find_network(
        OutcomeModel(built(family, "Model", **FAMILIES[family]), [define_task("mortality")], pooling).eval()
    )


def test_relevance_is_captums_gradient_x_input_under_the_rules(tmp_path):
    ensemble, text = load_ensemble(saved(tmp_path, built("Bert", **SIZES))), tiny.filler(15)
    (member,) = ensemble.members.values()
    words = member.model.embed(torch.tensor([tiny.tokenizer()(text)["input_ids"]])).requires_grad_()
    method = InputXGradient(lambda x: member.network(x[0], [17], DETACHED)["mortality"].diff()[:, 0])
    with torch.no_grad():  # as a caller may have it
        ours = ensemble.predict(text, explain=True).tasks["mortality"].explanation
    assert ours.scores == pytest.approx(method.attribute(words)[0, 1:-1].sum(-1).tolist(), abs=1e-5)
    assert ours.error == pytest.approx(abs(ours.total - ours.change)) and ours.error > 1e-3  # not rescaled


def test_explaining_leaves_the_prediction_unchanged(run):
    ensemble, text = load_ensemble(run), tiny.filler(70)
    before, explained, after = (ensemble.predict(text, explain=explain).to_dict() for explain in (False, True, False))
    for task in explained["tasks"].values():
        assert task.pop("explanation")["method"] == "relevance_propagation"
    assert before == explained == after


@pytest.mark.parametrize(
    ("family", "settings"),
    [("GPT2", {"n_embd": 16, "n_layer": 1, "n_head": 2}), ("Bert", SIZES | {"is_decoder": True})],
)
def test_an_architecture_without_rules_gets_integrated_gradients(tmp_path, run, family, settings):
    other = saved(tmp_path / "other", built(family, **settings))
    tasks = load_ensemble(tiny.ensemble_file(tmp_path, other, run / "tuned")).predict("mild cough", explain=True).tasks
    assert [(task.explanation.method, task.explanation.without_rules) for task in tasks.values()] == [
        ("integrated_gradients", ("other",)),
        ("relevance_propagation", ()),
    ]


def test_reduced_precision_needs_both_the_request_and_the_hardware(run, monkeypatch):
    def predicted(setting, hardware):
        monkeypatch.setenv("CLINEXPLORE_PRECISION", setting)
        monkeypatch.setattr(devices, "has_bf16", lambda device: hardware)
        return load_ensemble(run).predict(tiny.filler(50), explain=True).tasks["mortality"].probabilities

    assert devices.has_bf16(torch.device("cpu")) in (True, False)
    full = predicted("", True)
    assert predicted("reduced", False) == full != predicted("Reduced", True) == pytest.approx(full, abs=0.01)
    with pytest.raises(InputError, match="full or reduced"):
        predicted("int3", True)
