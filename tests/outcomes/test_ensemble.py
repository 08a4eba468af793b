import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from clinexplore import InputError, load_ensemble
from clinexplore.notes.note import read_note
from tests import tiny

CALIBRATION = {"population": "a ward", "base_rates": [0.9, 0.1], "scale": 2.0, "offsets": [0.0, -1.0]}


def chunk_logits(folder, text, window, overlap):
    """Plain transformers, with the tokenizer's own windows."""
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    encoded = AutoTokenizer.from_pretrained(folder)(
        text, truncation=True, max_length=window + 2, stride=overlap, return_overflowing_tokens=True
    )
    return torch.cat([model(torch.tensor([ids])).logits.detach() for ids in encoded["input_ids"]])


@pytest.mark.parametrize("average", ["logits", "probabilities"])
@pytest.mark.parametrize("chunk_weights", ["equal", "new_tokens"])
def test_the_ensemble_equals_a_hand_computation(tmp_path, classifier, average, chunk_weights):
    second = tiny.bert(tmp_path / "second", labels=("Died", "Survived"), seed=1)
    members = classifier, {"model": second, "weight": 3, "window": 400, "overlap": 100}
    settings = {
        "average": average,
        "chunk_weights": chunk_weights,
        "tasks": {"mortality": {"calibration": CALIBRATION}},
    }
    text = tiny.filler(980)
    result = load_ensemble(tiny.ensemble_file(tmp_path, *members, **settings)).predict(text).to_dict()["tasks"]

    logits = chunk_logits(classifier, text, 510, 50), chunk_logits(second, text, 400, 100).flip(1)
    new_tokens = torch.tensor([[510, 460, 10], [400, 300, 280]]) / 980
    weights = new_tokens if chunk_weights == "new_tokens" else torch.full((2, 3), 1 / 3)
    means = [w @ (x if average == "logits" else x.softmax(1)) for w, x in zip(weights, logits, strict=True)]
    mean = 0.25 * means[0] + 0.75 * means[1]
    raw, *by_member = (x.softmax(0) if average == "logits" else x for x in (mean, *means))

    def close(tensor):
        return pytest.approx(tensor.tolist(), abs=1e-5)

    assert list(result) == ["mortality"]
    mortality = result["mortality"]
    assert mortality["raw_probabilities"] == close(raw)
    assert mortality["probabilities"] == close((2 * raw.log() + torch.tensor([0, -1])).softmax(0))
    assert mortality["calibration"] == {"population": "a ward", "base_rates": [0.9, 0.1]}
    assert [member["weight"] for member in mortality["members"]] == [0.25, 0.75]
    for i, member in enumerate(mortality["members"]):
        assert member["probabilities"] == close(by_member[i])
        assert [chunk["weight"] for chunk in member["chunks"]] == close(weights[i])
        assert [chunk["probabilities"][1] for chunk in member["chunks"]] == close(logits[i].softmax(1)[:, 1])


def test_other_windows_drop_the_calibration(run):
    ensemble, note = load_ensemble(run), read_note(tiny.filler(80))
    assert ensemble.predict_note(note, 30, 6).tasks["mortality"].calibration
    changed = ensemble.predict_note(note, 30, 5).tasks["mortality"]
    assert changed.calibration is None
    assert changed.probabilities == changed.raw_probabilities


def test_editing_a_runs_weights_drops_the_calibration(run):
    edited = run / "edited.toml"
    edited.write_text((run / "ensemble.toml").read_text().replace("weight = 1.0", "weight = 2.0", 1))
    assert load_ensemble(edited).predict("cough").to_dict()["tasks"]["mortality"]["calibration"] is None


def test_the_ensemble_has_chunks_only_where_its_members_coincide(tmp_path, run, classifier):
    text = tiny.filler(80)
    shared = load_ensemble(run).predict(text).tasks["mortality"]
    assert len(shared.chunks) == 4
    assert shared.first_window == shared.chunks[0].probabilities
    mixed = load_ensemble(tiny.ensemble_file(tmp_path, run / "tuned", classifier)).predict(text).tasks
    assert mixed["mortality"].chunks == ()
    assert [(member.name, member.weight) for member in mixed["length_of_stay"].members] == [("tuned", 1)]


def test_a_note_of_placeholders_is_refused(run):
    with pytest.raises(InputError, match="only placeholders"):
        load_ensemble(run).predict("[**Name 1**]")


def test_a_results_repr_holds_nothing_of_the_note(run):
    assert "cough" not in repr(load_ensemble(run).predict("cough"))


@pytest.mark.skipif(not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="no GPU")
def test_a_gpu_is_picked_and_agrees_with_the_cpu(run, monkeypatch):
    fast = load_ensemble(run)
    monkeypatch.setattr("clinexplore.outcomes.members.transformer.best_device", lambda: torch.device("cpu"))
    assert fast.members["tuned"].device.type != "cpu"
    on_gpu, on_cpu = (e.predict(tiny.filler(80), explain=True).tasks["mortality"] for e in (fast, load_ensemble(run)))
    assert on_gpu.probabilities == pytest.approx(on_cpu.probabilities, abs=1e-3)
    assert on_gpu.explanation.scores == pytest.approx(on_cpu.explanation.scores, abs=1e-2)
