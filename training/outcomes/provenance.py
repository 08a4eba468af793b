"""Fill in what a recipe leaves to its data, so that the card says what the run really learnt from."""

from collections.abc import Mapping
from pathlib import Path

from clinexplore.outcomes.ensemble_file import TaskEntry
from clinexplore.outcomes.tasks import MORTALITY, STAY, Task
from training.data.sources import LabelledNotes
from training.outcomes.recipe import Recipe, SourceRecipe

ITSELF = "."
PHYSIONET_TERMS = "It was trained on MIMIC, so PhysioNet's terms restrict sharing the weights, as they do the notes."

_OUTCOMES: dict[Task, str] = {MORTALITY: "death in hospital", STAY: "days until discharge alive"}
_MIMIC_TITLES = {"mimic3": "MIMIC-III", "mimic4": "MIMIC-IV"}
_MIMIC_LIMITS = (
    "It learnt from the admission sections of one hospital's discharge summaries, which are written afterwards.",
    "It read only the benchmark's eight sections. Choose the sections 'benchmark' to give it the like.",
)


def completed(recipe: Recipe, data: Path, sources: Mapping[str, LabelledNotes]) -> Recipe:
    """Completing a recipe twice changes nothing, so a run's own copy can be run again."""
    first = next(iter(sources.values()))
    entries = recipe.sources or [_described(data, first)]
    notes = entries[0].title if recipe.sources or first.origin.sections else f"notes of {entries[0].title}"
    tasks = recipe.tasks or {task: TaskEntry(population=f"{notes}, {_OUTCOMES[task]}") for task in first.tasks}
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
