"""What an ensemble is set beside: TF-IDF with an untuned logistic regression, the patient's age, and NEWS2."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from clinexplore.notes.bedside import bedside_scores
from clinexplore.notes.note import whole_note
from clinexplore.outcomes.tasks import Task
from clinexplore.stats.metrics import Scores, Values
from training.data.cases import Case
from training.data.sources import LabelledNotes

_FEW_NOTES = 100  # among fewer, it may be that no word occurs three times


@lru_cache(maxsize=2)  # every run of a grid is set beside the same two
def tfidf_scores(source: LabelledNotes, task: Task) -> dict[str, Scores]:
    """The probabilities for `source.split(split, task)`, for each held-out split that has notes."""
    known = source.split("train", task)
    baseline = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=1 if len(known) < _FEW_NOTES else 3, sublinear_tf=True),
        LogisticRegression(class_weight="balanced", max_iter=1000),
    )
    baseline.fit([case.text for case in known], [case.label(task) for case in known])
    texts = {split: [case.text for case in source.split(split, task)] for split in ("val", "test")}
    return {split: baseline.predict_proba(own) for split, own in texts.items() if own}


def bedside_baselines(cases: Sequence[Case]) -> dict[str, Values]:
    """Age and NEWS2 as read from the text, each only if most notes give it. The other notes get the median."""
    notes = [whole_note(case.text) for case in cases]
    ages = (note.measurements.used.get("age") for note in notes)
    found = {
        "age": np.array([age and age.value for age in ages], dtype=float),
        "news2": np.array([bedside_scores(note).news2.value for note in notes], dtype=float),
    }
    return {
        name: np.nan_to_num(own, nan=np.nanmedian(own)) for name, own in found.items() if np.isnan(own).mean() < 0.5
    }
