"""Render the first ICU day of each record of the 2012 PhysioNet challenge as an admission note."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinexplore.errors import InputError, quoted
from training.data.open_sets.open_cases import Kinds, read_table
from training.data.open_sets.wording import LABS, VITALS, ValueSpec, coma_score, measurements, rendered_case, sentence

# source column -> (eICU column, a normal value)
PARAMETERS: dict[str, tuple[str, float]] = {
    "Temp": ("temperature", 37),
    "HR": ("heartrate", 75),
    "MAP": ("meanbp", 90),
    "NIMAP": ("meanbp", 90),
    "RespRate": ("respiratoryrate", 16),
    "WBC": ("wbc", 8),
    "HCT": ("hematocrit", 42),
    "Na": ("sodium", 140),
    "BUN": ("bun", 0),
    "Creatinine": ("creatinine", 0),
    "Glucose": ("glucose", 110),
    "Albumin": ("albumin", 5),
    "Bilirubin": ("bilirubin", 0),
    "pH": ("ph", 7.4),
    "PaO2": ("pao2", 600),
    "PaCO2": ("pco2", 40),
    "GCS": ("gcs", 15),
    "Lactate": ("lactate", 0),
    "Platelets": ("platelets", 2000),
}
PLAUSIBLE = {"temperature": (28, 43), "heartrate": (20, 250), "meanbp": (30, 180), "ph": (6.5, 8), "pao2": (20, 700)}
MORE_LABS: list[ValueSpec] = [
    ("lactate", "lactate", "", None, (2.5, "hyperlactatemia")),
    ("platelets", "platelets", "", (100, "thrombocytopenia"), None),
]
OUTCOME_COLUMNS: Kinds = {"RecordID": str, "In-hospital_death": int, "Length_of_stay": int}
UNITS: dict[float | None, str] = {
    1: "coronary care unit",
    2: "cardiac surgery recovery unit",
    3: "medical ICU",
    4: "surgical ICU",
}


def hour(time: str) -> int:
    return int(time.split(":")[0])


def cases(folder: Path) -> Iterator[dict[str, Any]]:
    outcomes = {r["RecordID"]: r for f in folder.glob("Outcomes-*.txt") for r in read_table(f, OUTCOME_COLUMNS)}
    records = sorted(folder.glob("set-*/*.txt"))
    if not records:
        raise InputError(f"{quoted(folder)} has no records: they are the .txt files of set-a, set-b or set-c.")
    for path in records:
        if path.stem not in outcomes:
            raise InputError(f"No Outcomes-*.txt in {quoted(folder)} has the record {quoted(path)}.")
        first: dict[str, float] = {}
        worst: dict[str, float] = {}
        for row in read_table(path, {"Time": hour, "Parameter": str, "Value": float}):
            if hour(row["Time"]) >= 24:
                continue
            value = float(row["Value"])
            first.setdefault(row["Parameter"], value)
            if row["Parameter"] in PARAMETERS:
                name, normal = PARAMETERS[row["Parameter"]]
                low, high = PLAUSIBLE.get(name, (0.01, 5000))
                if low <= value <= high and abs(value - normal) >= abs(worst.get(name, normal) - normal):
                    worst[name] = value
        if not {"Age", "Gender"} <= first.keys():
            raise InputError(f"The record {quoted(path)} lacks Age or Gender.")
        unit = UNITS.get(first.get("ICUType"), "ICU")
        sex = {0.0: "woman", 1.0: "man"}.get(first["Gender"], "patient")
        gcs = int(worst.get("gcs", 0))
        outcome = outcomes[path.stem]
        sections = {
            "PRESENT ILLNESS": [
                f"{first['Age']:g}-year-old {sex} admitted to the {unit}.",
                "Mechanically ventilated." if first.get("MechVent") == 1 else "",
                sentence("Labs", measurements(worst, LABS + MORE_LABS)),
            ],
            "PHYSICAL EXAM": [sentence("Vitals", measurements(worst, VITALS)), coma_score(gcs) if gcs else ""],
        }
        died, days = int(outcome["In-hospital_death"]), int(outcome["Length_of_stay"])
        yield rendered_case("physionet2012", path.stem, sections, died, days)
