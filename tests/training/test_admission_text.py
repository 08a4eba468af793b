"""The benchmark's rules for one note, each with its expected result written out."""

from datetime import timedelta

import pytest

from training.prepare.admission_text import admission_text, benchmark_sections, product_sections, without_stated_death
from training.prepare.admissions import stay_class

NAMES = "complaint illness history medication allergies exam family social".split()
END = "\n\nPertinent Results:\nnone"


def found(bodies):
    return {name: body for name, body in zip(NAMES, bodies, strict=True) if body}


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        pytest.param("CHIEF complaint: Cough" + END, {"complaint": "Cough"}, id="any case"),
        pytest.param("She has no known allergies: none" + END, {"allergies": "none"}, id="anywhere in a line"),
        pytest.param("Allergies: a\n\nAllergies: b" + END, {"allergies": "a"}, id="first occurrence"),
        pytest.param("History of Present Illness:\nA\n  B \n" + END, {"illness": "A   B"}, id="breaks become spaces"),
        pytest.param("HPI: a\n\nPMH: b\n\nPhysical Examination: c" + END, {}, id="other spellings"),
        pytest.param("Past Medical History: gout", {}, id="no ending"),
        pytest.param("Social History: a\nFamily: b", {}, id="no blank line"),
        pytest.param("Social History: a\n \nFamily: b", {}, id="a line with a space is not blank"),
        pytest.param("Physical Exam:\nVS: ok\n\nHEENT: clear" + END, {"exam": "VS: ok"}, id="sub-heading cuts"),
        pytest.param(
            "Family History:\n\nSocial History:\nSmokes" + END,
            {"family": "Social History: Smokes", "social": "Smokes"},
            id="an empty section takes in the next",
        ),
        pytest.param("Family History:\n\n\nPlan:\nRest" + END, {}, id="but not after two blank lines"),
        pytest.param(
            "Physical Exam:\nPale\nOn discharge: well" + END, {"exam": "Pale On discharge: well"}, id="discharge exam"
        ),
        pytest.param(
            "Medications on Admission: a\n\n1 x:\n\nb.i:\n\n(c:\n\nd):\n\ne|f:\n\ng\\h:\n\ni\nj:\n\n:\n\n#k-l, m: 5.",
            {"medication": "a  1 x:  b.i:  (c:  d):  e|f:  g\\h:  i j:  :"},
            id="what is no heading",
        ),
        pytest.param("Allergies: rash\\nausea" + END, {"allergies": "rash ausea"}, id="a typed backslash and n"),
        pytest.param("İİ é\nAllergies: œufs" + END, {"allergies": "œufs"}, id="offsets beyond ASCII"),
    ],
)
def test_benchmark_sections(summary, expected):
    assert found(benchmark_sections(summary)) == expected


def test_all_eight_are_written_in_the_benchmarks_order():
    assert admission_text(benchmark_sections("Allergies:\nNone\n\nPast Medical History:\nGout" + END)) == (
        "CHIEF COMPLAINT: \n\nPRESENT ILLNESS: \n\nMEDICAL HISTORY: Gout\n\nMEDICATION ON ADMISSION: \n\n"
        "ALLERGIES: None\n\nPHYSICAL EXAM: \n\nFAMILY HISTORY: \n\nSOCIAL HISTORY: "
    )


def test_a_note_needs_one_of_the_first_three():
    assert admission_text(["", "", "", "a", "b", "c", "d", "e"]) is None
    assert admission_text(["a", "", "", "", "", "", "", ""]).startswith("CHIEF COMPLAINT: a\n\n")


def test_the_products_parser_finds_what_the_benchmark_misses():
    summary = (
        "HPI:\nFell at\nhome.\n\nPMH:\nGout\n\nPast Surgical History:\nNone\n\nFamily History:\n\n"
        "Physical Examination:\nPale\n\nHEENT: clear\n\nBrief Hospital Course:\nRecovered."
    )
    assert found(product_sections(summary)) == {
        "illness": "Fell at home.",
        "history": "Gout Past Surgical History: None",
        "exam": "Pale  HEENT: clear",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PHYSICAL EXAM: Expired", "PHYSICAL EXAM:"),
        ("PHYSICAL EXAM: Cold. The Patient  has passed away today", "PHYSICAL EXAM: Cold. The  today"),
        (
            "MEDICATION ON ADMISSION: pt had died\n\nPHYSICAL EXAM: deceased.",
            "MEDICATION ON ADMISSION: \n\nPHYSICAL EXAM:.",
        ),
        ("PHYSICAL EXAM: expired, deceased", "PHYSICAL EXAM:, deceased"),
        ("PHYSICAL EXAM: she expired", "PHYSICAL EXAM: she"),
        ("PHYSICAL EXAM: (expired)", "PHYSICAL EXAM: (expired)"),
        ("PHYSICAL EXAM: pale\n\nFAMILY HISTORY: Mother died", "PHYSICAL EXAM: pale\n\nFAMILY HISTORY: Mother died"),
        ("ALLERGIES: Physical Exam: pt expired", "ALLERGIES: Physical Exam: "),
        ("PRESENT ILLNESS: The patient later died", "PRESENT ILLNESS: The patient later died"),
        ("PHYSICAL EXAM: expired. Patient died", None),
        ("PHYSICAL EXAM: Time of death 4 am", None),
        ("PRESENT ILLNESS: PT HAS PASSED AWAY", None),
        ("PRESENT ILLNESS: patient deceased", None),
        ("PRESENT ILLNESS: was pronounced expired", None),
        ("FAMILY HISTORY: Mother: she expired at 90", None),
        ("SOCIAL HISTORY: Took the expired tablets", None),
    ],
)
def test_death_filter(text, expected):
    assert without_stated_death(text) == expected


@pytest.mark.parametrize("filler", [" ", "physical exam:", "pt ", "\n\nx", "allergies:"])
def test_long_repetitive_notes_come_through(filler):
    text = f"FAMILY HISTORY: died\n\nPHYSICAL EXAM:{filler * 200_000}."
    assert without_stated_death(text) == text
    assert found(benchmark_sections(text))["family"] == "died"


@pytest.mark.parametrize(
    ("days", "expected"),
    [(-0.9, 0), (3, 0), (3.04, 0), (3.05, 0), (3.06, 1), (7.05, 1), (7.06, 2), (14.05, 2), (14.06, 3), (300, 3)],
)
def test_stay_is_rounded_before_it_is_classed(days, expected):
    assert stay_class(timedelta(seconds=round(days * 86_400))) == expected
