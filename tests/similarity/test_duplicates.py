from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinexplore.similarity.duplicates import find_copy_forward, find_repeats
from clinexplore.similarity.similarity import find_sentences
from clinexplore.similarity.terms import differences, split_terms


def marked(first, second):
    (change,) = find_copy_forward([first], [second]).changed
    quotes = [[mark.span.of(text) for mark in marks] for text, marks in zip((first, second), change.marks, strict=True)]
    return change.flags, *quotes


@pytest.mark.parametrize(
    ("first", "second", "old", "new"),
    [
        ("Metoprolol 25 mg PO BID", "Metoprolol 50 mg PO BID", ["25"], ["50"]),
        ("Warfarin 0.5 mg", "Warfarin 5 mg", ["0.5"], ["5"]),
        ("Warfarin .5 mg", "Warfarin 5 mg", [".5"], ["5"]),
        ("Levothyroxine 50 mcg", "Levothyroxine 50mg", ["mcg"], ["mg"]),
        ("Heparin 10 units/kg/h", "Heparin 10 units/kg/min", ["h"], ["min"]),
        ("Base excess -2", "Base excess +2", ["-2"], ["+2"]),
        ("Net −1.2 L", "Net 1.2 L", ["−1.2"], ["1.2"]),
        ("Troponin <0.01", "Troponin >0.01", ["<0.01"], [">0.01"]),
        ("Na-126 K-5.3", "Na-131 K-5.3", ["126"], ["131"]),
        ("Edema 2+", "Edema 3+", ["2+"], ["3+"]),
        ("Cefepime q8h", "Cefepime q12h", ["8"], ["12"]),
        ("Fever for two days.", "Fever for three weeks.", ["two days"], ["three weeks"]),
        ("Lasix 40 mg daily", "Lasix 40 mg BID", ["daily"], ["BID"]),
        ("CKD stage III", "CKD stage IV", ["III"], ["IV"]),
        ("2.5 mg of morphine", "3.5 mg of morphine", ["2.5"], ["3.5"]),
    ],
)
def test_a_changed_number_is_marked(first, second, old, new):
    assert marked(first, second) == (["number"], old, new)


@pytest.mark.parametrize(
    ("first", "second", "negation"),
    [
        ("No fever.", "Fever.", "No"),
        ("She denies chest pain.", "She reports chest pain.", "denies"),
        ("He doesn’t smoke.", "He does smoke.", "doesn’t"),
        ("Afebrile overnight.", "Febrile overnight.", "Afebrile"),
        ("Abdomen non-tender", "Abdomen tender", "non"),
        ("Cultures negative", "Cultures positive", "negative"),
        ("Murphy sign (-)", "Murphy sign (+)", "(-)"),
        ("ROS -fever", "ROS +fever", "-"),
        ("Cough w/o sputum", "Cough with sputum", "w/o"),
        ("PE was ruled out", "PE was present", "ruled out"),
    ],
)
def test_a_changed_negation_is_marked(first, second, negation):
    flags, old, _ = marked(first, second)
    assert (flags, old[0]) == (["negation"], negation)


def test_other_words_are_marked_without_a_flag():
    assert marked("No pain in the left knee", "No pain in the right knee") == ([], ["left"], ["right"])


def test_each_sentence_of_two_notes_has_its_place():
    earlier = ["1. Aspirin 81 mg PO daily", "2. Lisinopril 10 mg PO daily", "Knee pain.", "Lactate 4.1"]
    later = ["1. lisinopril 10mg PO daily.", "2. Atorvastatin 81 mg PO daily", "Lactate 2.0", "Chest pain."]
    found = find_copy_forward(earlier, later)
    assert (found.copied, found.new, found.dropped) == ([(1, 0)], [1, 3], [0, 2])
    assert [(change.first, change.second) for change in found.changed] == [(3, 2)]


def test_versions_pair_off_but_a_second_dose_is_not_called_new():
    found = find_copy_forward(
        ["Lactate 4", "Lactate 3", "Aspirin 81"], ["Lactate 2", "Lactate 1", "Aspirin 81", "Aspirin 325"]
    )
    assert [(change.first, change.second) for change in found.changed] == [(0, 0), (1, 1), (2, 3)]
    assert found.new == found.dropped == []


def test_repeats_within_a_note():
    found = find_repeats(["No fever.", "Left knee pain.", "no fever", "Right knee pain.", "Fever.", "No fever."])
    assert found.repeated == [[0, 2, 5]]
    assert [(change.first, change.second, change.flags) for change in found.changed] == [
        (0, 4, ["negation"]),
        (1, 3, []),
    ]


def test_a_thousand_versions_give_a_list_not_every_pair():
    assert len(find_repeats([f"Lactate {n}" for n in range(1000)]).changed) == 999


def test_one_number_is_found_in_a_sentence_as_long_as_a_note():
    words = "a b " * 20_000
    assert marked(f"{words}5 {words}", f"{words}7 {words}") == (["number"], ["5"], ["7"])


@given(*[st.text("abc", max_size=12)] * 2)
def test_what_is_left_unmarked_is_a_longest_common_subsequence(first, second):
    @cache
    def longest(a, b):
        if not a or not b:
            return 0
        return 1 + longest(a[1:], b[1:]) if a[0] == b[0] else max(longest(a[1:], b), longest(a, b[1:]))

    marks = differences(*(split_terms(" ".join(letters)) for letters in (first, second)))
    left = [
        [letter for i, letter in enumerate(letters) if not any(span.start <= 2 * i < span.end for span, _ in own)]
        for letters, own in zip((first, second), marks, strict=True)
    ]
    assert left[0] == left[1]
    assert len(left[0]) == longest(first, second)


@pytest.mark.parametrize(
    ("first", "second", "flag"),
    [
        ("Flu A+, COVID-", "Flu A-, COVID+", "negation"),
        ("Blood cx: +", "Blood cx: -", "negation"),
        ("- fever", "+ fever", "negation"),
        ("No edema.", "2+ pitting edema bilaterally.", "negation"),
        ("Reports chest pain radiating to the left arm.", "No chest pain.", "negation"),
        ("Metoprolol 25 mg qam", "Metoprolol 25 mg qpm", "number"),
    ],
)
def test_ward_shorthand_is_flagged(first, second, flag):
    assert flag in marked(first, second)[0]


def test_a_sentence_that_leans_on_its_heading_is_matched_within_its_section():
    notes = [
        find_sentences("Allergies: None.\nMedications: warfarin\nExam: No edema."),
        find_sentences("Allergies: penicillin.\nMeds: None.\nImaging: The film shows mild lung edema."),
    ]
    found = find_copy_forward(*(note.texts for note in notes), [note.section_names for note in notes])
    assert (found.new, found.dropped) == ([0, 1, 2], [0, 1, 2])
