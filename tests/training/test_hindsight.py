import gzip
import json
from random import Random

from training.data.cases import Case
from training.data.open_sets.hindsight import hindsight_cases
from training.outcomes.augmentation.words import augment

OPENING = "A 60-year-old man presented to our hospital with three days of fever, cough and pain in the left chest."
COURSES = ["He was discharged home well.", "He was intubated in shock and died."]


def test_the_teacher_labels_openings_and_never_touches_held_out_reports(tmp_path):
    (tmp_path / "reports").mkdir()
    with gzip.open(tmp_path / "reports" / "reports.jsonl.gz", "wt") as lines:
        lines.writelines(json.dumps({"id": str(i), "text": f"{OPENING} {COURSES[i % 2]}"}) + "\n" for i in range(60))
    cases = []
    for i in range(50):
        targets = {"mortality": (1 - i % 2, i % 2)}
        if not i % 2:
            targets["length_of_stay"] = tuple(float(k == i // 2 % 4) for k in range(4))
        cases.append(Case(str(i), "reports", str(i), "train" if i < 40 else ("val", "test")[i % 2], OPENING, targets))

    taught = {int(case.id): case for case in hindsight_cases(tmp_path, "reports", cases)}
    assert set(taught) == {*range(40), *range(50, 60)}
    assert {case.text for case in taught.values()} == {OPENING}
    assert [taught[i].label("mortality") for i in (50, 51)] == [0, 1]
    assert ["length_of_stay" in taught[i].targets for i in (50, 51)] == [True, False]


def test_augmenting_keeps_the_first_sentence_and_shortens_the_rest():
    texts = {augment(OPENING + " The chest was clear." * 100, 60, Random(seed)) for seed in range(20)}
    assert len(texts) > 3
    assert all(text.startswith(OPENING) and len(text.split()) < 90 for text in texts)
