"""The phrases that recur over a cohort, and carry most attribution.

A note's own phrases seldom recur word for word, so every run of words within them is a candidate.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from clinexplore.cohort.reliance.explained import CONTEXTS, ExplainedNote
from clinexplore.cohort.reliance.items import LEAST_PATIENTS, Effect, Item
from clinexplore.notes.spans import Span
from clinexplore.stats.metrics import Labels

Key = tuple[str, ...]  # the context, then the words in lower case

_LONGEST = 6  # words
_FRAGMENT = 0.75  # words that lie this often within one longer phrase are listed as that phrase
_WEAKEST = 0.1  # as a share of the strongest phrase's total. Less is noise
# scikit-learn's stop words that a note uses for their meaning
_CLINICAL = frozenset("back side full empty thick thin well alone fire move found down serious".split())


def strongest_phrases(notes: Mapping[int, ExplainedNote], patients: Labels, most: int) -> list[Item]:
    """Up to `most` that raise the outcome and as many that lower it, by their total over the notes, which are by row.

    A phrase is passed over if most of its mentions overlap those of a stronger one.
    """
    rows = np.repeat(list(notes), [len(note.scores) for note in notes.values()])
    spans, scores, contexts, follows = (
        np.concatenate([getattr(note, name) for note in notes.values()])
        for name in ("spans", "scores", "contexts", "follows")
    )
    words = [note.text[start:end].casefold() for note in notes.values() for start, end in note.spans.tolist()]
    candidates = _whole(dict(_shared(words, contexts.tolist(), follows.tolist(), patients[rows].tolist())))
    places = {key: np.add.outer(starts, np.arange(len(key) - 1)) for key, starts in candidates.items()}
    totals = {key: float(scores[own].sum()) for key, own in places.items()}

    def mentions(key: Key) -> list[Effect]:
        return [
            Effect(int(rows[own[0]]), Span(int(spans[own[0], 0]), int(spans[own[-1], 1])), float(scores[own].sum()))
            for own in places[key]
        ]

    def spelt(key: Key) -> str:
        """With the fewest capitals that any note gives it."""
        typed = (mention.span.quote(notes[mention.row].text) for mention in mentions(key))
        return min(typed, key=lambda form: sum(map(str.isupper, form)))

    taken, room, items = np.zeros(len(words), dtype=bool), {True: most, False: most}, []
    least = _WEAKEST * max(map(abs, totals.values()), default=0)
    for key in sorted(totals, key=lambda key: -abs(totals[key])):
        raises = totals[key] > 0
        if abs(totals[key]) > least and room[raises] and taken[places[key]].any(axis=1).mean() <= 0.5:
            taken[places[key]], room[raises] = True, room[raises] - 1
            longer = max((own for own in places if key in _parts(own)), key=lambda own: len(places[own]), default=None)
            item = Item.of(spelt(key) + key[0], mentions(key), patients)
            items.append(replace(item, as_in=spelt(longer)) if longer else item)
    return items


def _shared(
    words: list[str], contexts: list[int], follows: list[bool], patients: list[int]
) -> Iterator[tuple[Key, list[int]]]:
    """Each run of words that enough patients share, and where it starts. Only such a run can grow into another."""
    runs: dict[Key, list[int]] = defaultdict(list)
    for start, word in enumerate(words):
        runs[CONTEXTS[contexts[start]], word].append(start)
    for length in range(1, _LONGEST + 1):
        longer = defaultdict(list)
        for key, starts in runs.items():
            if len({patients[start] for start in starts}) >= LEAST_PATIENTS:
                yield key, starts
                for start in starts:
                    if start + length < len(words) and follows[start + length]:
                        longer[(*key, words[start + length])].append(start)
        runs = longer


def _whole(runs: dict[Key, list[int]]) -> dict[Key, list[int]]:
    """Less those that open or close on a stop word, such as "shock and", and the fragments, such as "atrial"."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stop_words = ENGLISH_STOP_WORDS - _CLINICAL
    runs = {
        key: starts
        for key, starts in runs.items()
        if stop_words.isdisjoint((key[1], key[-1]))
        and any(sum(map(str.isalpha, word)) > 1 and word not in stop_words for word in key[1:])
    }
    fragments = {
        part
        for key, starts in runs.items()
        for part in _parts(key)
        if part in runs and len(starts) >= _FRAGMENT * len(runs[part])
    }
    return {key: starts for key, starts in runs.items() if key not in fragments}


def _parts(key: Key) -> Iterator[Key]:
    """The shorter runs within it."""
    return ((key[0], *key[i : i + n]) for n in range(1, len(key) - 1) for i in range(1, len(key) - n + 1))
