"""A calibration belongs to the weights that it was fitted with, and remembers the sections that were read."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

from clinexplore import load_ensemble
from clinexplore.cli import main
from clinexplore.loading.hub import commit_of, fetch
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.views.models.cards import ensemble_card
from clinexplore.views.note.summary import summary
from tests import mock_hub, tiny
from tests.cohorts import labelled_rows, write_table
from training.__main__ import main as training

DATA = Path(__file__).parents[1] / "data"
STORED = "calibration-with-digests.toml"
REMARK = "The calibration was fitted with the sections"


@pytest.fixture
def stored(tmp_path):
    shutil.copytree(DATA / "format-1", tmp_path / "format-1")
    return Path(shutil.copy(DATA / STORED, tmp_path))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with mock_hub.mock_hub(monkeypatch, tmp_path / "cache") as mock:
        yield mock


def retrain(path):
    save_file({name: 1.5 * tensor for name, tensor in load_file(path).items()}, path, {"format": "pt"})


def mortality(ensemble, text=tiny.PLANTED, sections="admission"):
    return load_ensemble(ensemble).predict(text, sections).tasks["mortality"]


def recalibrate(ensemble, folder, *options):
    table = write_table(folder / "notes.csv", labelled_rows())
    command = ["evaluate", table, "--ensemble", ensemble, "--recalibrate", folder / "ours.toml", *options]
    assert main(list(map(str, command))) == 0
    return folder / "ours.toml"


def test_the_stored_sample_keeps_its_calibration_wherever_it_is_copied(stored):
    saved = json.loads((DATA / "format-1" / "expected.json").read_bytes())
    result = mortality(stored, saved["text"], "all")
    assert result.calibration.digests.keys() == {"tuned", "frozen"}
    assert result.probabilities == pytest.approx(saved["probabilities"]["mortality"], abs=1e-3)


@pytest.mark.parametrize("file", ["tuned/heads", "tuned/adapter_model", "base/model"])
def test_retraining_drops_the_calibration_unless_the_file_records_no_digest(stored, file):
    assert "Calibrated on" in ensemble_card(read_card(find_ensemble(stored)))
    retrain(stored.parent / "format-1" / f"{file}.safetensors")
    result = mortality(stored)
    assert result.calibration is None and result.probabilities == result.raw_probabilities
    assert "tuned has been retrained" in result.caveat
    assert "Calibrated on" not in ensemble_card(read_card(find_ensemble(stored)))
    assert mortality(stored.parent / "format-1").calibration


def test_a_run_records_its_digests(run):
    assert mortality(run).calibration.digests.keys() == {"tuned", "frozen"}


def test_a_recalibration_lapses_when_a_hub_member_changes(hub, classifier, tmp_path):
    hub.models["owner/model"] = mock_hub.files_of(classifier)
    ours = recalibrate("owner/model", tmp_path)
    assert mortality(ours).calibration
    retrain(fetch("owner/model") / "model.safetensors")
    assert "model has been retrained" in mortality(ours).caveat


def test_other_sections_add_a_remark_and_change_no_number(run, tmp_path, capsys):
    ours = recalibrate(run, tmp_path)
    note, unmarked = "HPI: fever and cough\nHospital course: septic shock", tmp_path / "unmarked.toml"
    unmarked.write_text(ours.read_text().replace('sections = "admission"', ""))
    assert mortality(ours, note, "all").probabilities == mortality(unmarked, note, "all").probabilities
    assert REMARK in summary(load_ensemble(ours).predict(note, "all"))
    for same in ((ours, note, "admission"), (ours, "HPI: fever", "all"), (unmarked, note, "all")):
        assert REMARK not in mortality(*same).caveat
    options = [str(tmp_path / "notes.csv"), "--ensemble", str(ours), "--sections", "all"]
    for command in (["evaluate"], ["score", "--output", str(tmp_path / "scores.csv")]):
        capsys.readouterr()
        assert main([*command, *options]) == 0
        assert f"{REMARK} 'admission'" in "".join(capsys.readouterr())


def test_a_hub_base_is_recorded_by_its_commit_which_a_folder_of_models_knows_too(
    hub, base, data, tmp_path, monkeypatch
):
    hub.models["owner/base"] = mock_hub.files_of(base)
    recipe = tiny.write_recipe(tmp_path / "recipe.toml", "owner/base", epochs=1)
    assert training(["train", str(recipe), "--data", str(data), "--output", str(tmp_path / "run")]) == 0
    assert json.loads((tmp_path / "run" / "tuned" / "checkpoint.json").read_bytes())["revision"] == mock_hub.COMMIT

    (tmp_path / "latest.toml").write_text('[[members]]\nmodel = "owner/base"')
    main(["download", str(tmp_path / "models"), "--small", "--ensemble", str(tmp_path / "latest.toml")])
    monkeypatch.setenv("CLINEXPLORE_MODELS", str(tmp_path / "models"))
    assert commit_of("owner/base", None) == mock_hub.COMMIT
    assert mortality(tmp_path / "run").calibration
