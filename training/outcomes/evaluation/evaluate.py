"""Score a finished run through the product's own prediction, beside simple baselines."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from accelerate import Accelerator

from clinexplore import load_ensemble
from clinexplore.errors import InputError, quoted
from clinexplore.files import write_whole
from clinexplore.outcomes.card import CHECKS_FILE, Checks, read_checks
from clinexplore.outcomes.description import RESULTS, OutcomeResult, read_description
from clinexplore.outcomes.ensemble_file import ENSEMBLE_FILE
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, Task
from clinexplore.stats.calibration import calibration_curve
from clinexplore.stats.intervals import Interval
from clinexplore.stats.metrics import Labels, Values, base_rates, interval, resampled_aurocs
from training.data.sources import LabelledNotes
from training.outcomes.evaluation.baseline import bedside_baselines, tfidf_scores
from training.outcomes.evaluation.cards import write_cards
from training.outcomes.evaluation.checks import run_checks
from training.outcomes.evaluation.predictions import NotePrediction, Scored, for_task, score_cases, write_predictions
from training.outcomes.experiment import SPLIT_NAMES, Experiment, open_experiment
from training.outcomes.recipe import Recipe
from training.recipe import read_recipe
from training.runs import RECIPE_FILE

RESULTS_FILE = "results.json"


def reopen(run: Path, data: Path) -> Experiment:
    if not (run / RECIPE_FILE).is_file():
        raise InputError(f"{quoted(run)} is not a run: it has no {RECIPE_FILE}.")
    if not (run / ENSEMBLE_FILE).is_file():
        raise InputError(f"The run {quoted(run)} is not finished. Repeat its `train` command to resume it.")
    experiment = open_experiment(read_recipe(run / RECIPE_FILE, Recipe), data)
    experiment.check_data(run)
    return experiment


def evaluate(accelerator: Accelerator, experiment: Experiment, run: Path, split: str) -> list[OutcomeResult]:
    """Replace the split's results, cards and predictions. Only the first process gets the results."""
    recipe, ensemble = experiment.recipe, load_ensemble(run)
    cases = [case for source in experiment.sources.values() for case in source.split(split, *ensemble.tasks)]
    if not cases:
        raise InputError(f"{quoted(experiment.data)} has no labelled note in the {SPLIT_NAMES[split]} split.")
    rows = score_cases(accelerator, ensemble, cases)
    results: dict[str | None, list[OutcomeResult]] = {name: [] for name in (None, *ensemble.members)}
    if accelerator.is_main_process:
        for entry in recipe.sources:
            for task in ensemble.tasks:
                if own := [row for row in for_task(rows, task) if row.source == entry.name]:
                    source = experiment.sources[entry.name]
                    baselines = bedside_baselines(source.split(split, task)) if recipe.grades else {}
                    for name, result in _results(entry.title, source, split, task, own, baselines):
                        results[name].append(result)
        _write_results(run, split, results)
        if recipe.distils and MORTALITY in ensemble.tasks:
            _write_checks(run, split, run_checks(ensemble, experiment, split))
        write_cards(run)
        write_predictions(run, split, rows)  # last, since it marks the split as scored
    accelerator.wait_for_everyone()
    return results[None]


def _write_results(run: Path, split: str, results: dict[str | None, list[OutcomeResult]]) -> None:
    for member, own in results.items():
        if member is None:
            path = run / RESULTS_FILE
            earlier = RESULTS.validate_json(path.read_bytes()) if path.exists() else []
            write_whole(
                path, RESULTS.dump_json([r for r in earlier if r.split != split] + own, indent=1).decode() + "\n"
            )
        else:
            description = read_description(run / member)
            description.results = [r for r in description.results if r.split != split] + own
            description.write(run / member)


def _write_checks(run: Path, split: str, checks: Checks) -> None:
    earlier = read_checks(run)
    checks.agreements[:0] = [row for row in earlier.agreements if row.split != split]
    checks.behaviours[:0] = [row for row in earlier.behaviours if row.split != split]
    write_whole(run / CHECKS_FILE, checks.model_dump_json(indent=1) + "\n")


def _results(
    title: str,
    source: LabelledNotes,
    split: str,
    task: Task,
    rows: Sequence[NotePrediction],
    baselines: dict[str, Values],
) -> Iterator[tuple[str | None, OutcomeResult]]:
    """The ensemble's, under None, then each member's."""
    if short := next((name for name in (split, "train") if source.lacking(name, task)), None):
        print(f"No AUROC for {task} on {title}: its {SPLIT_NAMES[short]} split lacks a class.", file=sys.stderr)
        return
    scored = Scored.of(rows, source.definitions[task].labels)
    tfidf = resampled_aurocs(scored.labels, tfidf_scores(source, task)[split], scored.patients)
    of_event: dict[str, Interval | None] = {}
    if source.definitions[task].is_binary or task in BUILT_IN:  # the classes of any other have no order to halve
        of_event |= {f"{name}_auroc": _event_auroc(scored, scores) for name, scores in baselines.items()}
        of_event |= _event_figures(scored)
    members = {name: np.array([row.members[name] for row in rows]) for name in rows[0].members}
    for name, probabilities in [(None, scored.probabilities), *members.items()]:
        own = resampled_aurocs(scored.labels, probabilities, scored.patients)
        yield (
            name,
            OutcomeResult(
                source=title,
                split=split,
                task=task,
                notes=len(rows),
                base_rates=base_rates(scored.labels, scored.raw.shape[1]),
                auroc=interval(own),
                tfidf_auroc=interval(tfidf),
                gain=interval(own - tfidf),
                **(of_event if name is None else {}),
            ),
        )


def _events(scored: Scored) -> Labels:
    """A binary task's event, or a stay of over 7 days: the later half of the classes."""
    return (scored.labels >= scored.probabilities.shape[1] // 2).astype(np.int64)


def _event_auroc(scored: Scored, scores: Values) -> Interval:
    return interval(resampled_aurocs(_events(scored), np.column_stack([-scores, scores]), scored.patients))


def _event_figures(scored: Scored) -> dict[str, Interval | None]:
    classes = scored.probabilities.shape[1]
    risks = scored.probabilities[:, classes // 2 :].sum(1)
    curve = calibration_curve(_events(scored), risks, np.unique(scored.patients, return_inverse=True)[1])
    long_stay = _event_auroc(scored, risks) if classes > 2 else None
    return {"slope": curve.slope, "intercept": curve.intercept, "long_stay_auroc": long_stay}
