"""Real processes: two at once, one that is killed, and one on a GPU."""

import json

import numpy as np
import pytest
import torch
from transformers import BertConfig, BertModel

from tests import launch, tiny
from training.__main__ import main
from training.curves import read_curve
from training.outcomes.evaluation.predictions import read_predictions

STAGE = "core-mortality+discharge-mortality"
DEATH_ONLY = ["--set", "tasks.mortality.caveat=A toy."]  # a recipe that names a task trains no other


def arguments(recipe, data, run, *more):
    return ["train", str(recipe), "--data", str(data), "--output", str(run), *more]


def test_two_processes_match_one_and_score_each_note_once(tmp_path, base):
    """The last batch of an epoch has one note, which leaves a process idle, and 21 notes are validated."""
    tiny.write_cases(tmp_path / "ward", count=108)
    recipe = tiny.write_paper_recipe(tmp_path / "r.toml", base, batch_size=38, head_dropout=0, encoder_dropout=False)
    recipe.write_text(
        f'headline = "both"\nrows.both = {{ title = "Both", members = ["core", "discharge"] }}\n{recipe.read_text()}'
    )
    command = ["grid", str(recipe), "--data", str(tmp_path / "ward"), *DEATH_ONLY, "--output"]
    assert main([*command, str(tmp_path / "one")]) == 0
    printed = launch.two_processes(*command, tmp_path / "two", "--tokens-per-pass", "70").stdout

    runs = [tmp_path / name / "both" / "seed-0" for name in ("one", "two")]
    assert json.loads((runs[1] / "versions.json").read_bytes())["processes"] == 2
    curves = [read_curve(run / "work" / STAGE) for run in runs]
    assert len(curves[0]) == 10
    assert curves[1] == [pytest.approx(record, abs=1e-4) for record in curves[0]]
    for split, endings in (("val", (7, 8)), ("test", (9,))):
        one, two = (read_predictions(run, split) for run in runs)
        assert [row.id for row in two] == [f"c{i}" for i in range(108) if i % 10 in endings]
        assert np.allclose([row.raw_probabilities for row in one], [row.raw_probabilities for row in two], atol=1e-4)
    assert printed.count("10 test notes") == 1


def test_a_kill_during_a_save_leaves_the_state_before_and_the_run_ends_as_an_unbroken_one(tmp_path, base, data, capsys):
    """With dropout on. No later epoch gains enough, so the count towards the stop must survive too."""
    settings = {"epochs": 9, "patience": 2, "least_gain": 1.0, "batch_size": 140, "save_every": 3}
    recipe = tiny.write_paper_recipe(tmp_path / "r.toml", base, **settings)
    whole, broken = (arguments(recipe, data / "ward", tmp_path / run, *DEATH_ONLY) for run in ("whole", "broken"))
    assert main(whole) == 0
    launch.killed_in_save(5, *broken)  # states are saved at steps 3, 4, 6, 8 and 9
    work = tmp_path / "broken" / "work" / STAGE
    assert max(work.glob("step-*")).name == "step-000000008"
    assert (work / "saving").exists()
    capsys.readouterr()

    assert main(broken) == 0
    assert "step 4:" not in capsys.readouterr().err
    assert len(read_curve(work)) == 12
    assert read_curve(work) == [pytest.approx(r, abs=1e-4) for r in read_curve(tmp_path / "whole" / "work" / STAGE)]
    torch.testing.assert_close(tiny.weights(tmp_path / "broken"), tiny.weights(tmp_path / "whole"), atol=1e-4, rtol=0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
def test_the_papers_recipe_at_bert_base_size_fits_a_14_gb_card(tmp_path):
    """In mixed precision, with one note of 60 chunks among the others."""
    BertModel(BertConfig(vocab_size=len(tiny.VOCABULARY))).save_pretrained(tmp_path / "base")
    tiny.tokenizer().save_pretrained(tmp_path / "base")
    rows = (f"{tiny.filler(27_000 if i == 0 else 700, i)},{i % 2},{'val' if i > 179 else 'train'}" for i in range(200))
    (tmp_path / "notes.csv").write_text("\n".join(["text,died,split", *rows]))
    bases = [word for i in (1, 2) for word in ("--set", f"members.{i}.base={tmp_path / 'base'}")]
    command = arguments("paper", tmp_path / "notes.csv", tmp_path / "run", *bases, "--set", "optimisation.epochs=1")
    code = (
        "import sys, torch; from training.__main__ import main; "
        "torch.cuda.set_per_process_memory_fraction(min(1.0, 14e9 / torch.cuda.mem_get_info()[1])); "
        "sys.exit(main(sys.argv[1:]))"
    )
    launch.python("-c", code, *command, ACCELERATE_USE_CPU="false")
    assert json.loads((tmp_path / "run" / "versions.json").read_bytes())["mixed_precision"] in ("bf16", "fp16")
    assert np.isfinite([record["loss"] for record in read_curve(tmp_path / "run" / "work" / STAGE)]).all()
    assert len(read_predictions(tmp_path / "run", "val")) == 20
