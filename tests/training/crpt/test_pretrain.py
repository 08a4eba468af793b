import json
import shutil
from statistics import fmean

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer

from clinexplore import InputError, load_encoder
from clinexplore.similarity.description import EncoderDescription
from tests import launch, tiny, wards
from training.__main__ import main
from training.crpt.recipe import Recipe
from training.curves import read_curve
from training.recipe import RECIPES, read_recipe

SENTENCES = ["Mild cough at home.", "No fever.", "Knee pain daily."]


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ward")
    wards.write_notes(folder / "notes.csv")
    wards.write_notes(folder / "abstracts.csv", count=30, seed=1)
    (folder / "out.txt").write_text("p3\n")
    return folder


def command(ward, base, run, name="pretrain", **changes):
    recipe = wards.write_recipe(run.with_suffix(".toml"), base, **changes)
    return [name, *map(str, [recipe, "--data", ward, "--output", run, "--corpora", ward / "corpora"])]


def probe(ward, run, *more):
    return main(["probe", *map(str, [run, "--data", ward, "--corpora", ward / "corpora", *more])])


def assert_same_weights(one, other, tolerance):
    for name in ("model.safetensors", "2_Dense/model.safetensors"):
        torch.testing.assert_close(tiny.tensors(one / name), tiny.tensors(other / name), atol=tolerance, rtol=0)


@pytest.fixture(scope="module")
def adapted(ward, base):
    """A run like the shipped one."""
    run = ward / "adapted"
    source = {"title": "Ward <b>", "path": "notes.csv", "exclude": [{"file": "out.txt", "by": "patient"}]}
    model = {"adapter_rank": 4, "projection": "identity"}
    sources = [source, {"title": "Abstracts", "path": "abstracts.csv", "rehearsal": 0.3}]
    assert main(command(ward, base, run, model=model, loss={"in_batch": True, "keep": 1}, sources=sources)) == 0
    assert probe(ward, run, "--split", "test") == 0
    return run


def test_with_the_papers_loss_the_loss_falls_and_recall_rises(ward, base, tmp_path):
    run = tmp_path / "run"
    assert main(command(ward, base, run, steps=150, optimisation={"save_every": 150, "batch_size": 32})) == 0
    curve = read_curve(run / "work/main")
    for term in ("mlm", "contrast"):
        assert fmean(record[term] for record in curve[-10:]) < 0.8 * fmean(record[term] for record in curve[:3])
    assert probe(ward, run) == 0
    recall = next(score for score in EncoderDescription.read(run).results if score.measure == "R@10")
    assert recall.gain.low > 0.1 and recall.encoder.value == pytest.approx(curve[-1]["R@10"], abs=0.011)
    assert list((run / "work/main/tensorboard").iterdir())


def test_a_run_its_adapter_and_plain_sentence_transformers_agree(adapted, base):
    plain = SentenceTransformer(str(adapted))
    vectors = plain.encode(SENTENCES)
    for folder in (adapted, adapted / "adapter"):
        matrix = load_encoder(folder).compare(SENTENCES).to_dict()["matrix"]
        assert np.allclose(matrix, plain.similarity(vectors, vectors), atol=1e-5)
    assert not np.allclose(matrix, load_encoder(base).compare(SENTENCES).to_dict()["matrix"], atol=1e-3)


def test_a_run_and_its_adapter_keep_their_own_digests_once_scored(adapted):
    assert [set(EncoderDescription.read(folder).sha256) for folder in (adapted, adapted / "adapter")] == [
        {"model.safetensors", "2_Dense/model.safetensors"},
        {"adapter_model.safetensors", "projection.safetensors"},
    ]


def test_triplets_teach_meaning_and_the_card_says_what_the_plain_route_leaves_out(adapted, ward, base, tmp_path):
    wards.write_triplets(ward / "triplets.csv")
    run, meaning = tmp_path / "run", {"triplets": "triplets.csv", "batch_size": 8}
    settings = {"model": {"adapter_rank": 16, "rewriting": True, "dropout": False}, "loss": {"in_batch": True}}
    optimisation = {"save_every": 80, "validate_every": 80, "batch_size": 4}
    assert main(command(ward, base, run, steps=80, meaning=meaning, optimisation=optimisation, **settings)) == 0
    assert probe(ward, run, "--beside", adapted) == 0
    description = EncoderDescription.read(run)
    score = next(score for score in description.results if score.measure == "twin over look-alike")
    assert score.gain.value > 0.3 and list(score.others) == ["adapted", "As typed"] and description.format == 2
    card = (run / "README.md").read_text()
    assert "| Gain | adapted | As typed |" in card and "leaves that step out" in card and "from triplets.csv" in card

    typed, spelt = ["Mild SOB.", "No fever."], ["Mild shortness of breath.", "No fever."]
    plain = SentenceTransformer(str(run))
    vectors = plain.encode(spelt)
    for folder in (run, run / "adapter"):
        assert np.allclose(load_encoder(folder).compare(typed).matrix, plain.similarity(vectors, vectors), atol=1e-5)


