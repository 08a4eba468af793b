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
DIED: Final = "died"


@dataclass(frozen=True)
class TaskDefinition:
    name: Task
    labels: tuple[str, ...]  # of two, the second is the event
    title: str

    @property
    def is_binary(self) -> bool:
        return len(self.labels) == 2


BUILT_IN = {
    MORTALITY: TaskDefinition(MORTALITY, ("survived", DIED), "In-hospital mortality"),
    STAY: TaskDefinition(STAY, STAY_CLASSES, "Length of stay"),
}
LABELS = {task: definition.labels for task, definition in BUILT_IN.items()}
TITLES = {task: definition.title for task, definition in BUILT_IN.items()}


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
    return TaskDefinition(name, tuple(labels), name)


def in_order(tasks: Iterable[Task]) -> list[Task]:
    """Each once: death, stay, and then the others as they came."""
    given = dict.fromkeys(tasks)
    return [task for task in dict.fromkeys([*BUILT_IN, *given]) if task in given]
