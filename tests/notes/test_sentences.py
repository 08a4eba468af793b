import textwrap

import pytest

from clinexplore.similarity.similarity import find_sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("HPI:\nFever to 38.5 C. She is drowsy.", ["Fever to 38.5 C.", "She is drowsy."]),
        ("Meds:\naspirin 81 mg daily\nmetformin 500 mg daily", ["aspirin 81 mg daily", "metformin 500 mg daily"]),
        ("Exam:\nVitals:\n\nHEENT: dry\nLUNGS: clear", ["HEENT: dry", "LUNGS: clear"]),
        ("Seen by [**Name. A. Smith**] today. Well.", ["Seen by [**Name. A. Smith**] today.", "Well."]),
        ("PMH: 1. CHF 2. COPD 3. CKD", ["1. CHF", "2. COPD", "3. CKD"]),
        ("His vitals were T: 101.2, HR: 120,\nBP: 88/50.", ["His vitals were T: 101.2, HR: 120, BP: 88/50."]),
        (
            "An echo last year showed an EF of\n20. He was well.",
            ["An echo last year showed an EF of 20.", "He was well."],
        ),
        ("ESR is 103 mm/h. Pulse is 66/min. He is well.", ["ESR is 103 mm/h.", "Pulse is 66/min.", "He is well."]),
        ("pt has a cough. denies fever.", ["pt has a cough.", "denies fever."]),
        ("🙂 She is well. He is ill.", ["🙂 She is well.", "He is ill."]),
        ("# Sepsis: fluids\n# AKI: hold drugs\n=====\n____", ["# Sepsis: fluids", "# AKI: hold drugs"]),
    ],
)
def test_sentences(text, sentences):
    assert find_sentences(text).texts == sentences


@pytest.mark.parametrize("width", range(60, 101, 5))
def test_hard_wraps_change_nothing(width):
    text = (
        "The patient was transferred from Riverside General Hospital with 3 days of cough and a fever of 39 degrees. "
        "She received Zosyn and Vancomycin before a CT showed Hampton's hump and a small left pleural effusion. "
        "Her creatinine rose from 1.1 to 2.4 overnight, and Nephrology advised stopping Lasix until it recovers."
    )
    assert find_sentences(textwrap.fill(text, width)).texts == find_sentences(text).texts
    assert len(find_sentences(text).texts) == 3
