"""The words in which measurements and structured records are written out as an admission note."""

from collections.abc import Iterable, Mapping
from typing import Any

from training.data.open_sets.open_cases import case_record

Limit = tuple[float, str] | None
ValueSpec = tuple[str, str, str, Limit, Limit]

# column, name, unit, (low limit, word below it), (high limit, word above it)
VITALS: list[ValueSpec] = [
    ("temperature", "temperature", " C", (36, "hypothermic"), (38.2, "febrile")),
    ("heartrate", "heart rate", "", (50, "bradycardic"), (110, "tachycardic")),
    ("meanbp", "mean arterial pressure", " mmHg", (60, "hypotensive"), (130, "hypertensive")),
    ("respiratoryrate", "respiratory rate", "", (8, "bradypneic"), (28, "tachypneic")),
]
LABS: list[ValueSpec] = [
    ("wbc", "WBC", "", (4, "leukopenia"), (12, "leukocytosis")),
    ("hematocrit", "hematocrit", "%", (30, "anemia"), None),
    ("sodium", "sodium", "", (133, "hyponatremia"), (147, "hypernatremia")),
    ("bun", "BUN", "", None, (30, "azotemia")),
    ("creatinine", "creatinine", "", None, (1.5, "renal impairment")),
    ("glucose", "glucose", "", (70, "hypoglycemia"), (200, "hyperglycemia")),
    ("albumin", "albumin", "", (3, "hypoalbuminemia"), None),
    ("bilirubin", "bilirubin", "", None, (2, "hyperbilirubinemia")),
    ("ph", "pH", "", (7.32, "acidemia"), (7.48, "alkalemia")),
    ("pao2", "PaO2", "", (60, "hypoxemia"), None),
    ("pco2", "PaCO2", "", (30, "hypocapnia"), (50, "hypercapnia")),
]


def number(row: Mapping[str, str | float], column: str) -> float | None:
    """The value, or None where it is empty or eICU's -1."""
    value = float(row.get(column) or -1)
    return None if value < 0 else value


def measurements(row: Mapping[str, str | float], specs: Iterable[ValueSpec]) -> str:
    parts = []
    for column, name, unit, low, high in specs:
        value = number(row, column)
        if value is None:
            continue
        part = f"{name} {round(value, 2):g}{unit}"
        if low and value < low[0]:
            part += f" ({low[1]})"
        elif high and value > high[0]:
            part += f" ({high[1]})"
        parts.append(part)
    return ", ".join(parts)


def coma_score(gcs: int) -> str:
    state = "comatose" if gcs <= 8 else "altered mental status" if gcs <= 13 else "alert"
    return f"GCS {gcs} ({state})."


def sentence(title: str, body: str) -> str:
    return f"{title}: {body}." if body else ""


def note_text(sections: Mapping[str, str]) -> str:
    return "\n\n".join(f"{title}: {body}" for title, body in sections.items() if body)


def rendered_case(source: str, key: object, sections: Mapping[str, list[str]], died: int, days: int) -> dict[str, Any]:
    """For a source in which each record is a patient."""
    patient = f"{source}-{key}"
    text = note_text({title: " ".join(filter(None, parts)) for title, parts in sections.items()})
    return case_record(patient, source, patient, text, died, None if died or days <= 0 else days)
