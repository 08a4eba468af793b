"""The two outcomes, with their labels in the order that every result uses."""

from typing import Final, Literal

Task = Literal["mortality", "length_of_stay"]

MORTALITY: Final = "mortality"
STAY: Final = "length_of_stay"
DIED: Final = "died"

LABELS: dict[Task, tuple[str, ...]] = {
    MORTALITY: ("survived", DIED),
    STAY: ("<=3 days", "3-7 days", "7-14 days", ">14 days"),
}
TITLES: dict[Task, str] = {MORTALITY: "In-hospital mortality", STAY: "Length of stay"}
