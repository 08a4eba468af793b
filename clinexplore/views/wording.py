"""How numbers and outcomes are put into words, on the page and in the terminal alike."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from clinexplore.explain import INTEGRATED_GRADIENTS, RELEVANCE, TOLERANCE
from clinexplore.outcomes.ensemble_file import Calibration
from clinexplore.outcomes.explanation import Explanation
from clinexplore.outcomes.prediction import TaskPrediction
from clinexplore.outcomes.tasks import TaskDefinition

NOTICE = "For research and teaching, not for patient care."
METHOD_TITLES = {RELEVANCE: "Relevance propagation", INTEGRATED_GRADIENTS: "Integrated gradients"}
WARNING_TITLES = {
    "outcome_stated": "The outcome is stated",
    "care_limited": "Treatment is limited",
    "out_of_scope": "Outside what the models know",
}


def score(value: float) -> str:
    """An uncalibrated number, which never gets a percent sign."""
    return f"{value:.3f}" if value < 0.0095 or value > 0.99 else f"{value:.2f}"


def percent(value: float) -> str:
    if not 0.001 <= value <= 0.99:
        return "<0.1%" if value < 0.001 else ">99%"
    return f"{value:.1%}" if value < 0.0995 else f"{value:.0%}"


def value(result: TaskPrediction, label: int) -> str:
    return (percent if result.calibration else score)(result.probabilities[label])


def signed(amount: float) -> str:
    return f"{amount:+.{2 if abs(amount) >= 0.095 else 3}f}".replace("-", "−")


def short_outcome(task: TaskDefinition, label: int, in_a_sentence: bool = False) -> str:
    """As in "Death", "Stay > 14 days" or "icu_transfer = yes"."""
    title = task.in_a_sentence(task.short_title) if in_a_sentence else task.short_title
    if title == task.name:
        return f"{title} = {task.class_names[label]}"
    return title if task.is_binary else f"{title} {task.class_names[label]}"


def event_title(task: TaskDefinition) -> str:
    """Of a binary task. A column's name alone does not say which of its values the number is for."""
    return short_outcome(task, 1) if task.title == task.name else task.title


def calibration(result: TaskPrediction) -> str:
    if result.calibration:
        return f"Calibrated on {result.calibration.population}."
    cause = " The calibration does not hold for these windows or weights." if result.calibration_lapsed else ""
    return f"Not calibrated: a score from 0 to 1 that ranks notes, not a risk.{cause}"


def unless_said(population: str | None, fit: Calibration | None) -> str | None:
    """A model that was trained and calibrated on one cohort need not name it twice."""
    return None if fit and f"{fit.population},".startswith(f"{population},") else population


def training(result: TaskPrediction) -> str:
    """Which members ran, and what each learnt from."""
    groups: dict[str | None, list[str]] = {}
    for member in result.members:
        groups.setdefault(member.trained_on, []).append(member.name)
    return "; ".join(
        f"{listed(names)}, " + (f"trained on {data}" if data else "training data not stated")
        for data, names in groups.items()
    )


def completeness(explanation: Explanation) -> str:
    """How far the scores account for the prediction."""
    total, change = signed(explanation.total), signed(explanation.change)
    if explanation.method == RELEVANCE:
        return (
            f"The scores add up to {total}, and the output is {change}. Relevance does not add up exactly: the models' "
            "biases, positions and special tokens keep a part. It ranks the words, and is never rescaled."
        )
    fewest, most = min(explanation.steps), max(explanation.steps)
    missed = f" That misses the aim of {TOLERANCE:.0%}." if explanation.relative_error > TOLERANCE else ""
    return (
        f"The scores add up to {total}, and should add up to {change}, the change from the baseline. Counted chunk by "
        f"chunk, so that nothing cancels, the error is {explanation.error:.3f}, or {explanation.relative_error:.1%}, "
        f"after {most if fewest == most else f'{fewest} to {most}'} steps a chunk.{missed}"
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def without_path(model: str) -> str:
    """A hub name, or a folder's own name. A model may have been trained elsewhere, so the folder need not exist."""
    return model if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) else PureWindowsPath(model).name


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def share(weight: float) -> str:
    return "<1%" if weight < 0.005 else f"{weight:.0%}"


def printable(line: str) -> str:
    """One line, with no character that could steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
