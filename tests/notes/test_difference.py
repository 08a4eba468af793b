from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinexplore.notes.edits import Change, Shift, applied, changes_between, common
from clinexplore.notes.spans import Span

texts = st.lists(st.sampled_from(["a", "fever", "no", "82/46", ".", ". ", " ", " ", "\n", "\r\n", "é"])).map("".join)


def quoted(before, after):
    return [(span.of(before).strip(), new.strip()) for span, new in changes_between(before, after)]


@given(texts, texts)
def test_the_changes_turn_one_text_into_the_other(before, after):
    changes = changes_between(before, after)
    assert applied(before, changes) == after
    edges = [edge for change in changes for edge in change.span]
    assert edges == sorted(edges)
    assert not changes_between(before, before)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("BP 82/46, HR 128.", "BP 120/80, HR 128.", [("82/46", "120/80")]),
        ("He has fever. He has cough.", "He has cough.", [("He has fever.", "")]),
        ("Has fever.\r\nNo rash.", "Has no fever.\nNo rash.", [("", "no"), ("", "")]),
    ],
)
def test_a_change_is_no_wider_than_the_edit(before, after, expected):
    assert quoted(before, after) == expected


def test_a_long_text_with_no_sentences_stays_aligned_past_an_insertion():
    words = [f"w{n}" for n in Random(0).choices(range(50), k=20_000)]
    edited = ["start", *words[:9000], *["new"] * 500, *words[9000:], "end"]
    assert [(old, new.split()[0]) for old, new in quoted(" ".join(words), " ".join(edited))] == [
        ("", "start"),
        ("", "new"),
        ("", "end"),
    ]
    assert list(common(["a"] * 9000, ["b"] * 9000)) == []


def test_a_place_is_followed_through_changes():
    shift = Shift([Change(Span(2, 2), "xx"), Change(Span(5, 9), "")])
    assert [shift(offset) for offset in (0, 2, 5, 7, 9, 10)] == [0, 4, 7, 7, 7, 8]
    assert shift.keeps(2, 2) and shift.keeps(2, 4) and shift.keeps(9, 7)
    assert not shift.keeps(7, 7) and not shift.keeps(10, 10)
