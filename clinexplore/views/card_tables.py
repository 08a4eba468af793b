"""A card's facts as rows of plain text. The Models tab and the generated README files both set these."""

from collections.abc import Sequence
from pathlib import Path

from clinexplore.outcomes.card import Card, MemberCard
from clinexplore.outcomes.description import Description, Interval, Result
from clinexplore.outcomes.tasks import LABELS, MORTALITY, TITLES, Task
from clinexplore.views import wording

Rows = list[list[str]]  # the first is the header

RESULTS_METHOD = (
    "Brackets hold 95% intervals from 1,000 bootstrap resamples of patients; the gain is paired. "
    "Stay is the macro average of one class against the rest, among survivors. "
    "TF-IDF is a logistic regression on word 1-2-grams, fitted on the same source's labelled training split."
)


def result_rows(results: Sequence[Result]) -> dict[str, Rows]:
    """A table for each split that was scored, the test split first."""
    tables: dict[str, Rows] = {}
    for result in sorted(results, key=lambda r: (r.split != "test", r.task != MORTALITY)):
        header = ["Outcome", "Source", "Notes", "Base rate", "AUROC", "TF-IDF", "Gain"]
        tables.setdefault("validation" if result.split == "val" else result.split, [header]).append(
            [
                "Death" if result.task == MORTALITY else "Stay",
                result.source,
                f"{result.notes:,}",
                _rates(result.task, result.base_rates),
                _interval(result.auroc),
                _interval(result.tfidf_auroc),
                _interval(result.gain, "+"),
            ]
        )
    return tables


def data_rows(description: Description) -> Rows:
    return [
        ["Source", "Notes used", "Labels", "Licence", "Credit"],
        *([s.title, f"{s.notes_used:,}", s.labels, s.licence, s.credit] for s in description.data),
    ]


def task_facts(card: Card) -> list[tuple[str, str]]:
    file = card.file
    facts = []
    for task, entry in file.tasks.items():
        calibration = "Not calibrated."
        if fit := entry.calibration:
            classes = "" if task == MORTALITY else f" ({', '.join(map(wording.class_name, LABELS[task]))})"
            calibration = f"Calibrated on {fit.population}; base rate {_rates(task, fit.base_rates)}{classes}."
        parts = (entry.population and f"Population: {entry.population}.", calibration, entry.caveat)
        facts.append((TITLES[task], " ".join(filter(None, parts))))
    chunks = "equally" if file.chunk_weights == "equal" else "by the new tokens that each brings"
    return [*facts, ("Averaging", f"{file.average}; chunks weighted {chunks}")]


def member_facts(member: MemberCard) -> list[tuple[str, str]]:
    entry, own = member.entry, member.description
    if own is None:
        source = Path(entry.model).name if Path(entry.model).is_dir() else entry.model
        return [("Model", _pinned(source, entry.revision)), ("Trained on", entry.trained_on or "not stated")]
    pooling = "pooled at [CLS]" if own.pooling == "cls" else "mean-pooled"
    overlap = own.overlap if entry.overlap is None else entry.overlap
    reading = f"windows of {entry.window or own.window} tokens, overlapping by {overlap}"
    if own.first_window_only:
        reading = f"only the first {entry.window or own.window} tokens"
    return [
        ("Model", f"{_pinned(own.base, own.revision)}, {tuning(own)}, {pooling}, with a linear head for each outcome"),
        ("Predicts", ", ".join(TITLES[task].lower() for task in entry.tasks or own.tasks)),
        ("Trained on", entry.trained_on or own.trained_on),
        ("Reads", reading + ("; spells out shorthand and skips placeholders" if own.shorthand else "")),
        ("Licence", own.licence or "not stated"),
    ]


def tuning(own: Description) -> str:
    return "fine-tuned" if own.fine_tuned else "with a LoRA adapter" if own.adapter else "frozen"


def _pinned(model: str, revision: str | None) -> str:
    return f"{model} at {revision[:7]}" if revision else model


def _rates(task: Task, rates: Sequence[float]) -> str:
    return " / ".join(map(wording.percent, rates[1:] if task == MORTALITY else rates))


def _interval(interval: Interval, sign: str = "") -> str:
    return f"{interval.value:{sign}.3f} ({interval.low:{sign}.2f} to {interval.high:{sign}.2f})"
