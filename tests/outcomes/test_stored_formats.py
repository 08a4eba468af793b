"""What users have stored must keep opening. Never regenerate tests/data/format-*."""

import json
from pathlib import Path

import pytest

from clinexplore import load_ensemble
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble_file import find_ensemble

DATA = Path(__file__).parents[1] / "data"


@pytest.mark.parametrize("stored", [DATA / f"format-{number}" for number in (1, 2, 3, 4)], ids=lambda path: path.name)
def test_a_stored_run_gives_the_numbers_that_it_gave_when_saved(stored):
    saved = json.loads((stored / "expected.json").read_bytes())
    tasks = load_ensemble(stored).predict(saved["text"], "all").to_dict()["tasks"]
    for task, probabilities in saved["probabilities"].items():
        assert tasks[task]["calibration"]
        assert tasks[task]["probabilities"] == pytest.approx(probabilities, abs=1e-3)
    assert len(read_card(find_ensemble(stored)).results) == 2


def test_stored_checks_open():
    checks = read_card(find_ensemble(DATA / "format-3")).checks
    assert [row.edits for row in checks.behaviours] == [22, 26] and checks.agreements[0].notes == 20
