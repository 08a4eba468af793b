"""Attribute each chunk alone, then weight and sum the scores onto the note's words."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from clinexplore.errors import ModelError
from clinexplore.explain.explanation import Explanation, Target
from clinexplore.explain.methods import IntegratedGradients, Method
from clinexplore.notes.phrases import split_phrases
from clinexplore.notes.spans import merge
from clinexplore.notes.words import split_words
from clinexplore.outcomes.chunking import Chunk
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.prediction import Prediction
from clinexplore.outcomes.tasks import Task


class _Part(NamedTuple):
    """One member's one chunk, and its share of what is explained."""

    member: str
    chunk: int
    weight: float


class _WordScores(NamedTuple):
    first_word: int
    scores: NDArray[np.float64]
    change: float


class Explainer:
    """Explains one prediction, and keeps each chunk's scores so that no chunk is attributed twice."""

    def __init__(self, ensemble: Ensemble, prediction: Prediction, method: Method | None = None) -> None:
        self.ensemble, self.prediction, self.method = ensemble, prediction, method or IntegratedGradients()
        self._words = split_words(prediction.note)
        self._phrases = split_phrases(prediction.note, self._words)
        self._starts, self._ends = np.array([word.span for word in self._words]).T.copy()
        self._chunks: dict[str, list[Chunk]] = {}
        self._done: dict[Target, _WordScores] = {}

    def explained(self, progress: bool = False) -> Prediction:
        """The prediction, with an explanation of death and of the likeliest stay."""
        tasks = {
            task: replace(result, explanation=self.explain(Target(task, result.headline), progress))
            for task, result in self.prediction.tasks.items()
        }
        return replace(self.prediction, tasks=tasks)

    def explain(self, target: Target, progress: bool = False) -> Explanation:
        missing = self.missing(target)
        for key in tqdm(
            missing, f"Explaining {target.task}", leave=False, unit="chunk", disable=None if progress else True
        ):
            self._attribute(key)
        return self.so_far(target)

    def missing(self, target: Target) -> list[Target]:
        """The chunks that the target still lacks, going down the note."""
        return [key for part in self._parts(target) if (key := _key(target, part)) not in self._done]

    def advance(self, target: Target) -> None:
        """Attribute the next chunk that the target lacks."""
        if missing := self.missing(target):
            self._attribute(missing[0])

    def so_far(self, target: Target) -> Explanation:
        """The explanation from the chunks that are done. It calls no model."""
        parts, result = self._parts(target), self.prediction.tasks[target.task]
        done = [(part.weight, self._done[key]) for part in parts if (key := _key(target, part)) in self._done]
        scores = np.zeros(len(self._words))
        for weight, chunk in done:
            scores[chunk.first_word : chunk.first_word + len(chunk.scores)] += weight * chunk.scores
        chunks = {member.name: member.chunks for member in result.members}
        return Explanation(
            target=target,
            label=result.labels[target.label],
            method=self.method.name,
            method_description=self.method.description,
            unit="log-odds" if result.average == "logits" else "probability",
            note=self.prediction.note,
            spans=merge(span for part in parts for span in chunks[part.member][part.chunk].spans),
            words=self._words,
            phrases=self._phrases,
            scores=scores.tolist(),
            change=sum(weight * chunk.change for weight, chunk in done),
            error=sum(weight * abs(float(chunk.scores.sum()) - chunk.change) for weight, chunk in done),
            chunks_done=len(done),
            chunks=len(parts),
        )

    def _parts(self, target: Target) -> list[_Part]:
        found = [
            (
                chunk.spans[0].start,
                _Part(
                    member.name,
                    i,
                    (1 if target.member else member.weight) * (chunk.weight if target.chunk is None else 1),
                ),
            )
            for member in self.prediction.tasks[target.task].members
            for i, chunk in enumerate(member.chunks)
            if target.member in (None, member.name) and target.chunk in (None, i)
        ]
        return [part for _, part in sorted(found)]

    def _attribute(self, key: Target) -> None:
        assert key.member is not None and key.chunk is not None
        member, result = self.ensemble.members[key.member], self.prediction.tasks[key.task]
        if member.name not in self._chunks:
            windows = next(m.windows for m in result.members if m.name == member.name)
            self._chunks[member.name] = member.chunks(self.prediction.note, windows)
        chunk = self._chunks[member.name][key.chunk]

        def quantity(by_task: dict[Task, torch.Tensor]) -> torch.Tensor:
            logits = by_task[key.task]
            if result.average == "probabilities":
                return logits.softmax(-1)[:, key.label]
            # A logit means nothing alone. Its lead over the others' mean does, and stays linear as chunks are averaged.
            own = logits[:, key.label]
            return own - (logits.sum(-1) - own) / (logits.shape[1] - 1)

        try:
            tokens = self.method.attribute(member, chunk, quantity)
        except (NotImplementedError, TypeError):
            raise ModelError(f"{member.name} cannot be explained: it does not take embeddings as input.") from None
        self._done[key] = _WordScores(*self._onto_words(chunk, tokens.scores), tokens.change)

    def _onto_words(self, chunk: Chunk, token_scores: list[float]) -> tuple[int, NDArray[np.float64]]:
        """A token's score is shared by the words that it touches. White space gives its score to the next word."""
        first = np.searchsorted(self._ends, chunk.offsets[:, 0], side="right").clip(max=len(self._words) - 1)
        stop = np.maximum(np.searchsorted(self._starts, chunk.offsets[:, 1]), first + 1)
        base = int(first.min())
        scores = np.zeros(stop.max() - base)
        for start, end, score in zip(first, stop, token_scores, strict=True):
            scores[start - base : end - base] += score / (end - start)
        return base, scores


def _key(target: Target, part: _Part) -> Target:
    return target._replace(member=part.member, chunk=part.chunk)
