import pytest

from clinexplore.notes.note import read_note
from clinexplore.notes.phrases import split_phrases, split_words


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("He has a cough and no chest pain.", ["cough", "no chest pain"]),
        ("Denies fever, chills or sweats but feels weak.", ["Denies fever, chills or sweats", "feels weak"]),
        ("Denies chest pain and has severe dyspnea.", ["Denies chest pain", "severe dyspnea"]),
        ("Negative for fever, positive for syncope.", ["Negative for fever", "positive for syncope"]),
        ("No fever or 10 lb weight loss.", ["No fever or 10 lb weight loss"]),
        ("Troponin and lipase were negative.", ["Troponin and lipase were negative"]),
        ("Denies:\nfever\nchills\n\nCough", ["Denies: fever chills", "Cough"]),
        ("Fever (-), cough (+), -chills", ["Fever (-)", "cough (+)", "-chills"]),
        ("1. Sepsis\n2. AKI", ["Sepsis", "AKI"]),
        ("Lactate, 6.1; pH, 7.1.", ["Lactate, 6.1", "pH, 7.1"]),
        ("Labs show a lactate of 6.1, WBC: 14", ["Labs show a lactate of 6.1", "WBC: 14"]),
        ("T 38.9 C HR 120 BP 88/50 lactate 6.1 mmol/L", ["T 38.9 C", "HR 120", "BP 88/50", "lactate 6.1 mmol/L"]),
        ("No distress, HR 80", ["No distress", "HR 80"]),
        ("HPI: [**2150-1-2**], cough\n-----", ["cough"]),
    ],
)
def test_phrases(text, phrases):
    note = read_note(text)
    assert [phrase.of(text) for phrase in split_phrases(note, split_words(note))] == phrases


def test_words_are_the_notes_own_and_formatting_is_marked():
    text = "HPI: s/p CABG [**Hospital 1**], BP <90/50\n-----"
    assert [(word.span.of(text), word.is_formatting) for word in split_words(read_note(text))] == [
        *[("HPI", True), (":", True), ("s/p", False), ("CABG", False), ("[**Hospital 1**]", True), (",", True)],
        *[("BP", False), ("<90/50", False), ("-----", True)],
    ]
