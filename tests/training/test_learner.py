import pytest
import torch
import transformers

from benchmarks import training_speed
from clinexplore import load_ensemble
from tests import tiny
from tests.test_docs import example as documented
from training.__main__ import main
from training.data.cases import Case
from training.grid.grid_file import Grid
from training.outcomes.experiment import open_experiment
from training.outcomes.learner import Learner
from training.outcomes.recipe import Recipe
from training.outcomes.train import make_plan
from training.recipe import RECIPES, read_recipe


@pytest.fixture
def learner(tmp_path, base, data):
    def build(tokens_per_pass, *overrides):
        recipe = read_recipe(tiny.write_paper_recipe(tmp_path / "r.toml", base), Recipe, overrides)
        recipe = open_experiment(recipe, data / "ward").recipe
        torch.manual_seed(0)
        return Learner(recipe, recipe.stages[0], tokens_per_pass)

    return build


def note(learner, words):
    return learner.example(Case("1", ".", "1", "train", tiny.filler(words), {"mortality": (0.0, 1.0)}))


def most_held(learner, example):
    """The greatest number of values that wait for the backward pass at any one time."""
    held = [0]

    class Kept:
        def __init__(self, tensor):
            self.tensor = tensor
            held.append(held[-1] + tensor.numel())

        def __del__(self):
            held.append(held[-1] - self.tensor.numel())

    with torch.autograd.graph.saved_tensors_hooks(Kept, lambda kept: kept.tensor):
        learner([example])["loss"].backward()
    return max(held)


def test_a_note_of_many_chunks_gets_the_same_gradient_in_a_fraction_of_the_memory(learner):
    bounded, unbounded = learner(256), learner(10**6)
    long = note(bounded, 2400)
    assert [len(chunks) for chunks in long.chunks] == [100, 100]
    batches = []
    for trainee in bounded.trainees:
        trainee.model.encoder.register_forward_pre_hook(
            lambda _, args, inputs: batches.append(inputs["attention_mask"].numel()), with_kwargs=True
        )
    assert most_held(bounded, long) < most_held(unbounded, long) / 20
    assert max(batches) <= 256
    gradients = [[p.grad for p in model.parameters() if p.requires_grad] for model in (bounded, unbounded)]
    torch.testing.assert_close(*gradients)


def test_passes_keep_to_the_budget_and_lose_no_note(learner):
    small = learner(256)
    notes = [note(small, words) for words in (5, 300, 20, 40, 60, 10, 90)]
    passes = small.passes(notes)
    assert sorted(id(item) for part in passes for item in part) == sorted(map(id, notes))
    assert all(len(part) == 1 or sum(item.tokens for item in part) <= 256 for part in passes)
    assert len(passes) < len(notes)


def test_a_member_is_a_bert_classifier_with_dropout_only_in_training(learner, base):
    single = learner(256, "joint=false")
    example, trainee = note(single, 20), single.trainees[0]
    classifier = transformers.BertForSequenceClassification.from_pretrained(base)
    classifier.classifier = trainee.model.heads["mortality"]
    expected = classifier(torch.tensor([example.chunks[0][0].ids])).logits
    torch.testing.assert_close(single.logits([example])["mortality"], expected)
    assert not torch.allclose(single.train().logits([example])["mortality"], expected)


def test_the_papers_recipe_has_the_papers_numbers(learner):
    recipe = read_recipe(RECIPES / "paper.toml", Recipe, ["tasks.mortality.caveat=x", "tasks.length_of_stay.caveat=x"])
    assert [(len(stage.members), len(stage.tasks), recipe.batch_size(stage)) for stage in recipe.stages] == [
        (2, 1, 90)
    ] * 2
    alone = recipe.model_copy(update={"joint": False})
    assert [alone.batch_size(stage) for stage in alone.stages] == [180] * 4
    small = learner(256)
    plan = make_plan(recipe.optimisation, 378, small)
    assert (plan.steps, plan.warmup_steps, plan.validate_every) == (200 * 378, 50, 378)
    assert (plan.stopping.patience, plan.stopping.least_gain) == (3, 0.0001)
    groups = small.optimizer(recipe.optimisation).param_groups
    assert {(group["lr"], group["weight_decay"]) for group in groups} == {(1e-5, 0.01)}


@pytest.mark.parametrize("name", ["paper-grid", "small-grid"])
def test_every_row_of_a_shipped_grid_is_another_valid_recipe(name):
    grid = read_recipe(RECIPES / f"{name}.toml", Grid)
    assert len({grid.recipe(row).model_dump_json(exclude={"name"}) for row in grid.rows}) == len(grid.rows) > 10


def test_a_long_context_encoder_needs_only_a_recipe(tmp_path, data):
    ids = {"pad_token_id": 0, "cls_token_id": 2, "bos_token_id": 2, "sep_token_id": 3, "eos_token_id": 3}
    config = transformers.ModernBertConfig(vocab_size=len(tiny.VOCABULARY), **tiny.SIZES, **ids)
    transformers.ModernBertForMaskedLM(config).save_pretrained(tmp_path / "base")
    tiny.tokenizer().save_pretrained(tmp_path / "base")
    recipe = tiny.write_paper_recipe(tmp_path / "r.toml", tmp_path / "base", window=8190, epochs=1, batch_size=280)
    command = ["train", str(recipe), "--data", str(data / "ward"), "--output", str(tmp_path / "run")]
    assert main([*command, "--set", "members=[{name='modern'}]", "--set", "separate_tasks=false"]) == 0
    (member,) = load_ensemble(tmp_path / "run").predict(tiny.filler(1500)).tasks["mortality"].members
    assert [chunk.tokens for chunk in member.chunks] == [1500]


def test_the_benchmark_runs_both_loops_and_they_compute_the_same_loss(learner, tmp_path, data, capsys):
    small = learner(256)
    notes = [note(small, words) for words in (10, 70)]
    plain = training_speed.plain_loss(small, torch.device("cpu"), notes)
    torch.testing.assert_close(plain / 2, small(notes)["loss"])
    training_speed.main([str(tmp_path / "r.toml"), "--data", str(data / "ward"), "--steps", "1"])
    assert "1 steps of 16 notes" in capsys.readouterr().out


def test_the_docs_row_example(tmp_path):
    (tmp_path / "mine.toml").write_text(documented("reproducing.md", "toml"))
    grid = read_recipe(tmp_path / "mine.toml", Grid)
    assert [grid.recipe(row).average for row in ("overlap-both", "probabilities")] == ["logits", "probabilities"]


def test_the_docs_recipe_example(tmp_path):
    (tmp_path / "ward.toml").write_text(documented("training.md", "toml"))
    recipe = read_recipe(tmp_path / "ward.toml", Recipe, ["optimisation.epochs=3", "members.2.base=models/ours"])
    assert [(member.window, member.overlap) for member in recipe.members] == [(254, 50)] * 2
    assert (recipe.members[1].base, recipe.optimisation.epochs, recipe.optimisation.patience) == ("models/ours", 3, 3)
