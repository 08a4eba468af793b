"""Results as plain text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from clinexplore.explain.explanation import Explanation
from clinexplore.outcomes.prediction import Prediction, TaskPrediction
from clinexplore.outcomes.tasks import MORTALITY, TITLES
from clinexplore.views import wording

if TYPE_CHECKING:
    from clinexplore.similarity.similarity import Similarity


def printable(line: str) -> str:
    """One line, with no character that could steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in line)


def prediction_text(prediction: Prediction) -> str:
    note = prediction.note
    lines = [f"Ensemble: {prediction.ensemble}. {wording.NOTICE}"]
    for warning in prediction.warnings:
        quoted = f' "{warning.span.quote(note.text)}":' if warning.span else ""
        lines.append(f"Warning ({warning.code}):{quoted} {warning.message}")
    for section, reason in zip(note.sections, note.left_out, strict=True):
        if reason:
            lines.append(f"Left out: {section.title} ({reason})")
    for result in prediction.tasks.values():
        lines += ["", *_task_lines(result)]
    return "\n".join(map(printable, lines))


def _task_lines(result: TaskPrediction) -> Iterator[str]:
    shown = [result.headline] if result.task == MORTALITY else range(len(result.labels))
    yield TITLES[result.task] + ("" if result.task == MORTALITY else ", given survival")
    for label in shown:
        rate = result.calibration and f"(base rate {wording.percent(result.calibration.base_rates[label])})"
        yield f"  {result.labels[label]:<10} {wording.value(result, label):>6}  {rate or '(score)'}"
    yield f"  {wording.calibration(result)}"
    yield f"  Models: {wording.training(result)}."
    if result.population:
        yield f"  Population: {result.population}."
    if result.caveat:
        yield f"  {result.caveat}"
    yield f"  Scores for '{result.labels[result.headline]}', before calibration:"
    for member in result.members:
        chunks = " ".join(wording.score(chunk.probabilities[result.headline]) for chunk in member.chunks)
        by_chunk = f"  by chunk: {chunks}" if len(member.chunks) > 1 else ""
        yield f"    {member.name:<12} {wording.score(member.probabilities[result.headline])}{by_chunk}"
    if result.explanation:
        yield from _explanation_lines(result.explanation)


def _explanation_lines(explanation: Explanation) -> Iterator[str]:
    yield f"  What the models used, which is not what causes the outcome ({explanation.method}, {explanation.unit}):"
    for phrases in explanation.top_phrases(5):
        for phrase, amount in phrases:
            yield f"    {amount:+.3f}  {phrase.of(explanation.note.text)}"
    yield f"    {explanation.formatting_total:+.3f}  (formatting)"
    yield f"  {wording.completeness(explanation)}"


def similarity_text(similarity: "Similarity") -> str:
    texts = similarity.sentences.texts
    lines = [f"Encoder: {similarity.encoder}. {wording.count(len(texts), 'sentence')}; --json gives every cosine."]
    lines += [
        f"Sentence {i + 1} is longer than the encoder reads; only its start counts." for i in similarity.truncated
    ]
    for first, second, cosine in similarity.closest_pairs(10):
        lines += ["", f"{cosine:5.2f}  {first + 1:>3}. {texts[first]}", f"{'':5}  {second + 1:>3}. {texts[second]}"]
    return "\n".join(map(printable, lines))
