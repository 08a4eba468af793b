"""Check what the installed wheel printed, and that its shipped models run offline once downloaded."""

import json
from pathlib import Path

import clinexplore
from clinexplore.assets import asset

assert Path.cwd() in asset().parents, "the checkout was imported, not the wheel"
printed = json.loads(Path("prediction.json").read_bytes())["tasks"]
assert list(printed) == ["mortality", "length_of_stay"]
assert all(task["calibration"] for task in printed.values())
similarity = json.loads(Path("similarity.json").read_bytes())
assert similarity["encoder"] == "crpt" and len(similarity["matrix"]) > 5

well = asset("examples", "2-appendicitis.synthetic.txt").read_text(encoding="utf-8")
low = clinexplore.load_ensemble("open").predict(well).to_dict()["tasks"]["mortality"]["probabilities"][1]
high = printed["mortality"]["probabilities"][1]
assert high > 3 * low, "septic shock should rank well above appendicitis"
print(f"The wheel works: mortality {high:.3f} for septic shock, {low:.3f} for appendicitis.")
