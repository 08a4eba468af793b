"""Attribute each chunk alone, then weight and sum the scores onto the note's words."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from clinexplore.documents.reading import read_pasted
from clinexplore.explain import RELEVANCE, Work, check_method, finish
from clinexplore.explain.integrated_gradients import IntegratedGradients
from clinexplore.explain.relevance import Relevance
from clinexplore.explain.votes import Votes
from clinexplore.notes.note import read_note
from clinexplore.notes.phrases import split_phrases, split_words
from clinexplore.notes.spans import merge
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.explanation import Explanation, Target
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.members.interface import Member, Method, TokenScores
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.prediction import Prediction
from clinexplore.outcomes.tasks import Task


class ExplainableEnsemble(Ensemble):
    """Made by `clinexplore.load_ensemble`. Its `name` and `predict` are public; the rest is internal."""

    def predict(
        self, text: str, sections: str = "admission", explain: bool = False, method: str | None = None
    ) -> Prediction:
        """Predict from a note. `sections` is "admission", "benchmark" or "all"; `explain` adds attributions.

        Their `method` is "relevance_propagation", the default, or "integrated_gradients".

        >>> import clinexplore
        >>> note = "HPI: 79M with fever and confusion. He is hypotensive despite fluids."
        >>> result = clinexplore.load_ensemble("open").predict(note, explain=True).to_dict()
        >>> words = result["tasks"]["mortality"]["explanation"]["words"]
        >>> [note[word["start"] : word["end"]] for word in words[:5]]
        ['HPI', ':', '79M', 'with', 'fever']
        """
        check_method(method)
        document = read_pasted(text)
        memory = ChunkMemory().keeping() if explain or method else None
        prediction = self.predict_note(read_note(document.text, sections), memory=memory).taken_from(document)
        return Explainer(self, prediction, method, memory).explained() if memory else prediction


class _WordScores(NamedTuple):
    first_word: int
    scores: NDArray[np.float64]
    change: float
    steps: int


class Explainer:
    """Explains one prediction, and keeps each chunk's scores so that no chunk is attributed twice."""

    def __init__(
        self,
        ensemble: Ensemble,
        prediction: Prediction,
        method: Method | str | None = None,
        memory: ChunkMemory | None = None,
    ) -> None:
        self.ensemble, self.prediction, self.memory = ensemble, prediction, memory or ChunkMemory()
        self.votes = Votes(ensemble, prediction, self.memory)
        self._kept = self.memory.take_kept()
        self.methods = {task: self._choose(method, task) for task in prediction.tasks}
        self._words = split_words(prediction.note)
        self._phrases = split_phrases(prediction.note, self._words)
        self._starts, self._ends = np.array([word.span for word in self._words]).T.copy()
        self._done: dict[Target, _WordScores] = {}

    @property
    def headlines(self) -> list[Target]:
        """Each task's event, or its likeliest class."""
        return [Target(task, result.headline) for task, result in self.prediction.tasks.items()]

    def explained(self, progress: bool = False) -> Prediction:
        """The prediction, with an explanation of each of its headlines."""
        with tqdm(desc="Explaining", leave=False, unit="chunk", disable=None if progress else True) as bar:
            for done, total in self.work(self.headlines):
                bar.total = total
                bar.update(done - bar.n)
        tasks = {t.task: replace(self.prediction.tasks[t.task], explanation=self.so_far(t)) for t in self.headlines}
        return replace(self.prediction, tasks=tasks)

    def explain(self, target: Target) -> Explanation:
        finish(self.work([target]))
        return self.so_far(target)

    def work(self, targets: Sequence[Target]) -> Work[None]:
        """Attribute the chunks that the targets lack, going down the note. The targets share each pass."""
        try:
            yield from self._attribute(targets)
        finally:
            self._kept.clear()  # what is left would take the room of other visitors' activations

    def _attribute(self, targets: Sequence[Target]) -> Work[None]:
        passes: dict[Hashable, list[Target]] = {}
        for key in (key for target in targets for key in self.missing(target)):
            passes.setdefault((key.member, key.chunk, self.methods[key.task].name), []).append(key)
        for done, keys in enumerate(passes.values()):
            member, chunk, _ = self._address(keys[0])
            objectives = [partial(self._objective, key) for key in keys]
            for found in member.attribute(chunk, objectives, self.methods[keys[0].task]):
                for key, tokens in zip(keys, found, strict=True) if found else ():
                    self.memory.put(*self._address(key), tokens)
                    self._keep(key, tokens)
                yield done + bool(found), len(passes)

    def missing(self, target: Target) -> list[Target]:
        return [vote.key for vote in self.votes.of(target) if self._known(vote.key) is None]

    def so_far(self, target: Target) -> Explanation:
        """The explanation from the chunks that are done. It calls no model."""
        votes, result = self.votes.of(target), self.prediction.tasks[target.task]
        done = [(vote.weight, chunk) for vote in votes if (chunk := self._known(vote.key))]
        scores = np.zeros(len(self._words))
        for weight, chunk in done:
            scores[chunk.first_word : chunk.first_word + len(chunk.scores)] += weight * chunk.scores
        return Explanation(
            target=target,
            label=result.labels[target.label],
            outcome=result.definition.outcomes[target.label],
            method=self.methods[target.task].name,
            without_rules=self._without_rules(target.task),
            unit="log-odds" if result.average == "logits" else "probability",
            note=self.prediction.note,
            spans=merge(span for vote in votes for span in self.votes.chunk(vote.key).spans),
            words=self._words,
            phrases=self._phrases,
            scores=scores.tolist(),
            change=sum(weight * chunk.change for weight, chunk in done),
            movement=sum(weight * abs(chunk.change) for weight, chunk in done),
            error=sum(weight * abs(float(chunk.scores.sum()) - chunk.change) for weight, chunk in done),
            steps=tuple(chunk.steps for _, chunk in done),
            chunks=len(votes),
        )

    def _choose(self, method: Method | str | None, task: Task) -> Method:
        """All the members of a task get one method, since the scores of two methods cannot be added."""
        if not (method is None or isinstance(method, str)):
            return method
        relevance = check_method(method) == RELEVANCE and not self._without_rules(task)
        return Relevance(kept=self._kept) if relevance else IntegratedGradients()

    def _without_rules(self, task: Task) -> tuple[str, ...]:
        members = [member for member in self.ensemble.members.values() if task in member.tasks]
        return tuple(member.name for member in members if not member.describe().has_relevance_rules)

    def _known(self, key: Target) -> _WordScores | None:
        if key not in self._done and (tokens := self.memory.get(*self._address(key))):
            self._keep(key, tokens)
        return self._done.get(key)

    def _address(self, key: Target) -> tuple[Member, Chunk, Hashable]:
        assert key.member is not None
        what: Any = (self.methods[key.task], key.task, key.label)
        return self.ensemble.members[key.member], self.votes.chunk(key), what

    def _objective(self, target: Target, by_task: dict[Task, torch.Tensor]) -> torch.Tensor:
        logits = by_task[target.task]
        if self.prediction.tasks[target.task].average == "probabilities":
            return logits.softmax(-1)[:, target.label]
        # A logit means nothing alone. Its lead over the others' mean does, and stays linear as chunks are averaged.
        own = logits[:, target.label]
        return own - (logits.sum(-1) - own) / (logits.shape[1] - 1)

    def _keep(self, key: Target, tokens: TokenScores) -> None:
        """A token's score is shared by the words that it touches. White space gives its score to the next word."""
        offsets = self.votes.chunk(key).offsets
        first = np.searchsorted(self._ends, offsets[:, 0], side="right").clip(max=len(self._words) - 1)
        stop = np.maximum(np.searchsorted(self._starts, offsets[:, 1]), first + 1)
        base = int(first.min(initial=len(self._words)))
        scores = np.zeros(stop.max(initial=base) - base)
        for start, end, score in zip(first, stop, tokens.scores, strict=True):
            scores[start - base : end - base] += score / (end - start)
        self._done[key] = _WordScores(base, scores, tokens.change, tokens.steps)
