import pytest

from clinexplore import InputError
from clinexplore.tables.classes import class_reader, column_labels


@pytest.mark.parametrize(
    ("cells", "labels", "places"),
    [
        (["1.0", "0", "", "1", "None"], ("0", "1"), [1, 0, None, 1, None]),
        (["positive", "Positive ", "negative", "NA"], ("negative", "positive"), [1, 1, 0, None]),
        (["ICU", "ward", "ward"], ("ward", "ICU"), [1, 0, 0]),
        (["severe", "None", "mild"], ("None", "mild", "severe"), [2, 0, 1]),
        (["10", "-1", "9"], ("-1", "9", "10"), [2, 0, 1]),
    ],
)
def test_a_columns_values_are_its_labels_with_the_event_last(cells, labels, places):
    assert column_labels(cells) == labels
    assert list(map(class_reader(labels), cells)) == places


@pytest.mark.parametrize("cells", [["Quimby"] * 3, [f"Quimby {i}" for i in range(21)], ["no", "Quimby coughs. " * 5]])
def test_a_column_that_holds_no_classes_is_refused_and_not_quoted(cells):
    with pytest.raises(InputError, match="label") as refusal:
        column_labels(cells)
    assert "Quimby" not in str(refusal.value)
