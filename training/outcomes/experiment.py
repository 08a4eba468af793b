"""A recipe with its data: completed from what the data says of itself, and checked before any training."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from clinexplore.errors import InputError
from clinexplore.files import write_whole
from clinexplore.outcomes.ensemble_file import TaskEntry
from clinexplore.outcomes.tasks import MORTALITY, STAY, Task
from training.data.cases import Case
from training.data.judged import with_judgements
from training.data.labelled import ColumnNames, WantedTasks
from training.data.open_sets.hindsight import hindsight_cases
from training.data.sources import LabelledNotes, read_source
from training.outcomes.additive import with_value_estimates
from training.outcomes.recipe import Recipe, SourceRecipe, Stage
from training.prepare.splits import SPLITS
from training.runs import check_run

DATA_FILE = "data.json"
SPLIT_NAMES = {"train": "training", "val": "validation", "test": "test"}

Reader = Callable[[Path, str, ColumnNames, WantedTasks], LabelledNotes]
ITSELF = "."
PHYSIONET_TERMS = "It was trained on MIMIC, so PhysioNet's terms restrict sharing the weights, as they do the notes."

_OUTCOMES: dict[Task, str] = {MORTALITY: "death in hospital", STAY: "days until discharge alive"}
_MIMIC_TITLES = {"mimic3": "MIMIC-III", "mimic4": "MIMIC-IV"}
_MIMIC_LIMITS = (
    "It learnt from the admission sections of one hospital's discharge summaries, which are written afterwards.",
    "It read only the benchmark's eight sections. Choose the sections 'benchmark' to give it the like.",
)


@dataclass(frozen=True, eq=False)
class Experiment:
    recipe: Recipe  # completed
    data: Path
    sources: dict[str, LabelledNotes]

    @property
    def first(self) -> LabelledNotes:
        """The source that validates and calibrates."""
        return self.sources[self.recipe.sources[0].name]

    def training(self, stage: Stage) -> dict[str, list[Case]]:
        return {
            name: [case for case in cases if not case.tasks.isdisjoint(stage.tasks)]
            for name, cases in self._training.items()
        }

    def notes_used(self, stage: Stage) -> dict[str, int]:
        """In an epoch, from each source."""
        cases = self.training(stage)
        return {entry.name: len(cases[entry.name][: entry.sample]) * entry.repeats for entry in self.recipe.sources}

    @cached_property
    def _training(self) -> dict[str, list[Case]]:
        return {entry.name: self._training_cases(entry) for entry in self.recipe.sources}

    def _training_cases(self, entry: SourceRecipe) -> list[Case]:
        source = self.sources[entry.name]
        cases = [case for case in source.cases if case.split == "train"]
        if entry.hindsight:
            cases = _taught(self.data, entry.name, source)
        if entry.estimates == "judged":
            return [case for case in with_judgements(cases) if case.estimates]
        return with_value_estimates(cases) if entry.estimates == "values" else cases

    def check_classes(self, *splits: str) -> None:
        if not self.recipe.tasks:
            raise InputError(f"No note of {self.recipe.sources[0].title} has a label.")
        for task in self.recipe.tasks:
            for split in splits:
                if lacking := self.first.lacking(split, task):
                    raise InputError(
                        f"The {SPLIT_NAMES[split]} split of {self.recipe.sources[0].title} lacks a class of {task}: "
                        f"of its {len(self.first.split(split, task)):,} notes with that label, none is {lacking[0]!r}."
                    )

    def check_folder(self, run: Path) -> None:
        check_run(run, self.recipe)
        self.check_data(run)

    def check_data(self, run: Path) -> None:
        """Runs from before `data.json` pass."""
        recorded = json.loads((run / DATA_FILE).read_bytes())["sources"] if (run / DATA_FILE).exists() else {}
        if any(recorded[name]["sha256"] != source.digest for name, source in self.sources.items() if name in recorded):
            raise InputError(f"{run} was started on other training or validation notes than those of {self.data}.")

    def record_data(self, run: Path) -> None:
        sources = {
            name: {
                **source.origin.model_dump(exclude={"format"}),
                "notes": {task: dict(zip(SPLITS, source.counts(task), strict=True)) for task in self.recipe.tasks},
                "sha256": source.digest,
            }
            for name, source in self.sources.items()
        }
        write_whole(run / DATA_FILE, json.dumps({"format": 1, "sources": sources}, indent=1) + "\n")

    def account(self) -> str:
        """What was read, and whatever was left out."""
        lines = []
        for entry, source in zip(self.recipe.sources, self.sources.values(), strict=True):
            for task, definition in source.definitions.items():
                unused = "" if task in self.recipe.tasks else ", not trained"
                title = definition.in_a_sentence(definition.title)
                lines.append(f"{entry.title}, {title}: {_labels_of(entry, source, task)}{unused}.")
            lines += source.remarks
            if not source.has_patients:
                lines.append("The notes name no patient, so each is taken to be of a different one.")
        return "\n".join(lines)


def _labels_of(entry: SourceRecipe, source: LabelledNotes, task: Task) -> str:
    counts = "{:,} training, {:,} validation and {:,} test notes"
    if task in source.tasks:
        return counts.format(*source.counts(task))
    if entry.estimates != "judged":
        return "no labels"
    judged = Counter(case.split for case in with_judgements(source.cases) if case.estimates)
    return "no outcomes, but model-labelled estimates for " + counts.format(*(judged[split] for split in SPLITS))


@lru_cache(maxsize=1)  # the runs of a grid share one teacher
def _taught(data: Path, name: str, source: LabelledNotes) -> list[Case]:
    return hindsight_cases(data, name, source.cases)


def open_experiment(recipe: Recipe, data: Path, read: Reader = read_source) -> Experiment:
    names = [entry.name for entry in recipe.sources] or [ITSELF]
    sources: dict[str, LabelledNotes] = {}
    for name in names:
        tasks = tuple((task, tuple(entry.labels) if entry.labels else None) for task, entry in recipe.tasks.items())
        sources[name] = read(data, name, recipe.columns, tasks if recipe.own_tasks else ())
        recipe = _with_labels(recipe, sources[names[0]])
    return Experiment(completed(recipe, data, sources), data, sources)


def _with_labels(recipe: Recipe, first: LabelledNotes) -> Recipe:
    """The first source settles the labels of the user's own tasks, for the others and for the run."""
    tasks = dict(recipe.tasks)
    for task in recipe.own_tasks:
        if task not in first.definitions:
            raise InputError(f"The task {task!r} needs the first source to be a table with a column of that name.")
        tasks[task] = tasks[task].model_copy(update={"labels": list(first.definitions[task].labels)})
    return recipe.model_copy(update={"tasks": tasks})


