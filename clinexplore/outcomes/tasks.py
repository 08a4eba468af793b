"""A task is data: a name, and labels in the order that every result uses. Death and stay are built in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Final

from clinexplore.errors import InputError
from clinexplore.tables.classes import check_labels, is_short_text
from clinexplore.tables.labels import STAY_CLASSES

Task = str  # a task's name, which is also that of its column in a table

MORTALITY: Final = "mortality"
STAY: Final = "length_of_stay"


@dataclass(frozen=True)
class TaskDefinition:
    """What a task is like, and the words for it. Each tuple has an item for each label."""

    name: Task
    labels: tuple[str, ...]  # of two, the second is the event
    title: str
    short_title: str
    class_names: tuple[str, ...]  # the labels as a page shows them
    outcomes: tuple[str, ...]  # "the risk of ..."
    happened: tuple[str, ...]  # "patients who ..."
    columns: tuple[str | None, ...]  # in a table of scores; None for a class that has none
    event: str = "event"  # "100 notes, with 1 ..."
    given_survival: bool = False  # it is predicted and judged among survivors
    rises_with_severity: bool = False  # so a low risk beside grave bedside scores needs a caution

    @property
    def is_binary(self) -> bool:
        return len(self.labels) == 2

    @property
    def shown_labels(self) -> range:
        """The positions of those that get a number of their own: a binary task's event, or every class."""
        return range(int(self.is_binary), len(self.labels))

    def in_a_sentence(self, title: str) -> str:
        """A name that the user typed keeps its case."""
        return title if title == self.name else title.lower()


_STAYS = ("≤ 3 days", "3–7 days", "7–14 days", "> 14 days")
BUILT_IN = {
    MORTALITY: TaskDefinition(
        name=MORTALITY,
        labels=("survived", "died"),
        title="In-hospital mortality",
        short_title="Death",
        class_names=("survived", "died"),
        outcomes=("survival", "death in hospital"),
        happened=("survived", "died"),
        columns=(None, "p_died"),
        event="death",
        rises_with_severity=True,
    ),
    STAY: TaskDefinition(
        name=STAY,
        labels=STAY_CLASSES,
        title="Length of stay",
        short_title="Stay",
        class_names=_STAYS,
        outcomes=tuple(f"a stay of {days}" for days in _STAYS),
        happened=tuple(f"stayed {days}" for days in STAY_CLASSES),
        columns=tuple(f"p_stay_{i}" for i in range(len(STAY_CLASSES))),
        given_survival=True,
    ),
}


def define_task(name: Task, labels: Sequence[str] | None = None) -> TaskDefinition:
    """A built-in task needs no labels, and keeps its own order of them.

    >>> define_task("icu_transfer", ["no", "yes"]).is_binary
    True
    """
    if built_in := BUILT_IN.get(name):
        if labels is not None and sorted(labels) != sorted(built_in.labels):
            raise InputError(
                f"The labels of {name} are {', '.join(built_in.labels)}. A task with others needs another name."
            )
        return built_in
    if not is_short_text(name):
        raise InputError("A task's name must be a short line of text.")
    if labels is None:
        raise InputError(f"The task {name!r} is neither {' nor '.join(BUILT_IN)}, so it needs its `labels`.")
    check_labels(labels, f"The task {name!r}")
    outcomes, columns = tuple(f"“{name} = {label}”" for label in labels), tuple(f"p_{name}_{label}" for label in labels)
    return TaskDefinition(
        name=name,
        labels=tuple(labels),
        title=name,
        short_title=name,
        class_names=tuple(labels),
        outcomes=outcomes,
        happened=tuple(f"had {outcome}" for outcome in outcomes),
        columns=(None, columns[1]) if len(labels) == 2 else columns,
    )


def title_of(task: Task) -> str:
    """For stored results, which hold a task's name alone."""
    return BUILT_IN[task].title if task in BUILT_IN else task


def users_own(tasks: Iterable[TaskDefinition]) -> tuple[TaskDefinition, ...]:
    return tuple(task for task in tasks if task.name not in BUILT_IN)


def in_order(tasks: Iterable[Task]) -> list[Task]:
    """Each once: death, stay, and then the others as they came."""
    given = dict.fromkeys(tasks)
    return [task for task in dict.fromkeys([*BUILT_IN, *given]) if task in given]
