"""The notes as bags of words: the TF-IDF baseline's features, and the check for an outcome that the text gives away."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, HashingVectorizer, TfidfTransformer
from sklearn.feature_selection import chi2

from clinexplore.stats.metrics import Labels

_FEWEST_NOTES = 3  # that a word must be in
_TOP_WORDS, _SIGNIFICANCE, _STEM = 5, 1e-4, 6
_SAY_NOTHING = ENGLISH_STOP_WORDS | {"yes", "true", "false", "day", "days", "hospital"}


def tfidf(texts: Iterable[str]) -> Any:
    """Of words and pairs of words. They are hashed, which bounds memory. No label plays a part."""
    counts = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, norm=None, dtype=np.float32).transform(texts)
    common = np.flatnonzero(counts.getnnz(axis=0) >= _FEWEST_NOTES)
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, common if len(common) else [0]])


def give_aways(texts: Iterable[str], labels: Labels, names: Iterable[str]) -> list[str]:
    """The words of an outcome's name and labels that, in some form, are among those that best tell its classes apart.

    They come from `names`, so they quote no note.
    """
    vectorizer = CountVectorizer(binary=True, min_df=_FEWEST_NOTES)
    try:
        strength, chance = chi2(vectorizer.fit_transform(texts), labels)
    except ValueError:  # no word is common enough
        return []
    top = [at for at in np.argsort(-strength, kind="stable")[:_TOP_WORDS] if chance[at] < _SIGNIFICANCE]
    stems = {word[:_STEM] for word in vectorizer.get_feature_names_out()[top]}
    own = dict.fromkeys(re.findall(r"[^\W\d_]{3,}", " ".join(names).lower()))
    return [word for word in own if word not in _SAY_NOTHING and any(stem.startswith(word[:_STEM]) for stem in stems)]
