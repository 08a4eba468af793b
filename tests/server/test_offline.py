import json
import shutil

import pytest

from clinexplore import InputError, load_encoder, load_ensemble
from clinexplore.cli import main
from tests import mock_hub, tiny

SHIPPED_BASES = ["sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2"]
OPTIONAL = [
    "DATEXIS/CORe-clinical-mortality-prediction",
    "mnaylor/bigbird-base-mimic-mortality",
    "google-bert/bert-base-uncased",
]


@pytest.fixture
def stocked(hub, base):
    hub.models = dict.fromkeys([*SHIPPED_BASES, *OPTIONAL], mock_hub.files_of(base))
    return hub


def test_the_folder_is_all_that_is_needed(stocked, run, base, tmp_path, monkeypatch):
    checkpoint = mock_hub.files_of(run / "tuned")
    description = json.loads(checkpoint["checkpoint.json"]) | {"base": "owner/base"}
    stocked.models["owner/tuned"] = checkpoint | {"checkpoint.json": json.dumps(description).encode()}
    stocked.models["owner/base"] = mock_hub.files_of(base)
    assert main(["download", str(tmp_path / "models"), "--ensemble", "owner/tuned"]) == 0
    carried = (tmp_path / "models").rename(tmp_path / "carried")
    assert {path.name.split("@")[0].replace("--", "/") for path in carried.iterdir()} == set(stocked.models)
    assert (carried / "owner--tuned@main").is_dir()  # folders that hosts have made must keep working
    assert not any(path.is_symlink() for path in carried.rglob("*"))

    shutil.rmtree(tmp_path / "cache")
    monkeypatch.setenv("CLINEXPLORE_MODELS", str(carried))
    stocked.requests = 0
    found, expected = (load_ensemble(name).predict(tiny.PLANTED) for name in ("owner/tuned", run / "tuned"))
    assert found.tasks["mortality"].probabilities == expected.tasks["mortality"].probabilities
    assert len(load_encoder(SHIPPED_BASES[0]).compare(["cough", "fever"]).matrix) == 2
    with pytest.raises(InputError, match=r"owner/other is not in the folder.*clinexplore download"):
        load_ensemble("owner/other")
    assert stocked.requests == 0


def test_one_failure_spares_the_rest_and_a_second_run_completes(stocked, tmp_path, capsys):
    models, withheld = tmp_path / "models", stocked.models.pop(OPTIONAL[0])
    assert main(["download", str(models), "--small"]) == 0
    assert len(list(models.iterdir())) == 2
    assert main(["download", str(models)]) == 2
    assert f"The folder lacks {OPTIONAL[0]}." in capsys.readouterr().err
    assert len(list(models.iterdir())) == 4
    stocked.models = {OPTIONAL[0]: withheld}
    assert main(["download", str(models)]) == 0
    assert len(list(models.iterdir())) == 5
