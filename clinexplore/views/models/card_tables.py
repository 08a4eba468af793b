"""A card's facts as rows of plain text. The Models tab and the generated README files both set these."""

from collections.abc import Sequence

from clinexplore.outcomes.card import LEAST_RISE, MOST_DRIFT, Card, Checks, MemberCard
from clinexplore.outcomes.description import AdditiveDescription, Checkpoint, Description, OutcomeResult
from clinexplore.outcomes.tasks import BUILT_IN, STAY, Task, in_order
from clinexplore.views import wording
from clinexplore.views.markup import Rows

_EVENTS_METHOD = (
    "Ideally the slope is 1 and the intercept 0; an intercept below 0 means that the predictions are too high. "
    "Age and NEWS2 are read from the text, where most notes give them, and a missing input counts as normal."
)
_CHECKS_METHOD = (
    "The labels are a language model's estimates of the risk of death, so agreement with them is not accuracy. "
    f"An edit must raise the log-odds of death by {LEAST_RISE} or more, or move them by under {MOST_DRIFT}. "
    "The edits are model-written, apart from the training data but of the kinds that training practises."
)
ADDITIVE = "an additive model of words and values"
_EDITS = {"rise": "Worse findings that raise the risk", "hold": "Harmless edits that leave it"}
_CHUNK_WEIGHTS = {
    "equal": "equally",
    "new_tokens": "by the new tokens that each brings",
    "attention": "by their share of the attention or, for a model that has none, by their new tokens",
}
_POOLING = {"mean": "mean-pooled", "cls": "pooled at [CLS]", "attention": "pooled by attention"}


def result_rows(results: Sequence[OutcomeResult]) -> dict[str, Rows]:
    """A table for each split that was scored, the test split first."""
    tables: dict[str, Rows] = {}
    for result in sorted(_by_task(results), key=lambda r: r.split != "test"):
        header = ["Outcome", "Source", "Notes", "Base rate", "AUROC", "TF-IDF", "Gain"]
        tables.setdefault("validation" if result.split == "val" else result.split, [header]).append(
            [
                _short_title(result.task),
                result.source,
                f"{result.notes:,}",
                _rates(result.base_rates),
                result.auroc.bracketed(),
                result.tfidf_auroc.bracketed(),
                result.gain.bracketed("+"),
            ]
        )
    return tables


def results_method(results: Sequence[OutcomeResult]) -> str:
    averaged = dict.fromkeys(result.task for result in results if len(result.base_rates) > 2)
    averages = "".join(
        f"{_short_title(task)} is the macro average of one class against the rest"
        + (", among survivors. " if task == STAY else ". ")
        for task in averaged
    )
    return (
        f"Brackets hold 95% intervals from 1,000 bootstrap resamples of patients; the gain is paired. {averages}"
        "TF-IDF is a logistic regression on word 1-2-grams, fitted on the same source's labelled training split."
    )


def event_rows(results: Sequence[OutcomeResult], split: str) -> Rows:
    """Only the header, for results that lack these figures."""
    return [
        ["Event", "Source", "AUROC", "Age alone", "NEWS2", "Slope", "Intercept"],
        *(
            [
                "Over 7 days" if r.long_stay_auroc else _short_title(r.task),
                r.source,
                *(
                    part.bracketed() if part else "–"
                    for part in (r.long_stay_auroc or r.auroc, r.age_auroc, r.news2_auroc)
                ),
                r.slope.bracketed(places=2) if r.slope else "–",
                r.intercept.bracketed("+", places=2),
            ]
            for r in _by_task(results)
            if r.split == split and r.intercept
        ),
    ]


def check_rows(checks: Checks, split: str) -> Rows:
    rows = [["Check", "Cases", "Result"]]
    for own in (row for row in checks.agreements if row.split == split):
        rows.append([f"Spearman with model labels: {own.source}", f"{own.notes:,}", own.spearman.bracketed(places=2)])
    for edits in (row for row in checks.behaviours if row.split == split):
        failed = f" Failed: {'; '.join(edits.failed)}" if edits.failed else ""
        rows.append([_EDITS[edits.expected], str(edits.edits), f"{edits.edits - len(edits.failed)} pass.{failed}"])
    return rows


