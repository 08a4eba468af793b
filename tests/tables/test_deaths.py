import pytest

from clinexplore.tables.columns import death_column
from clinexplore.tables.deaths import in_doubt, outcome_values

SIGNS = {"died": "D", "survived": "S", "unknown": "-", None: "?"}


def understood(title, cells, given=None, rest=None):
    return list(outcome_values(title, dict(enumerate(cells, 2)), death_column(title), given or {}, rest).values())


@pytest.mark.parametrize(
    ("title", "cells", "meanings", "asks"),
    [
        ("died", "1 0 NA 999 -9 #REF!", "DS----", False),
        ("Death (0/1)", "1 0", "DS", False),
        ("Mortality (30 days)", "1 0", "DS", False),
        ("Alive", "Y N died", "SDD", False),
        ("Outcome (0=died)", "1 0", "SD", False),
        ("Status: alive=1, dead=2", "1 2", "SD", False),
        ("Expired (0) / Survived (1)", "1 0", "SD", False),
        ("Died (1=no, 2=yes, 8=unknown)", "1 2 8", "SD-", False),
        ("Alive or not alive (1)", "1 0", "??", True),
        ("died", "1 0 pending", "DS?", False),
        ("died", "1 2", "D?", True),
        ("Mortality (0=alive)", "0 1 2", "S??", True),
        ("Alive/Dead", "1 0", "??", True),
        ("label", "1 0", "??", True),
        ("Outcome", "Died Home", "D?", True),
    ],
)
def test_a_value_means_what_it_or_the_title_says_or_is_asked_about(title, cells, meanings, asks):
    values = understood(title, cells.split())
    assert ("".join(SIGNS[value.meaning] for value in values), in_doubt(values)) == (meanings, asks)


@pytest.mark.parametrize(
    ("cells", "given", "rest", "meanings"),
    [
        (["1", "2"], {"2": "died"}, None, "SD"),
        (["1", "0"], {"1.0": "survived"}, None, "SD"),
        (["1", ""], {"": "survived"}, None, "DS"),
        (["RIP", "Expired", "Home", "NA"], {"rip": "died"}, "survived", "DDS-"),
    ],
)
def test_the_user_has_the_last_word(cells, given, rest, meanings):
    assert "".join(SIGNS[value.meaning] for value in understood("died", cells, given, rest)) == meanings


def test_a_rare_or_long_value_is_not_named():
    values = understood("died", [*["Home", "Mrs Quimby has had a cough for three whole days"] * 5, "Quimby", "2", ""])
    assert [value.name for value in values] == ["Home", "(as in row 3)", "(as in row 12)", "2", "(empty)"]


@pytest.mark.parametrize("value", ["John Smith found by wife", "John_Smith_found_by_wife", "MRN 1234567", "3/4/21"])
def test_a_common_value_is_named_only_if_it_is_like_a_label(value):
    values = understood("outcome", [value, "Skilled nursing facility"] * 5)
    assert [value.name for value in values] == ["(as in row 2)", "Skilled nursing facility"]
