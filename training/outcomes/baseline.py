"""The TF-IDF baseline: word 1-2-grams and an untuned logistic regression, fitted on one source."""

from functools import lru_cache

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from clinexplore.cohort.metrics import Scores
from clinexplore.outcomes.tasks import Task
from training.data.sources import Source

_FEW_NOTES = 100  # among fewer, it may be that no word occurs three times


@lru_cache(maxsize=2)  # every run of a grid is set beside the same two
def tfidf_scores(source: Source, task: Task) -> dict[str, Scores]:
    """The probabilities for `source.split(split, task)`, for each held-out split that has notes."""
    known = source.split("train", task)
    baseline = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=1 if len(known) < _FEW_NOTES else 3, sublinear_tf=True),
        LogisticRegression(class_weight="balanced", max_iter=1000),
    )
    baseline.fit([case.text for case in known], [case.label(task) for case in known])
    texts = {split: [case.text for case in source.split(split, task)] for split in ("val", "test")}
    return {split: baseline.predict_proba(own) for split, own in texts.items() if own}
