"""A checkpoint records a digest of each file of weights. Never regenerate tests/data/with-sha256."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from clinexplore import InputError, load_encoder, load_ensemble
from clinexplore.outcomes.description import read_description
from clinexplore.outcomes.members.checkpoint import load_plain_encoder

DATA = Path(__file__).parents[1] / "data"


def half_zeroed(path):
    """The header stays whole, as after a copy that was cut short into a file of the full size."""
    content = path.read_bytes()
    half = (len(content) - 8 - int.from_bytes(content[:8], "little")) // 2
    path.write_bytes(content[:-half] + bytes(half))


def test_the_stored_sample_gives_its_numbers_and_is_refused_once_damaged(tmp_path):
    copy = shutil.copytree(DATA / "with-sha256", tmp_path / "copy")
    saved = json.loads((copy / "expected.json").read_bytes())
    tasks = load_ensemble(copy).predict(saved["text"], "all").tasks
    for task, probabilities in saved["probabilities"].items():
        assert tasks[task].probabilities == pytest.approx(probabilities, abs=1e-3)
    half_zeroed(copy / "heads.safetensors")
    with pytest.raises(InputError, match=r"copy: its heads\.safetensors is missing, damaged or changed"):
        load_ensemble(copy)


@pytest.mark.parametrize("name", ["heads.safetensors", "adapter_model.safetensors"])
def test_a_trained_and_evaluated_checkpoint_is_refused_once_damaged(run, name, tmp_path):
    copy = shutil.copytree(run / "tuned", tmp_path / "copy")
    half_zeroed(copy / name)
    with pytest.raises(InputError, match=f"its {name} is missing, damaged or changed"):
        load_ensemble(copy)


@pytest.mark.parametrize("name", ["projection.safetensors", "adapter_model.safetensors"])
def test_an_encoder_is_refused_once_damaged(name, tmp_path):
    copy = shutil.copytree(DATA / "encoder-with-sha256", tmp_path / "copy")
    half_zeroed(copy / name)
    for load in load_encoder, lambda folder: load_plain_encoder(folder, None):
        with pytest.raises(InputError, match=f"its {name} is missing, damaged or changed.*encoder.json"):
            load(copy)


def test_an_earlier_checkpoint_gains_no_digest_when_its_results_are_written(tmp_path):
    for stored in (DATA / "format-1" / "tuned", DATA / "format-3" / "additive"):
        copy = shutil.copytree(stored, tmp_path / stored.name)
        read_description(copy).write(copy)
        assert "sha256" not in json.loads((copy / "checkpoint.json").read_bytes())


def test_no_file_is_hashed_twice_in_a_load(run, tmp_path, monkeypatch):
    copy, usual, hashed = shutil.copytree(run, tmp_path / "copy"), hashlib.file_digest, []
    monkeypatch.setattr(hashlib, "file_digest", lambda file, kind: hashed.append(file.name) or usual(file, kind))
    load_ensemble(copy)
    assert len(hashed) == len(set(hashed)) >= 3
