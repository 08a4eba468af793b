import pytest

from clinexplore.errors import InputError
from clinexplore.tables.labels import AmbiguousDeath, AmbiguousStay, read_died, stay_reader, stay_unit


def read_stay(cell, unit):
    return stay_reader("los", [cell], unit)(cell)


@pytest.mark.parametrize(
    "pair", ["1/0", "1.0/0,0", "1.000/0.000", " Yes/no ", "TRUE/False", "Died/survived", "expired/ALIVE", "Died./０"]
)
def test_death_as_people_write_it(pair):
    assert [read_died(cell) for cell in (*pair.split("/"), "", "NA")] == [1, 0, None, None]


def test_the_column_says_what_a_yes_means():
    assert [read_died(cell, "survived") for cell in ("yes", "0", "died")] == [0, 1, 1]
    assert read_died("dead", "outcome") == 1
    with pytest.raises(AmbiguousDeath):
        read_died("1", "outcome")


@pytest.mark.parametrize(
    ("column", "cells", "classes"),
    [
        ("LOS", ["3", "3,5", "7", "14 days", "1.41E+01", "?"], [0, 1, 1, 2, 3, None]),
        ("los_label", ["0", "1", "2.0", "3"], [0, 1, 2, 3]),
        ("Stay (days)", ["0", "1", "2", "3"], [0, 0, 0, 0]),
        ("LOS (h)", ["72", "73", "3 days", "337", "99", "9999"], [0, 1, 0, 3, 1, None]),
        ("lengthOfStayHours", ["24", "99"], [0, 1]),
        ("LOS", ["48 h", "5d", "200 hours"], [0, 1, 2]),
        ("LOS", ["5", "20", "99", "999", "999.9", "888", "998.0"], [1, 3, None, None, None, None, None]),
        ("LOS (d)", ["5", "99", "120", "999", "1200"], [1, 3, 3, None, 3]),
        ("stay", ["≤ 3 days", "3–7 days", "7-14", ">14 days"], [0, 1, 2, 3]),
    ],
)
def test_stay_in_days_or_classes(column, cells, classes):
    assert list(map(stay_reader(column, cells), cells)) == classes


def test_an_ambiguous_stay_is_asked_about():
    cells = ["0", "3.0", "", "pending", "2"]
    with pytest.raises(AmbiguousStay):
        stay_unit("los", cells)
    assert [read_stay("2", stay_unit("los", cells, unit)) for unit in ("days", "classes")] == [0, 2]
    with pytest.raises(InputError, match="not in days"):
        stay_unit("los_weeks", ["48"])


@pytest.mark.parametrize("cells", [["0.000", "3.000"], ["1", "4"], ["0", "3", "99"]])
def test_other_codings_of_classes_are_not_taken_for_days(cells):
    with pytest.raises(AmbiguousStay):
        stay_unit("los", cells)


def test_stays_that_look_like_hours_are_asked_about():
    with pytest.raises(AmbiguousStay, match="hours or days"):
        stay_unit("los", ["60", "384", "12"])
    assert [stay_reader("los", ["60"], unit)("60") for unit in ("hours", "days")] == [0, 3]


def test_classes_from_one_are_refused():
    with pytest.raises(InputError, match="1 to 4"):
        stay_unit("los_class", ["1", "4"])


def test_the_column_settles_what_a_comma_means():
    assert list(map(stay_reader("los", ["1,234", "3,125"]), ["1,234", "3,125"])) == [0, 1]
    with pytest.raises(InputError, match="may mark thousands"):
        stay_reader("los", ["1,234", "3"])("1,234")
    for column, cells in (("LOS (h)", ["1.384", "60"]), ("LOS (h)", ["2,400", "60.5"]), ("LOS", ["1.200", "2,5"])):
        with pytest.raises(InputError, match="may mark thousands"):
            stay_reader(column, cells)(cells[0])
    assert stay_reader("los", ["1.125", "5"])("1.125") == 0


@pytest.mark.parametrize(
    ("read", "cell", "kind"),
    [
        (read_died, "2", "died"),
        (read_died, "Quimby", "died"),
        (read_stay, "-2", "days"),
        (read_stay, "1,234", "days"),
        (read_stay, "Quimby", "days"),
        (read_stay, "5", "classes"),
    ],
)
def test_anything_else_is_refused_unquoted(read, cell, kind):
    with pytest.raises(InputError) as caught:
        read(cell, kind)
    assert "quimby" not in str(caught.value).lower()
