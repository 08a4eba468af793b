"""The values that were read and the bedside scores in words, for the page and the terminal alike."""

from clinexplore.notes.bedside import (
    CONSCIOUSNESS,
    GRAVE_FROM,
    OXYGEN,
    SHOCK_INDEX,
    BedsideScore,
    BedsideScores,
    Finding,
)
from clinexplore.notes.measurements import QUANTITIES, Measurement, Measurements
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span
from clinexplore.outcomes.prediction import Prediction
from clinexplore.views import wording

FINDING_TITLES = {OXYGEN: "Breathing", CONSCIOUSNESS: "Consciousness"}
WHICH_COUNTS = "Of several mentions the most abnormal counts, so a score may mix different times."
FOR_ADULTS = "The ranges and scores are for adults, and this patient is a child."

_STATES = {OXYGEN: ("room air", "on oxygen"), CONSCIOUSNESS: ("alert", "altered")}
_INPUTS = {"gcs": "consciousness", OXYGEN: "air or oxygen", "spo2": "SpO2", "systolic_bp": "systolic pressure"}
_PRESSURES = ("systolic_bp", "diastolic_bp")
_SERIOUS_RISK = (0.05, 0.15)  # twice the base rate, but within these
_SERIOUS_SCORE = 0.5


def has_values(measurements: Measurements) -> bool:
    """An age alone is not worth a table."""
    return bool(measurements.unclear or measurements.used.keys() - {"age"})


def number(measurement: Measurement) -> str:
    """With every digit that was read, so that a value never seems to be on the wrong side of its flag."""
    least = {"temperature": 1, "ph": 2}.get(measurement.name)
    if least and round(measurement.value, least) == measurement.value:
        return f"{measurement.value:.{least}f}"
    return f"{measurement.value:g}"


def amount(measurement: Measurement) -> str:
    return f"{number(measurement)} {measurement.unit}".rstrip()


def flag(measurement: Measurement) -> str | None:
    side = measurement.abnormal
    return side and (f"critically {side}" if measurement.dangerous else side)


def source(note: Note, measurement: Measurement) -> Span:
    """Its words, with the other half of a blood pressure, which says little alone."""
    start, end = measurement.span
    if measurement.name in _PRESSURES:
        for other in note.measurements.found:
            if other.name in _PRESSURES and other is not measurement:
                if other.span.start == end + 1 and note.text[end] == "/":
                    return Span(start, other.span.end)
                if other.span.end == start - 1 and note.text[start - 1] == "/":
                    return Span(other.span.start, end)
    return measurement.span


def state(finding: Finding) -> str:
    return _STATES[finding.name][finding.present]


def score_title(score: BedsideScore) -> str:
    return wording.capitalised(score.name) if score.name == SHOCK_INDEX else score.name


def score_value(score: BedsideScore) -> str:
    if score.value is None:
        return "–"
    return f"{score.value:.2f}" if score.name == SHOCK_INDEX else f"{score.value:g}"


def score_amount(score: BedsideScore) -> str:
    return f"at least {score_value(score)}" if score.missing and score.value is not None else score_value(score)


def grave_from(score: BedsideScore) -> str:
    return f"{GRAVE_FROM[score.name]} or more"


def workings(score: BedsideScore, scores: BedsideScores) -> str | None:
    """What the score is made of."""
    if score.value is None:
        return None
    if score.name == SHOCK_INDEX:
        inputs = " ÷ ".join(map(number, scores.paired))
        return f"Heart rate ÷ systolic pressure{f': {inputs}' if inputs else ''}."
    parts = [f"{_input(name)}\N{NO-BREAK SPACE}{points}" for name, points in score.points.items() if points]
    return f"Points: {', '.join(parts)}.".replace(_INPUTS[OXYGEN], "oxygen") if parts else None


def gaps(score: BedsideScore, scores: BedsideScores, measurements: Measurements) -> str | None:
    if score.missing:
        return f"Missing: {', '.join(map(_input, score.missing))}."
    if score.name == SHOCK_INDEX and measurements.found and not scores.paired:
        return "The two are written far apart, and may be from different times."
    return None


def disagreement(prediction: Prediction) -> tuple[str, str] | None:
    """A title and its reason, where the bedside scores are grave and the model's mortality is not."""
    result = next((own for own in prediction.tasks.values() if own.definition.rises_with_severity), None)
    grave = prediction.note.bedside.grave
    if result is None or not grave:
        return None
    listed = ", ".join(f"{score.name} {score_amount(score)}" for score in grave)
    died = result.probabilities[result.headline]
    if result.calibration is None:
        reason = f"{listed}. The model's score is not a risk, so a low one is no reassurance."
        return ("The bedside scores are grave.", reason) if died < _SERIOUS_SCORE else None
    least, most = _SERIOUS_RISK
    if died >= min(max(2 * result.calibration.base_rates[result.headline], least), most):
        return None
    reason = f"{listed}. The model may have missed how ill this patient is."
    return "The bedside scores are grave, and this number is not.", reason


def _input(name: str) -> str:
    return _INPUTS.get(name) or QUANTITIES[name].title.lower()
