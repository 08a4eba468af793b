from math import nan

import pytest

from clinexplore.notes.bedside import bedside_scores, score_values
from clinexplore.notes.note import read_note

WELL = {
    "respiratory_rate": 16,
    "spo2": 98,
    "supplemental_oxygen": 0,
    "systolic_bp": 120,
    "heart_rate": 70,
    "gcs": 15,
    "temperature": 37.0,
}
# Both sides of every boundary, and values that fall between two bands.
NEWS2 = {
    "respiratory_rate": {0: 3, 8: 3, 9: 1, 11: 1, 12: 0, 20: 0, 20.4: 0, 21: 2, 24: 2, 25: 3},
    "spo2": {91: 3, 92: 2, 93: 2, 94: 1, 95: 1, 96: 0, 100: 0},
    "supplemental_oxygen": {0: 0, 1: 2},
    "systolic_bp": {90: 3, 91: 2, 100: 2, 101: 1, 110: 1, 111: 0, 219: 0, 220: 3},
    "heart_rate": {40: 3, 41: 1, 50: 1, 51: 0, 90: 0, 91: 1, 110: 1, 111: 2, 130: 2, 131: 3},
    "gcs": {3: 3, 14: 3, 15: 0},
    "altered_consciousness": {0: 0, 1: 3},
    "temperature": {35.0: 3, 35.1: 1, 36.0: 1, 36.1: 0, 38.0: 0, 38.04: 0, 38.06: 1, 38.1: 1, 39.0: 1, 39.1: 2},
}
QSOFA = {
    "respiratory_rate": {8: 0, 21: 0, 22: 1},
    "systolic_bp": {100: 1, 101: 0, 220: 0},
    "gcs": {14: 1, 15: 0},
    "altered_consciousness": {0: 0, 1: 1},
}


def rows(table):
    return [(name, value, points) for name, bands in table.items() for value, points in bands.items()]


def scores(text):
    return bedside_scores(read_note(text))


@pytest.mark.parametrize(("name", "value", "points"), rows(NEWS2))
def test_news2(name, value, points):
    assert score_values(WELL | {name: value}).news2.to_dict() == {"name": "NEWS2", "value": points, "missing": []}


@pytest.mark.parametrize(("name", "value", "points"), rows(QSOFA))
def test_qsofa(name, value, points):
    assert score_values(WELL | {name: value}).qsofa.value == points


@pytest.mark.parametrize(
    ("values", "grave"),
    [
        ({"spo2": 91, "heart_rate": 40}, []),
        ({"spo2": 91, "heart_rate": 40, "temperature": 36}, ["NEWS2"]),
        ({"respiratory_rate": 22}, []),
        ({"respiratory_rate": 22, "systolic_bp": 100}, ["qSOFA"]),
        ({"heart_rate": 119}, []),
        ({"heart_rate": 120}, ["shock index"]),
        ({"heart_rate": 120, "age": 3}, []),
    ],
)
def test_what_is_grave(values, grave):
    assert [score.name for score in score_values(WELL | values).grave] == grave


def test_missing_inputs_are_named_and_too_few_give_no_score():
    news2, qsofa, shock_index = score_values({"heart_rate": 131, "spo2": 91, "gcs": 15, "systolic_bp": nan})
    assert (news2.value, news2.missing) == (
        6,
        ("respiratory_rate", "supplemental_oxygen", "systolic_bp", "temperature"),
    )
    assert (qsofa.value, qsofa.missing) == (None, ("respiratory_rate", "systolic_bp"))
    assert (shock_index.value, shock_index.missing) == (None, ("systolic_bp",))
    assert score_values({"heart_rate": 131, "spo2": 91, "gcs": None}).news2.value is None
    assert score_values({"heart_rate": 60, "systolic_bp": 0}).shock_index.value is None


def test_alert_does_not_overrule_a_low_coma_score():
    assert score_values(WELL | {"gcs": 13, "altered_consciousness": 0}).news2.value == 3


def test_a_note():
    found = scores("Exam: T 39.1, HR 128, BP 82/46, RR 30, SpO2 88% on 6 L. Drowsy.")
    assert [(score.value, score.missing) for score in found] == [(18, ()), (3, ()), (1.56, ())]


@pytest.mark.parametrize(
    ("text", "index", "paired"),
    [
        ("In the ED HR 140, BP 140/90. On the ward HR 72, BP 90/50.", 1.0, True),
        ("BP 140/90 and HR 70 at first, then BP 80/50 and HR 100.", 1.25, True),
        ("HR 130->90, BP 80/40->120/70.", 0.75, True),
        ("SBP 70 in the field. Vitals: BP 120/80, HR 90.", 0.75, True),
        ("Vitals:\nHR 100\nRR 20\nTemp 37.0\nBP 125/80", 0.8, True),
        (f"HR 120. {'He walks daily. ' * 10}BP 100/60.", 1.2, False),
    ],
)
def test_the_shock_index_is_of_one_set_of_vitals(text, index, paired):
    assert (scores(text).shock_index.value, bool(scores(text).paired)) == (index, paired)


def findings(name, present, *texts):
    return [(text, {} if present is None else {name: present}) for text in texts]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *findings(
            "supplemental_oxygen",
            True,
            *("SpO2 88% on 6 L.", "VS 98.6 110 84/50 24 91% 4L", "Sats 94% on 2 litres via nasal cannula"),
            *("Placed on a NRB.", "Started BiPAP.", "He was intubated.", "FiO2 0.5", "85% on RA, 95% on 3L NC"),
            *("95% on 35% venturi", "O2 sat 2L 93%", "SpO2: 4 L 88%"),
        ),
        *findings("supplemental_oxygen", False, "SpO2 97% RA", "sats 99% on air", "On room air.", "FiO2 21%"),
        *findings(
            "supplemental_oxygen",
            None,
            *("Not on oxygen.", "Started on 2 L of saline.", "She has RA.", "Uses CPAP at night.", "Never intubated."),
            *("BiPAP if she tires.", "He was intubated in 2019.", "PMH: COPD on 2 L oxygen", "Seen in Charlotte, NC."),
            "Intubated for the operation. Extubated in recovery.",
        ),
        *findings(
            "altered_consciousness",
            True,
            *("New confusion.", "Obtunded.", "A&Ox1", "ACVPU: V", "Responds only to pain.", "Found unresponsive."),
            *("Alert but confused.", "Oriented to self only.", "Alert and oriented x 2.", "No fever, but drowsy."),
        ),
        *findings(
            "altered_consciousness", False, "A&Ox3", "AAOx4", "AVPU: A", "No distress, alert.", "No confusion. Alert."
        ),
        *findings(
            "altered_consciousness",
            None,
            *("Denies headache, confusion or fever.", "Hypotension unresponsive to fluids.", "Confused at baseline."),
            *("A stroke alert was called.", "Not alert.", "Family history: mother with confusion", "Confusion: no"),
            *("Monitor for delirium.", "Unconscious for two minutes.", "CC: cough\n\nHospital Course: Delirium."),
        ),
    ],
)
def test_findings(text, expected):
    assert {finding.name: finding.present for finding in scores(text).findings} == expected