def more_tables(card: Card) -> list[tuple[str, Rows, str]]:
    """The title, rows and method of each further table that a card has, for the test splits if they were scored."""
    split = "test" if any(result.split == "test" for result in card.results) else "val"
    tables = [
        ("Calibration and bedside baselines", event_rows(card.results, split), _EVENTS_METHOD),
        ("Notes without outcomes", check_rows(card.checks, split), _CHECKS_METHOD),
    ]
    return [table for table in tables if len(table[1]) > 1]


def data_rows(description: Checkpoint) -> Rows:
    return [
        ["Source", "Notes used", "Labels", "Licence", "Credit"],
        *([s.title, f"{s.notes_used:,}", s.labels, s.licence, s.credit] for s in description.data),
    ]


def task_facts(card: Card) -> list[tuple[str, str]]:
    file = card.file
    facts = []
    for name, entry in file.tasks.items():
        task, calibration = file.definitions[name], "Not calibrated."
        if fit := entry.calibration:
            classes = "" if task.is_binary else f" ({', '.join(task.class_names)})"
            calibration = f"Calibrated on {fit.population}; base rate {_rates(fit.base_rates)}{classes}."
        population = wording.unless_said(entry.population, fit)
        parts = (population and f"Population: {population}.", calibration, entry.caveat)
        facts.append((wording.event_title(task) if task.is_binary else task.title, " ".join(filter(None, parts))))
    return [*facts, ("Averaging", f"{file.average}; chunks weighted {_CHUNK_WEIGHTS[file.chunk_weights]}")]


def member_facts(member: MemberCard) -> list[tuple[str, str]]:
    entry, own = member.entry, member.description
    if own is None:
        return [("Model", _pinned(entry.model, entry.revision)), ("Trained on", entry.trained_on or "not stated")]
    if isinstance(own, AdditiveDescription):
        model, reading = ADDITIVE, "the whole note, less what is denied, hypothetical or a relative's"
    else:
        model = f"{_pinned(own.base, own.revision)}, {tuning(own)}, {_POOLING[own.pooling]}"
        model += ", with a linear head for each outcome"
        overlap = own.overlap if entry.overlap is None else entry.overlap
        reading = f"windows of {entry.window or own.window} tokens, overlapping by {overlap}"
        if own.first_window_only:
            reading = f"only the first {entry.window or own.window} tokens"
    rewriting = (
        own.shorthand and "spells out shorthand and skips placeholders",
        own.grades and "grades each vital sign and lab by how far it is from normal",
    )
    tasks = [task for name, task in own.definitions.items() if name in (entry.tasks or own.tasks)]
    return [
        ("Model", model),
        ("Predicts", ", ".join(task.in_a_sentence(task.title) for task in tasks)),
        ("Trained on", entry.trained_on or own.trained_on),
        ("Reads", "; ".join([reading, *(part for part in rewriting if part)])),
        ("Licence", own.licence or "not stated"),
    ]


def tuning(own: Description) -> str:
    trained = "fine-tuned" if own.fine_tuned or own.differences else "with a LoRA adapter" if own.adapter else "frozen"
    return f"cut to {own.layers} layers, {trained}" if own.layers else trained


def _pinned(model: str, revision: str | None) -> str:
    return wording.without_path(model) + (f" at {revision[:7]}" if revision else "")


def _by_task(results: Sequence[OutcomeResult]) -> list[OutcomeResult]:
    return [result for task in in_order(r.task for r in results) for result in results if result.task == task]


def _short_title(task: Task) -> str:
    return BUILT_IN[task].short_title if task in BUILT_IN else task


def _rates(rates: Sequence[float]) -> str:
    return " / ".join(map(wording.percent, rates[1:] if len(rates) == 2 else rates))
