import gzip
import json
import shutil

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from clinexplore import load_ensemble
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble_file import find_ensemble
from tests import tiny
from training.__main__ import main
from training.curves import read_curve
from training.data.cases import read_cases
from training.outcomes import train as trainer
from training.outcomes.evaluation.predictions import for_task, read_predictions
from training.recipe import RECIPES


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
    assert "PhysioNet" not in (run / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("split", ["val", "test"])
def test_the_predictions_that_are_kept_are_the_apps_and_hold_no_text(run, data, split):
    ensemble, cases = load_ensemble(run), [case for case in read_cases(data, "ward") if case.split == split]
    kept = for_task(read_predictions(run, split), "mortality")
    assert [row.id for row in kept] == [case.id for case in cases]
    served = [ensemble.predict(case.text).tasks["mortality"].probabilities for case in cases[:10]]
    assert np.allclose([row.probabilities for row in kept[:10]], served, atol=1e-5)
    assert not any(tiny.PLANTED.encode() in path.read_bytes() for path in run.rglob("*") if path.is_file())


def test_a_run_keeps_what_made_it(run):
    assert "seed = 0" in (run / "recipe.toml").read_text()
    assert json.loads((run / "versions.json").read_bytes())["torch"] in torch.__version__
    notes = json.loads((run / "data.json").read_bytes())["sources"]["ward"]["notes"]
    assert notes["mortality"] == {"train": 280, "val": 80, "test": 40}
    assert [record["step"] for record in read_curve(run / "work" / "tuned")] == list(range(1, 91))
    assert any((run / "work" / "tuned" / "tensorboard").glob("events.*"))
    assert not any(run.rglob("step-*"))


def test_what_is_served_is_what_was_validated(tmp_path, base, data, monkeypatch):
    validated = {}
    monkeypatch.setattr(trainer, "_calibrate_heads", lambda model, scored: validated.update(scored))
    recipe = tiny.write_recipe(tmp_path / "r.toml", base, epochs=1)
    assert train(recipe, data, tmp_path / "run", "--member", "tuned") == 0
    member = load_ensemble(tmp_path / "run" / "tuned")
    member.file = member.file.model_copy(update={"chunk_weights": "new_tokens"})
    cases = [case for case in read_cases(data, "ward") if case.split == "val"]
    served = [member.predict(case.text).tasks["mortality"].probabilities for case in cases]
    assert np.allclose(served, torch.tensor(validated["mortality"][1]).softmax(1), atol=1e-4)


@pytest.mark.parametrize("average", ["logits", "probabilities"])
def test_joint_members_are_served_as_they_were_at_their_best(tmp_path, base, data, monkeypatch, average):
    validate, seen = trainer.validate, []
    monkeypatch.setattr(trainer, "validate", lambda *given: seen.append(validate(*given)) or seen[-1])
    areas = iter([0.6, 0.8, 0.7, 0.75, 0.99])
    monkeypatch.setattr(trainer, "aurocs", lambda _: {"auroc": next(areas)})
    recipe = tiny.write_paper_recipe(tmp_path / "r.toml", base, epochs=9, patience=2, batch_size=280)
    overrides = ["--set", f"average={average}", "--set", "tasks.mortality.caveat=A toy."]
    assert train(recipe, data / "ward", tmp_path / "run", *overrides) == 0
    assert len(seen) == 4
    served = [row.raw_probabilities for row in read_predictions(tmp_path / "run", "val")]
    same = [np.allclose(served, torch.tensor(s["mortality"][1]).softmax(1), atol=1e-5) for s in seen]
    assert same == [False, True, False, False]


def test_a_run_that_stops_while_steadying_ends_where_an_unbroken_one_does(tmp_path, base, data, monkeypatch):
    recipe = tiny.write_recipe(tmp_path / "r.toml", base, epochs=1, save_every=2, augment_words=30, steadying_notes=64)
    assert train(recipe, data, tmp_path / "whole", "--member", "tuned") == 0
    forward, calls = trainer.Learner.forward, []

    def interrupted(learner, examples):
        calls.append(examples)
        if len(calls) in (7, 22):  # 18 steps, one of them twice, then the third of steadying
            raise KeyboardInterrupt
        return forward(learner, examples)

    monkeypatch.setattr(trainer.Learner, "forward", interrupted)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train(recipe, data, tmp_path / "broken", "--member", "tuned")
    assert train(recipe, data, tmp_path / "broken", "--member", "tuned") == 0
    assert len(calls) == 18 + 4 + 2
    torch.testing.assert_close(tiny.weights(tmp_path / "whole"), tiny.weights(tmp_path / "broken"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"patient": "same"}, "two splits"),
        ({"died": 0}, "lacks a class"),
        ({"died": 2}, "outside 0 to 1"),
        ({"text": " "}, "no words"),
        ({"text": "[**Name 1**]"}, "only placeholders"),
    ],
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


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "members.2.window=600"], "longer than its base can read"),
        (["--set", "members.2.base=nowhere"], "Cannot find 'nowhere'"),
        (["--set", "members.2.overlap=30"], "smaller than the window"),
        (["--set", "members.2.name=tuned"], "two members are called"),
        (["--set", "members.2.name=../out"], "members 2 name"),
        (["--set", "members.2.pooling=cls"], "needs `fine_tune`"),
        (["--set", "members.3.window=9"], "Lists count from 1"),
        (["--set", "optimisation.epoch=2"], "optimisation epoch: unknown setting"),
        (["--set", "joint=true", "--member", "tuned"], "jointly"),
        (["--member", "other"], "no member 'other'"),
        (["--tokens-per-pass", "0"], "above 0"),
    ],
)
def test_a_bad_recipe_is_refused_before_training(tmp_path, base, data, capsys, options, cause):
    assert train(tiny.write_recipe(tmp_path / "r.toml", base), data, tmp_path / "run", *options) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "run").exists()


def test_a_run_cannot_be_resumed_with_another_recipe_or_other_notes(tmp_path, base, data, run, capsys):
    assert train(tiny.write_recipe(tmp_path / "r.toml", base, epochs=9), data, run) == 2
    assert "another recipe" in capsys.readouterr().err
    tiny.write_cases(tmp_path / "ward", seed=1)
    assert train(run / "recipe.toml", tmp_path, run) == 2
    assert "other training or validation notes" in capsys.readouterr().err


def test_a_run_from_before_the_shared_loop_is_still_scored(tmp_path, data, capsys):
    """Its recipe is a copy of the file as typed, and it has no data.json."""
    old = shutil.copytree(RECIPES.parents[1] / "tests" / "data" / "format-1", tmp_path / "old")
    tiny.write_recipe(old / "recipe.toml", old / "base")
    assert main(["evaluate", str(old), "--data", str(data)]) == 0
    assert "| Death | Synthetic ward | 80 |" in capsys.readouterr().out
    description = json.loads((old / "tuned" / "checkpoint.json").read_bytes())
    assert description["format"] == 1
    assert "pooling" not in description
