"""What users have stored must keep opening. Never regenerate tests/data/format-1."""

import json
from pathlib import Path

import pytest

from clinexplore import load_ensemble
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble_file import find_ensemble

STORED = Path(__file__).parents[1] / "data" / "format-1"


def test_a_format_1_run_gives_the_numbers_that_it_gave_when_saved():
    saved = json.loads((STORED / "expected.json").read_bytes())
    tasks = load_ensemble(STORED).predict(saved["text"], "all").to_dict()["tasks"]
    for task, probabilities in saved["probabilities"].items():
        assert tasks[task]["calibration"]
        assert tasks[task]["probabilities"] == pytest.approx(probabilities, abs=1e-3)
    assert len(read_card(find_ensemble(STORED)).results) == 2