def test_the_card_has_the_figures_the_exclusions_and_the_departures_from_the_paper(adapted):
    card = (adapted / "README.md").read_text()
    recall = EncoderDescription.read(adapted).results[0]
    assert (
        f"| Ward \\<b\\> | R@10 | 100 | {recall.encoder.value:.3f} " in card and f"| {recall.base.value:.3f} " in card
    )
    assert "2 notes, by 1 patients in out.txt" in card
    assert "| Masks | whole words | the same |" in card and "| a LoRA adapter of rank 4 | all |" in card
    assert card == (adapted / "adapter/README.md").read_text()


def test_the_keep_and_rehearsal_terms_start_from_the_base_and_join_the_loss(adapted):
    curve = read_curve(adapted / "work/main")
    for step in curve:
        expected = (step["mlm"] + step["contrast"]) / 2 + step["keep"] + 10 * step["rehearsal"]
        assert step["loss"] == pytest.approx(expected, abs=1e-3)
    assert 0 < curve[0]["rehearsal"] < 0.1 and curve[0]["keep"] < 0.02  # dropout moves them a little


def test_a_run_holds_no_note_text(adapted, ward):
    sentence = (ward / "notes.csv").read_text().splitlines()[2].split(". ")[0].encode()
    assert any(sentence in path.read_bytes() for path in (ward / "corpora").rglob("text"))
    assert not any(sentence in path.read_bytes() for path in adapted.rglob("*") if path.is_file())


def test_any_encoder_can_be_scored_on_a_runs_held_out_notes(adapted, ward, base, capsys):
    assert probe(ward, adapted, "--split", "test", "--encoder", base) == 0
    assert f"| R@10 | 100 | {EncoderDescription.read(adapted).results[0].base.value:.3f} " in capsys.readouterr().out


def test_a_run_refuses_notes_that_have_changed(base, tmp_path, capsys):
    wards.write_notes(tmp_path / "notes.csv", count=40)
    arguments = command(tmp_path, base, tmp_path / "run", steps=1)
    assert main(arguments) == 0
    wards.write_notes(tmp_path / "notes.csv", count=40)  # saved again, unchanged
    assert main(arguments) == 0
    wards.write_notes(tmp_path / "notes.csv", count=41)
    assert main(arguments) == probe(tmp_path, tmp_path / "run") == 2
    assert capsys.readouterr().err.count("have changed since") == 2


def test_an_early_bert_checkpoint_that_names_no_model_type(ward, base, tmp_path):
    early = shutil.copytree(base, tmp_path / "early")
    settings = json.loads((early / "config.json").read_text())
    del settings["model_type"], settings["architectures"]
    (early / "config.json").write_text(json.dumps(settings))
    assert main(command(ward, early, tmp_path / "run", steps=1, model={"adapter_rank": 2})) == 0
    whole, adapter = (load_encoder(tmp_path / name).compare(SENTENCES).matrix for name in ("run", "run/adapter"))
    assert np.allclose(whole, adapter, atol=1e-5)


def test_two_processes_train_as_one_does(ward, base, tmp_path):
    # With nothing masked: a process averages the masked-word loss over its own share of the masks.
    changes = {"model": {"dropout": False}, "loss": {"mask_rate": 0}, "optimisation": {"rate": 1e-3}}
    assert main(command(ward, base, tmp_path / "one", **changes)) == 0
    launch.two_processes(*command(ward, base, tmp_path / "two", **changes))
    assert '"processes": 2' in (tmp_path / "two/versions.json").read_text()
    losses = [[record["loss"] for record in read_curve(tmp_path / name / "work/main")] for name in ("one", "two")]
    assert losses[0] == pytest.approx(losses[1], abs=1e-3) and losses[0][-1] < losses[0][0]
    assert_same_weights(tmp_path / "one", tmp_path / "two", 2e-3)


