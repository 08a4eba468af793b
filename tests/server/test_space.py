import json
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from clinexplore import load_ensemble
from clinexplore.cli import main
from tests import tiny
from tests.mock_hub import TOKEN, files_of

ROOT = Path(__file__).parents[2]
NOTE = f"HPI: {tiny.PLANTED}"


@pytest.fixture
def space(tmp_path, capsys):
    """Runs the command, and gives its exit code and what it said."""

    def run(*options):
        code = main(["space", str(tmp_path / "space"), *map(str, options)])
        run.listed, said = capsys.readouterr()
        return code, said

    run.folder = tmp_path / "space"
    return run


def test_the_folder_holds_what_is_listed_and_all_that_the_app_needs(space):
    assert space()[0] == 0
    staged = files_of(space.folder)
    assert sorted(staged) == [line.split(maxsplit=1)[1] for line in space.listed.splitlines()]
    if (ROOT / ".git").exists():
        tracked = subprocess.check_output(["git", "ls-files", "assets", "clinexplore"], cwd=ROOT, text=True).split()
        assert {name for name in tracked if (ROOT / name).exists()} <= set(staged)
    settings = yaml.safe_load(staged["README.md"].decode().split("---")[1])
    assert (settings["sdk"], settings["app_file"]) == ("gradio", "app.py")
    assert len(settings["short_description"]) <= 60
    assert b"Apache License" in staged["LICENSE"]


@pytest.mark.parametrize("zero_gpu", [False, True])
def test_the_requirements_are_ranges_that_leave_room_for_the_spaces_own(space, zero_gpu):
    assert space(*["--zero-gpu"] * zero_gpu)[0] == 0
    settings = yaml.safe_load((space.folder / "README.md").read_text().split("---")[1])
    needs = list(map(Requirement, (space.folder / "requirements.txt").read_text().splitlines()))

    def allows(name, version):
        return all(version in need.specifier for need in needs if need.name == name)

    assert {need for need in map(Requirement, metadata.requires("clinexplore")) if not need.marker} <= set(needs)
    assert not any("==" in str(need) for need in needs)
    assert settings["python_version"] == "3.12"
    assert allows("gradio", settings["sdk_version"]) and allows("pydantic", "2.12.5") and allows("torch", "2.11.0")
    assert allows("torch", "2.13.0") != zero_gpu
    assert ("spaces.GPU" in (space.folder / "app.py").read_text()) == zero_gpu


def test_a_run_goes_without_its_notes_or_training_state_and_predicts_the_same(space, run, base, tmp_path):
    run = shutil.copytree(run, tmp_path / "run")
    for stray in ("notes.txt", "tuned/notes.json", "tuned/optimizer.bin", "tuned/predictions.csv"):
        (run / stray).write_text("zqmarker")
    assert space("--ensemble", run, "--allow-restricted")[0] == 0
    own = files_of(space.folder / "ensemble")
    assert {name for name in own if "/" not in name} == {"ensemble.toml", "results.json"}
    assert not any(b"zqmarker" in content or str(tmp_path.parent).encode() in content for content in own.values())
    moved = space.folder.rename(tmp_path / "moved")
    assert load_ensemble(moved / "ensemble").predict(NOTE).to_dict() == load_ensemble(run).predict(NOTE).to_dict()
    assert '"ensemble/ensemble.toml"' in (moved / "app.py").read_text()


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ({}, None),
        ({"trained_on": "MIMIC-III admission notes"}, "trained on MIMIC"),
        ({"licence": "It was trained on MIMIC, so PhysioNet's terms restrict sharing"}, "trained on MIMIC"),
        ({"data": []}, "does not say what it was trained on"),
        ({"base": "."}, "The base of tuned does not say"),
    ],
)
def test_a_checkpoint_is_judged_by_what_it_says_of_its_data(space, run, tmp_path, said, cause):
    checkpoint = shutil.copytree(run / "tuned", tmp_path / "tuned")
    fields = json.loads((checkpoint / "checkpoint.json").read_bytes()) | {"base": "owner/base"} | said
    if said.get("base"):
        fields["base"] = str(tiny.bert(tmp_path / "base"))
    (checkpoint / "checkpoint.json").write_text(json.dumps(fields))
    code, message = space("--ensemble", checkpoint)
    assert (code, space.folder.exists()) == ((2, False) if cause else (0, True))
    assert (cause or "Nothing was uploaded") in message
    assert space("--ensemble", checkpoint, "--allow-restricted")[0] == 0


@pytest.mark.parametrize(
    ("trained_on", "description", "code"),
    [
        ("made-up notes", "", 0),
        (None, "", 2),
        ("mimic_iv", "", 2),
        ("MIMICIII notes", "", 2),
        ("ICU notes", "Tuned on MIMIC.", 2),
    ],
)
def test_a_classifier_is_judged_by_its_ensemble_file(space, classifier, tmp_path, trained_on, description, code):
    member = {"model": classifier} | ({"trained_on": trained_on} if trained_on else {})
    assert space("--ensemble", tiny.ensemble_file(tmp_path, member, description=description))[0] == code


def test_large_weights_are_staged_or_stay_on_the_hub(space, classifier, tmp_path):
    large = shutil.copytree(classifier, tmp_path / "large")
    (large / "model.safetensors").write_bytes(bytes(10_000_001))
    assert space("--ensemble", large, "--allow-restricted")[0] == 0
    assert (space.folder / "ensemble" / "member-1" / "model.safetensors").stat().st_size == 10_000_001
    shutil.rmtree(space.folder)
    file = tiny.ensemble_file(tmp_path, {"model": "owner/large", "trained_on": "MIMIC"})
    assert "trained on MIMIC" in space("--ensemble", file)[1]
    assert space("--ensemble", file, "--allow-restricted")[0] == 0
    assert list(files_of(space.folder / "ensemble")) == ["ensemble.toml"]


@pytest.mark.parametrize("staged_before", [False, True])
def test_a_folder_with_the_users_files_is_left_alone(space, staged_before):
    space.folder.mkdir()
    name = "notes.txt" if staged_before and space()[0] == 0 else "README.md"
    (space.folder / name).write_text("mine")
    code, message = space()
    assert (code, name in message, (space.folder / name).read_text()) == (2, True, "mine")


def test_the_upload_is_private_is_the_folder_and_replaces_the_last(space, hub, monkeypatch):
    hub.is_private, hub.space = True, {".gitattributes": b"", "clinexplore/views/old.css": b""}
    assert "HF_TOKEN" in space("--name", "owner/demo")[1]
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    assert "may not write" in space("--name", "owner/demo")[1]
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    code, message = space("--name", "owner/demo")
    assert (code, "private Space" in message, TOKEN in message) == (0, True, False)
    assert (hub.created["visibility"], hub.created["sdk"]) == ("private", "gradio")
    assert hub.space == files_of(space.folder) | {".gitattributes": b""}


def test_a_free_account_is_told_why_it_is_refused_and_gets_zero_gpu(space, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    hub.is_free = True
    code, message = space("--name", "owner/demo")
    assert code == 2
    assert all(words in message for words in ("paid plan", "add --zero-gpu", "Subscribe to host this."))
    assert space("--name", "owner/demo", "--zero-gpu")[0] == 0
    assert hub.space == files_of(space.folder)


def test_nothing_goes_to_a_public_space_unless_asked(space, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    hub.created = {"visibility": "public"}
    code, message = space("--name", "owner/demo")
    assert (code, "is not private" in message, hub.space, hub.blobs) == (2, True, {}, {})
    assert space("--name", "owner/demo", "--public")[0] == 0
    assert "app.py" in hub.space
