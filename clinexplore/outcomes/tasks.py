"""The two outcomes, with their labels in the order that every result uses."""

from typing import Final, Literal

from clinexplore.tables.labels import STAY_CLASSES

Task = Literal["mortality", "length_of_stay"]

MORTALITY: Final = "mortality"
STAY: Final = "length_of_stay"
DIED: Final = "died"

LABELS: dict[Task, tuple[str, ...]] = {
    MORTALITY: ("survived", DIED),
    STAY: STAY_CLASSES,
}
TITLES: dict[Task, str] = {MORTALITY: "In-hospital mortality", STAY: "Length of stay"}
