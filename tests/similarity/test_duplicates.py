from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinexplore.similarity.duplicates import find_repeats
from clinexplore.similarity.terms import differences, flags, split_terms


def marked(first, second):
    found = differences(split_terms(first), split_terms(second))
    quotes = [[mark.span.of(text) for mark in marks] for text, marks in zip((first, second), found, strict=True)]
    return flags(found), *quotes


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


def test_a_side_and_an_order_are_flagged_and_other_words_only_marked():
    assert marked("No pain in the left knee", "No pain in the right knee") == (["side"], ["left"], ["right"])
    assert marked("Continue warfarin", "Hold warfarin") == (["instruction"], ["Continue"], ["Hold"])
    assert marked("Mild knee pain", "Severe knee pain") == ([], ["Mild"], ["Severe"])


def test_repeats_within_a_note():
    found = find_repeats(["No fever.", "Left knee pain.", "no fever", "Right knee pain.", "Fever.", "No fever."])
    assert found.repeated == [[0, 2, 5]]
    assert [(change.first, change.second, change.flags) for change in found.changed] == [
        (1, 3, ["side"]),
        (0, 4, ["negation"]),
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
