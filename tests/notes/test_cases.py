"""Synthetic, model-written notes, each standing for a kind of input that trips clinical text tools."""

import json
from pathlib import Path

import pytest

from clinexplore import load_ensemble
from clinexplore.similarity.similarity import find_sentences

LINES = (Path(__file__).parents[1] / "data" / "notes.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("case", [json.loads(line) for line in LINES], ids=lambda case: case["id"])
def test_case(case, run):
    text = case["text"]
    result = load_ensemble(run).predict(text).to_dict()
    for phrase, kind in case.get("section_of", {}).items():
        assert [s["kind"] for s in result["sections"] if s["start"] <= text.index(phrase) < s["end"]] == [kind]
    for member in result["tasks"]["mortality"]["members"]:
        read = {i for chunk in member["chunks"] for span in chunk["spans"] for i in range(*span)}
        for field, expected in (("read", {True}), ("not_read", {False})):
            for phrase in case.get(field, []):
                assert {text.index(phrase) + i in read for i in range(len(phrase))} == expected
    codes = {warning["code"] for warning in result["warnings"]}
    for code in {"outcome_stated", "care_limited", "out_of_scope"} & set(case):
        assert (code in codes) == case[code]
    if "sentences" in case:
        assert len(find_sentences(text).spans) == case["sentences"]


def test_escaped_line_ends_give_the_same_result(run):
    text = "HPI: 44-year-old woman with abdominal pain and nausea.\n\nPMH: Mild asthma.\n\nHospital Course:\nShe died."
    real, escaped = (load_ensemble(run).predict(note) for note in (text, text.replace("\n", r"\n")))
    assert escaped.tasks["mortality"].probabilities == pytest.approx(real.tasks["mortality"].probabilities)
    assert escaped.warnings == real.warnings == ()
