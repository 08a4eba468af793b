"""A model's files never run code, and a damaged one says so. The planted code would only touch a file."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from clinexplore import InputError, load_encoder, load_ensemble
from clinexplore.cli import main

LOADERS = pytest.mark.parametrize("load", [load_ensemble, load_encoder])


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def model(classifier, tmp_path):
    folder = shutil.copytree(classifier, tmp_path / "model")
    (folder / "planted.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nclass Planted: ...\n")
    yield folder
    assert not (tmp_path / "ran").exists()


def change(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | settings))


def as_pickle(model, **more):
    torch.save(load_file(model / "model.safetensors") | more, model / "pytorch_model.bin")
    (model / "model.safetensors").unlink()
    return model / "pytorch_model.bin"


@LOADERS
def test_a_pickle_is_refused(model, tmp_path, load):
    as_pickle(model, planted=Touch(tmp_path / "ran"))
    with pytest.raises(InputError, match="never run"):
        load(model)


@LOADERS
def test_remote_code_is_refused_or_passed_over(model, load):
    classes = ["AutoConfig", "AutoModel", "AutoModelForSequenceClassification"]
    change(model / "config.json", auto_map=dict.fromkeys(classes, "planted.Planted"))
    change(model / "tokenizer_config.json", auto_map={"AutoTokenizer": ["planted.Planted", "planted.Planted"]})
    assert load(model).name == "model"  # as the plain BERT that it also says it is
    change(model / "config.json", model_type="planted")
    with pytest.raises(InputError, match="never run"):
        load(model)


def test_an_encoders_own_module_is_refused(model):
    (model / "modules.json").write_text(json.dumps([{"idx": 0, "name": "0", "path": "", "type": "planted.Planted"}]))
    with pytest.raises(InputError, match="never run"):
        load_encoder(model)


def test_a_kernel_that_the_settings_name_is_not_sought(model):
    change(model / "config.json", attn_implementation="owner/kernel")
    assert "mortality" in load_ensemble(model).predict("cough").tasks


@LOADERS
@pytest.mark.parametrize("name", ["model.safetensors", "pytorch_model.bin", "tokenizer.json"])
def test_a_truncated_file_is_named_as_such(model, load, name):
    path = as_pickle(model) if name.endswith(".bin") else model / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short or damaged"):
        load(model)


@pytest.mark.parametrize("where", ["outcomes.members.transformer.load_classifier", "outcomes.ensemble.find_warnings"])
def test_the_command_says_that_memory_ran_out(classifier, tmp_path, monkeypatch, capsys, where):
    monkeypatch.setattr(f"clinexplore.{where}", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    (tmp_path / "note.txt").write_text("cough")
    assert main(["predict", str(tmp_path / "note.txt"), "--ensemble", str(classifier)]) != 0
    said = capsys.readouterr().err
    assert ("ran out of memory" in said, said.count("\n")) == (True, 1)
