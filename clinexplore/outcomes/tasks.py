"""The two outcomes, with their labels in the order that every result uses."""

import re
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

# As `plain_label` gives them
DEATH_WORDS = {"died", "dead", "death", "deceased", "expired", "mortality", "nonsurvivor"}
SURVIVAL_WORDS = {"survived", "alive", "survivor", "survival", "lived"}


def plain_label(label: str) -> str:
    return re.sub(r"[\s_–-]|days?$", "", label.lower().replace("≤", "<="))
