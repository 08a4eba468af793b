"""Render as admission notes the SUPPORT2 patients who joined the study on their first day in hospital."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from training.data.open_sets.open_cases import Kinds, optional_number, read_table
from training.data.open_sets.wording import LABS, VITALS, measurements, rendered_case, sentence

MEASURES = {
    "temp": "temperature",
    "hrt": "heartrate",
    "meanbp": "meanbp",
    "resp": "respiratoryrate",
    "wblc": "wbc",
    "sod": "sodium",
    "bun": "bun",
    "crea": "creatinine",
    "glucose": "glucose",
    "alb": "albumin",
    "bili": "bilirubin",
    "ph": "ph",
}
DISEASES = {
    "ARF/MOSF w/Sepsis": "Acute respiratory failure or multiple organ failure with sepsis",
    "MOSF w/Malig": "Multiple organ failure with malignancy",
    "CHF": "Congestive heart failure",
    "COPD": "COPD exacerbation",
}
COLUMNS: Kinds = {
    **dict.fromkeys(("sex", "dzgroup", "diabetes", "dementia", "ca"), str),
    **dict.fromkeys(("hday", "num.co", "hospdead", "slos"), int),
    **dict.fromkeys((*MEASURES, "scoma"), optional_number),
    "age": float,
}


def cases(path: Path) -> Iterator[dict[str, Any]]:
    for key, row in enumerate(read_table(path, COLUMNS), start=1):
        if row["hday"] != "1":
            continue  # joined the study later in the hospital stay
        values = {
            name: round(float(row[column]), 2 if name == "ph" else 1)
            for column, name in MEASURES.items()
            if row[column]
        }
        history = [name for name in ("diabetes", "dementia") if row[name] == "1"]
        history += {"yes": ["cancer"], "metastatic": ["metastatic cancer"]}.get(row["ca"], [])
        coma = float(row["scoma"] or 0)
        sex = "man" if row["sex"] == "male" else "woman"
        sections = {
            "CHIEF COMPLAINT": [DISEASES.get(row["dzgroup"], row["dzgroup"].capitalize())],
            "PRESENT ILLNESS": [
                f"{int(float(row['age']))}-year-old {sex} admitted to hospital.",
                sentence("Labs", measurements(values, LABS)),
            ],
            "MEDICAL HISTORY": [", ".join([*history, f"{row['num.co']} comorbidities"])],
            "PHYSICAL EXAM": [
                sentence("Vitals", measurements(values, VITALS)),
                "Comatose." if coma >= 40 else "Altered mental status." if coma else "Alert.",
            ],
        }
        yield rendered_case("support2", key, sections, int(row["hospdead"]), int(row["slos"]))
