import gzip
import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sklearn.metrics import roc_auc_score

from clinexplore import load_ensemble
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble_file import find_ensemble
from tests import tiny
from training.__main__ import main
from training.data.cases import read_cases
from training.outcomes import loop
from training.outcomes import train as trainer
from training.outcomes.metrics import auroc, fit_calibration


def train(recipe, data, output, *more):
    return main(["train", str(recipe), "--data", str(data), "--output", str(output), *more])


def test_a_run_learns_and_its_card_gives_the_measured_figure(run, data):
    ensemble, cases = load_ensemble(run), [case for case in read_cases(data, "ward") if case.split == "test"]
    risks = [ensemble.predict(case.text).tasks["mortality"].probabilities[1] for case in cases]
    measured = roc_auc_score([case.label("mortality") for case in cases], risks)
    assert measured > 0.9
    assert read_card(find_ensemble(run)).results[0].auroc.value == pytest.approx(measured, abs=1e-4)
    assert f"| {measured:.3f} (" in (run / "README.md").read_text(encoding="utf-8")
    assert "CC0" in (run / "tuned" / "README.md").read_text(encoding="utf-8")


def test_what_is_served_is_what_was_validated(tmp_path, base, data, monkeypatch):
    validated = {}
    monkeypatch.setattr(trainer, "_calibrate_heads", lambda model, scored: validated.update(scored))
    assert (
        train(tiny.write_recipe(tmp_path / "r.toml", base, epochs=1), data, tmp_path / "run", "--member", "tuned") == 0
    )
    member = load_ensemble(tmp_path / "run" / "tuned")
    member.file = member.file.model_copy(update={"chunk_weights": "new_tokens"})
    cases = [case for case in read_cases(data, "ward") if case.split == "val"]
    served = [member.predict(case.text).tasks["mortality"].probabilities for case in cases]
    assert np.allclose(served, torch.tensor(validated["mortality"][1]).softmax(1), atol=1e-4)


def test_a_killed_run_resumes_and_ends_where_an_unbroken_one_does(tmp_path, base, data, monkeypatch):
    recipe = tiny.write_recipe(tmp_path / "r.toml", base, epochs=2, save_every=10, augment_words=30, steadying_notes=64)
    assert train(recipe, data, tmp_path / "whole", "--member", "tuned") == 0
    save, saved = loop._save_state, []

    def killed_at_30(accelerator, work, step):
        saved.append(step)
        if saved == [10, 20, 30]:
            raise KeyboardInterrupt
        save(accelerator, work, step)

    monkeypatch.setattr(loop, "_save_state", killed_at_30)
    with pytest.raises(KeyboardInterrupt):
        train(recipe, data, tmp_path / "broken", "--member", "tuned")
    assert train(recipe, data, tmp_path / "broken", "--member", "tuned") == 0
    assert saved == [10, 20, 30, 30, 36, 4]
    for name in ("heads.safetensors", "adapter_model.safetensors"):
        torch.testing.assert_close(*(load_file(tmp_path / run / "tuned" / name) for run in ("whole", "broken")))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"patient": "same"}, "two splits"), ({"died": 0}, "lacks a class"), ({"died": 2}, "outside 0 to 1")],
)
def test_bad_data_is_refused_before_training(tmp_path, base, data, capsys, change, cause):
    (tmp_path / "ward").mkdir()
    with (
        gzip.open(data / "ward" / "cases.jsonl.gz") as rows,
        gzip.open(tmp_path / "ward" / "cases.jsonl.gz", "wt") as out,
    ):
        out.writelines(json.dumps(json.loads(row) | change) + "\n" for row in rows)
    assert train(tiny.write_recipe(tmp_path / "r.toml", base), tmp_path, tmp_path / "run") == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_a_run_cannot_be_resumed_with_another_recipe(tmp_path, base, data, run, capsys):
    assert train(tiny.write_recipe(tmp_path / "r.toml", base, epochs=9), data, run) == 2
    assert "another recipe" in capsys.readouterr().err


def test_metrics_agree_with_scikit_learn_and_recover_a_known_calibration():
    random = np.random.default_rng(0)
    logits = random.normal(size=(8000, 4))
    labels = (2 * logits + [0, 1, 0, -1] + random.gumbel(size=logits.shape)).argmax(1)
    probabilities = torch.tensor(logits).softmax(1).numpy()
    assert auroc(labels, probabilities) == pytest.approx(roc_auc_score(labels, probabilities, multi_class="ovr"))
    tied = probabilities.round(1)
    assert auroc(labels, tied) == pytest.approx(np.mean([roc_auc_score(labels == k, tied[:, k]) for k in range(4)]))
    scale, offsets = fit_calibration(labels, logits)
    assert [scale, *offsets] == pytest.approx([2, 0, 1, 0, -1], abs=0.15)