def completed(recipe: Recipe, data: Path, sources: Mapping[str, LabelledNotes]) -> Recipe:
    """Fills in what a recipe leaves to its data. Doing so twice changes nothing, so a run's copy can be run again."""
    first = next(iter(sources.values()))
    entries = recipe.sources or [_described(data, first)]
    notes = entries[0].title if recipe.sources or first.origin.sections else f"notes of {entries[0].title}"
    tasks = recipe.tasks or {task: TaskEntry(population=f"{notes}, {_OUTCOMES[task]}") for task in first.tasks}
    tasks = tasks | {
        task: tasks[task].model_copy(update={"population": tasks[task].population or notes})
        for task in recipe.own_tasks
    }
    licence, limits = recipe.licence, recipe.limits
    if first.origin.sections:
        limits += _MIMIC_LIMITS
    if any(source.origin.is_mimic for source in sources.values()) and PHYSIONET_TERMS not in (licence or ""):
        licence = f"{PHYSIONET_TERMS} Otherwise: {licence}" if licence else PHYSIONET_TERMS
        limits += (PHYSIONET_TERMS,)
    return recipe.model_copy(
        update={
            "sources": entries,
            "tasks": tasks,
            "trained_on": recipe.trained_on or ", ".join([notes, *(entry.title for entry in entries[1:])]),
            "calibrated_on": recipe.calibrated_on or notes,
            "licence": licence,
            "limits": tuple(dict.fromkeys(limits)),
        }
    )


def _described(data: Path, source: LabelledNotes) -> SourceRecipe:
    if title := _MIMIC_TITLES.get(source.origin.source):
        return SourceRecipe(
            name=ITSELF,
            title=f"{title} admission notes",
            licence="PhysioNet's, for credentialed users",
            credit="Johnson and colleagues, MIT; PhysioNet. The tasks are those of van Aken and colleagues (2021)",
            labels="recorded outcomes",
        )
    unknown = "not stated"
    return SourceRecipe(name=ITSELF, title=data.resolve().name, licence=unknown, credit=unknown, labels=unknown)
