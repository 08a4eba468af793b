"""Check a distilled run on text that has no outcomes: its agreement with model labels, and its answer to edits."""

import tomllib
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import logit
from scipy.stats import rankdata

from clinexplore.outcomes.card import LEAST_RISE, MOST_DRIFT, Behaviour, Checks, Expected, RankAgreement
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.tasks import MORTALITY
from clinexplore.stats.metrics import Values, interval, resamples
from training.data.judged import FOLDER, with_judgements
from training.outcomes.experiment import Experiment

_BLIND = "Synthetic notes, written apart from the training data"


def run_checks(ensemble: Ensemble, experiment: Experiment, split: str) -> Checks:
    written = tomllib.loads((FOLDER / f"checks-{split}.synthetic.toml").read_text(encoding="utf-8"))
    notes = [(note["text"], note["risk"]) for note in written["notes"]]
    return Checks(
        agreements=[
            _agreement(ensemble, title, split, own) for title, own in [*_judged(experiment, split), (_BLIND, notes)]
        ],
        behaviours=[_behaviour(ensemble, expected, split, written["edits"]) for expected in ("rise", "hold")],
    )


def _judged(experiment: Experiment, split: str) -> Iterator[tuple[str, list[tuple[str, float]]]]:
    for entry in experiment.recipe.sources:
        held_out = (case for case in experiment.sources[entry.name].cases if case.split == split)
        cases = [case for case in with_judgements(held_out) if case.estimates]
        if entry.estimates == "judged" and cases:
            yield entry.title, [(case.text, case.estimates[MORTALITY]) for case in cases]


def _agreement(ensemble: Ensemble, title: str, split: str, notes: Sequence[tuple[str, float]]) -> RankAgreement:
    pairs = np.column_stack([_log_odds(ensemble, [text for text, _ in notes]), [label for _, label in notes]])
    samples = (pairs.repeat(counts, axis=0) for counts in resamples(np.arange(len(notes))))
    spearman = np.array([np.corrcoef(rankdata(sample, axis=0).T)[0, 1] for sample in samples])
    return RankAgreement(source=title, split=split, notes=len(notes), spearman=interval(spearman))


def _behaviour(ensemble: Ensemble, expected: Expected, split: str, edits: Sequence[dict[str, str]]) -> Behaviour:
    own = [edit for edit in edits if edit["expected"] == expected]
    before, after = (_log_odds(ensemble, [edit[side] for edit in own]) for side in ("before", "after"))
    passed = after - before >= LEAST_RISE if expected == "rise" else abs(after - before) < MOST_DRIFT
    failed = [edit["name"] for edit, ok in zip(own, passed, strict=True) if not ok]
    return Behaviour(expected=expected, split=split, edits=len(own), failed=failed)


def _log_odds(ensemble: Ensemble, texts: Sequence[str]) -> Values:
    return logit([tasks[MORTALITY].probabilities[1] for tasks in ensemble.predict_texts(texts, [MORTALITY])])
