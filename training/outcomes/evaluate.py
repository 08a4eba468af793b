"""Score a finished run through the product's own prediction, beside a TF-IDF baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tqdm import tqdm

from clinexplore import load_ensemble
from clinexplore.notes.note import read_note
from clinexplore.outcomes.description import RESULTS, Description, Result
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.tasks import LABELS, Task
from training.data.cases import Case, read_cases
from training.outcomes.metrics import Labels, Scores, base_rates, interval, resampled_aurocs
from training.outcomes.recipe import RECIPE_FILE, read_recipe

RESULTS_FILE = "results.json"


@dataclass(frozen=True)
class Scored:
    """The cases that have a label for one task, with their probabilities."""

    cases: list[Case]
    labels: Labels
    ensemble: Scores
    members: dict[str, Scores]


def score_cases(ensemble: Ensemble, cases: Sequence[Case]) -> dict[Task, Scored]:
    progress = tqdm(cases, f"Scoring {cases[0].source}", unit="note", mininterval=10)
    predictions = [ensemble.predict_note(read_note(case.text, "all")).tasks for case in progress]
    scored = {}
    for task in ensemble.tasks:
        known = [(case, tasks[task]) for case, tasks in zip(cases, predictions, strict=True) if task in case.targets]
        if known:
            scored[task] = Scored(
                cases=[case for case, _ in known],
                labels=np.array([case.label(task) for case, _ in known]),
                ensemble=np.array([result.probabilities for _, result in known]),
                members={
                    member.name: np.array([result.members[i].probabilities for _, result in known])
                    for i, member in enumerate(known[0][1].members)
                },
            )
    return scored


def evaluate(run: Path, data: Path, split: str) -> list[Result]:
    """Write the split's results into the ensemble's folder and each member's, replacing that split's earlier ones."""
    recipe, ensemble = read_recipe(run / RECIPE_FILE), load_ensemble(run)
    results: dict[str | None, list[Result]] = {name: [] for name in (None, *ensemble.members)}
    for source in recipe.sources:
        cases = read_cases(data, source.name)
        held_out = [case for case in cases if case.split == split]
        for task, scored in (score_cases(ensemble, held_out) if held_out else {}).items():
            baseline = _tfidf([case for case in cases if case.split == "train"], task, scored.cases)
            for name, result in _results(source.title, split, task, scored, baseline):
                results[name].append(result)

    path = run / RESULTS_FILE
    earlier = RESULTS.validate_json(path.read_bytes()) if path.exists() else []
    path.write_bytes(RESULTS.dump_json([r for r in earlier if r.split != split] + results[None], indent=1) + b"\n")
    for member in ensemble.members:
        description = Description.read(run / member)
        description.results = [r for r in description.results if r.split != split] + results[member]
        description.write(run / member)
    return results[None]


def _tfidf(training: Sequence[Case], task: Task, held_out: Sequence[Case]) -> Scores:
    """The data sets' own baseline: word 1-2-grams and an untuned logistic regression, fitted on one source."""
    known = [case for case in training if task in case.targets]
    baseline = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True),
        LogisticRegression(class_weight="balanced", max_iter=1000),
    )
    baseline.fit([case.text for case in known], [case.label(task) for case in known])
    return baseline.predict_proba([case.text for case in held_out])


def _results(
    source: str, split: str, task: Task, scored: Scored, baseline: Scores
) -> Iterator[tuple[str | None, Result]]:
    """The ensemble's, under None, then each member's."""
    if len(set(scored.labels)) < len(LABELS[task]):
        tqdm.write(f"No AUROC for {task} on {source}: its {split} split lacks a class.")
        return
    patients = [case.patient for case in scored.cases]
    tfidf = resampled_aurocs(scored.labels, baseline, patients)
    for name, probabilities in [(None, scored.ensemble), *scored.members.items()]:
        own = resampled_aurocs(scored.labels, probabilities, patients)
        yield (
            name,
            Result(
                source=source,
                split=split,
                task=task,
                notes=len(patients),
                base_rates=base_rates(scored.labels, len(LABELS[task])),
                auroc=interval(own),
                tfidf_auroc=interval(tfidf),
                gain=interval(own - tfidf),
            ),
        )