def test_two_stages_killed_in_the_second_end_where_an_unbroken_run_does(ward, base, tmp_path):
    first = {"steps": 3, "negatives": {"patient": 1}, "sources": [{"title": "Abstracts", "path": "abstracts.csv"}]}
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    assert main(command(ward, base, whole, first_stage=first)) == 0
    launch.killed_in_save(4, *command(ward, base, killed, first_stage=first))  # the head, stage one, then step 6
    assert [path.name for path in killed.glob("work/main/step-*")] == ["step-000000003"]
    with pytest.raises(InputError, match="neither a finished"):
        load_encoder(killed)
    assert main(command(ward, base, killed, first_stage=first)) == 0
    assert_same_weights(whole, killed, 1e-4)
    assert [record["step"] for record in read_curve(killed / "work/main")] == [1, 2, 3, 4, 5, 6]
    assert [source.title for source in EncoderDescription.read(killed).data] == ["Abstracts", "Synthetic ward"]


@pytest.mark.parametrize(
    ("flags", "report", "rows"),
    [
        ([], "ablation", ["Random masks, next sentence", "Whole words, contrastive"]),
        (["--margins"], "margins", ["2.5"]),
    ],
)
def test_the_ablations(ward, base, tmp_path, flags, report, rows):
    folder = tmp_path / "variants"
    assert main([*command(ward, base, folder, "ablate", steps=2), *flags]) == 0
    assert all(row in (folder / f"{report}.md").read_text() for row in ["The base", "R@10", *rows])
    assert (folder / f"{report}.png").read_bytes().startswith(b"\x89PNG")
    settings = [read_recipe(path, Recipe).loss for path in folder.glob("*/recipe.toml")]
    assert len({(loss.masking, loss.objective, loss.margin) for loss in settings}) == 4


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"negatives": {"section": 0.5}}, "must sum to 1"),
        ({"loss": {"masking": "concept"}}, "needs corpus.concepts"),
        ({"meaning": {"synonyms": 4}}, "no two terms for one concept"),
        ({"meaning": {}, "loss": {"objective": "next_sentence"}}, "contrastive objective only"),
        ({"sources": [{"title": "Ward", "path": "absent.csv"}]}, "does not exist"),
        ({"sources": [{"title": "Ward", "path": "notes.csv", "anchor_types": ["Letter"]}]}, "of the type Letter"),
        ({"optimisation": {"head_steps": 0}}, "no trained masked-word head"),
        ({"model": {"max_tokens": 600}}, "512 tokens at most"),
        (
            {
                "negatives": {"type": 1},
                "sources": [{"title": "Ward", "path": "notes.csv", "anchor_types": ["Summary"], "other_types": 0}],
            },
            "no negatives from another type",
        ),
    ],
)
def test_refusals_come_before_a_run_is_started(ward, base, tmp_path, capsys, changes, cause):
    assert main(command(ward, base, tmp_path / "run", **changes)) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "run").exists()


def test_the_papers_recipes_hold_its_numbers():
    recipes = {path.stem: read_recipe(path, Recipe) for path in RECIPES.glob("crpt*.toml")}
    for recipe in (recipes["crpt-paper"], recipes["crpt-paper-bio"]):
        loss, settings = recipe.loss, recipe.optimisation
        assert (recipe.steps, settings.batch_size, settings.rate, recipe.model.max_tokens) == (200_000, 128, 5e-5, 128)
        assert (loss.margin, loss.alpha, loss.mlm_weight, loss.masking, loss.in_batch) == (2, 0.5, 0.5, "word", False)
    assert [stage.steps for stage in recipes["crpt-paper-bio"].stages.values()] == [3_000_000, 200_000]


@pytest.mark.parametrize("stored", ["anchors_a_pass", "anchors_per_pass"])
@pytest.mark.parametrize("typed", ["anchors_a_pass", "anchors_per_pass"])
def test_a_renamed_key_keeps_its_old_spelling(tmp_path, stored, typed):
    path = tmp_path / "recipe.toml"
    path.write_text(f'extends = "crpt-small"\n[optimisation]\n{stored} = 8\n')
    assert read_recipe(path, Recipe).optimisation.anchors_per_pass == 8
    assert read_recipe(path, Recipe, [f"optimisation.{typed}=4"]).optimisation.anchors_per_pass == 4
