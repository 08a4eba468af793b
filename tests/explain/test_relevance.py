"""The written-out forward pass, and the relevance that flows back through it."""

import pytest
import torch
import transformers
from captum.attr import InputXGradient

from clinexplore import InputError, load_ensemble
from clinexplore.explain.relevance import RULES
from clinexplore.loading import devices
from clinexplore.notes.note import read_note
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.outcomes.members.architectures import find_network
from clinexplore.outcomes.members.model import OutcomeModel
from clinexplore.outcomes.members.network import Operations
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
    words = member.model.embed(torch.tensor(chunks[0].ids))
    torch.testing.assert_close(member.network(words, [len(words)], RULES)["mortality"], expected[:1])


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
