import gzip
import json
from pathlib import Path
from random import Random

import pytest
import torch

from clinexplore import load_ensemble
from clinexplore.notes.note import whole_note
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble_file import find_ensemble
from training.__main__ import main as training
from training.data import judged
from training.data.cases import Case, read_cases
from training.data.judged import FOLDER
from training.data.open_sets import admission_tables
from training.outcomes.augmentation.splice import splice
from training.outcomes.distillation import as_logits, estimate_loss
from training.outcomes.experiment import open_experiment
from training.outcomes.recipe import Recipe
from training.recipe import read_recipe

SHARED = Path(__file__).parents[3] / "shared" / "data" / "outcomes"


def test_every_member_learns_to_read_the_value(distilled):
    card = read_card(find_ensemble(distilled))
    for results in (card.results, *(member.description.results for member in card.members)):
        assert results[0].task == "mortality" and results[0].auroc.value > 0.7


def test_the_card_has_calibration_baselines_and_checks(distilled):
    card = read_card(find_ensemble(distilled))
    death, stay = card.results
    assert death.slope.value == pytest.approx(1, abs=0.01)  # it was calibrated on this split
    assert death.intercept.value == pytest.approx(0, abs=0.01)
    assert max(death.age_auroc.value, death.news2_auroc.value) < 0.7
    assert stay.long_stay_auroc.value > stay.age_auroc.value
    assert [(row.expected, row.edits) for row in card.checks.behaviours] == [("rise", 22), ("hold", 26)]
    readme = (distilled / "README.md").read_text(encoding="utf-8")
    assert "Age alone" in readme and "Spearman with model labels" in readme


@pytest.mark.parametrize("task", ["mortality", "length_of_stay"])
def test_the_loss_is_half_the_squared_error_of_the_estimates_that_exist(task):
    logits = as_logits(task, torch.tensor([1.0, 2.0])) + 5
    assert estimate_loss(task, logits, torch.tensor([4.0, torch.nan])).item() == pytest.approx(9 / 2 / 2)


def test_an_estimate_of_stay_favours_its_own_class():
    assert as_logits("length_of_stay", torch.tensor([1.0, 5, 10, 30]).log()).argmax(1).tolist() == [0, 1, 2, 3]


def test_only_a_stated_finding_changes_what_is_learnt():
    text = "A 60-year-old Japanese man has a cough. Crackles on the left. Admitted."
    case = Case("1", "ward", "1", "train", text, {"mortality": (1, 0)}, judged.estimates(3, 4))
    edited = [splice(case, Random(seed)) for seed in range(300)]
    assert all("Crackles on the left." in one.text for one in edited)
    assert sum("Japanese" in one.text for one in edited) < 20
    worse = [one for one in edited if one.estimates != case.estimates]
    assert 20 < len(worse) < 80
    assert all(one.estimates["mortality"] > case.estimates["mortality"] and not one.targets for one in worse)


def test_no_held_out_case_of_a_real_source_has_a_model_label():
    if not SHARED.is_dir():
        pytest.skip("needs the open data")
    rows = list(admission_tables.nhamcs(SHARED / "nhamcs" / "admissions.csv.gz"))
    for source in ("case_reports", "eicu_demo"):
        with gzip.open(SHARED / source / "cases.jsonl.gz") as lines:
            rows += map(json.loads, lines)
    cases = judged.with_judgements(Case(row["id"], "", "", row["split"], "", {}) for row in rows)
    assert all(bool(case.estimates) == (case.split == "train") for case in cases)


def test_a_tables_values_are_read_back_from_its_note(tmp_path):
    (tmp_path / "danish.csv").write_text(
        "age,sex,crp,k,na,hb,crea,leu,alb,ldh,mort30,inddage,saturation,respirationsfrekvens,puls,systoliskblodtryk,gcs\n"
        "75,female,281,3.3,135,8.4,177,24.6,22,,0,23,97,20,124,120,15\n"
    )
    (case,) = admission_tables.danish_acute(tmp_path / "danish.csv")
    values = {name: found.value for name, found in whole_note(case["text"]).measurements.used.items()}
    vitals = {"age": 75, "spo2": 97, "respiratory_rate": 20, "heart_rate": 124, "systolic_bp": 120, "gcs": 15}
    labs = {
        "crp": 281,
        "potassium": 3.3,
        "sodium": 135,
        "hemoglobin": 13.5,
        "creatinine": 2,
        "wbc": 24.6,
        "albumin": 2.2,
    }
    assert values == pytest.approx(vitals | labs, abs=0.01)
    assert (case["died"], case["los_class"]) == (0, 3)


def test_a_run_carries_on_from_another(distilled, tmp_path):
    def trained(name, *settings):
        changes = [part for setting in (f"start_from={distilled}", *settings) for part in ("--set", setting)]
        files = ["--data", str(distilled.parent / "data"), "--output", str(tmp_path / name)]
        return training(["train", str(distilled.parent / "recipe.toml"), *files, *changes])

    def death(run):
        return load_ensemble(run / "attending").predict("Lactate 9").tasks["mortality"].probabilities[1]

    still = [f"optimisation.{rate}_rate=0" for rate in ("encoder", "head", "attention")]
    assert trained("still", *still, "optimisation.epochs=1", "optimisation.share=0.1") == 0
    assert death(tmp_path / "still") == pytest.approx(death(distilled), abs=1e-4)
    assert trained("deeper", "members.1.layers=2") == 2


def test_a_source_with_no_outcomes_is_said_to_have_estimates(tmp_path):
    assert training(["prepare", "synthetic_notes", str(FOLDER), "--output", str(tmp_path / "synthetic_notes")]) == 0
    recipe = read_recipe(Path("open"), Recipe)
    sources = [source for source in recipe.sources if source.name == "synthetic_notes"]
    account = open_experiment(recipe.model_copy(update={"sources": sources}), tmp_path).account()
    trained_on = sum(case.split == "train" for case in read_cases(tmp_path, "synthetic_notes"))
    assert account.count(f"no outcomes, but model-labelled estimates for {trained_on:,} training") == 2
