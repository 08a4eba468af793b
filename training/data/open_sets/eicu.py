"""Render eICU's tables as admission notes.

There is one case for each hospital stay with a known discharge status. Its text describes the first ICU stay, from
entries made no later than 24 hours after ICU admission. Discharge fields supply the labels and nothing else.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from clinexplore.errors import InputError, quoted
from training.data.open_sets.open_cases import Kinds, Record, case_record, optional_number, read_table
from training.data.open_sets.wording import LABS, VITALS, coma_score, measurements, note_text, number
from training.data.tables import find_table

DAY = 24 * 60  # eICU offsets are minutes from ICU admission

CHRONIC_CONDITIONS = {
    "aids": "AIDS",
    "hepaticfailure": "hepatic failure",
    "lymphoma": "lymphoma",
    "metastaticcancer": "metastatic cancer",
    "leukemia": "leukemia",
    "immunosuppression": "immunosuppression",
    "cirrhosis": "cirrhosis",
    "diabetes": "diabetes",
}
COMA_SCALE = ("eyes", "verbal", "motor")
STAY_COLUMNS: Kinds = {
    **dict.fromkeys("patientunitstayid patienthealthsystemstayid uniquepid gender age apacheadmissiondx".split(), str),
    **dict.fromkeys("unitadmitsource hospitaladmitsource unittype hospitaldischargestatus".split(), str),
    **dict.fromkeys("unitvisitnumber hospitaladmitoffset hospitaldischargeoffset".split(), int),
}
APACHE_VALUES = (*(measure[0] for measure in VITALS + LABS), *COMA_SCALE, "intubated", "vent", "dialysis")
# table -> the column that says when a row was entered (None: first-day summary), and the columns that are rendered
TABLES: dict[str, tuple[str | None, Kinds]] = {
    "admissionDx": ("admitdxenteredoffset", {"admitdxpath": str}),
    "pastHistory": ("pasthistoryenteredoffset", {"pasthistorypath": str}),
    "admissionDrug": ("drugenteredoffset", {"drugname": str}),
    "allergy": ("allergyenteredoffset", {"allergyname": str}),
    "physicalExam": ("physicalexamoffset", {"physicalexampath": str, "physicalexamvalue": str}),
    "apacheApsVar": (None, dict.fromkeys(APACHE_VALUES, optional_number)),
    "apachePredVar": (None, dict.fromkeys(CHRONIC_CONDITIONS, str)),
}


def first_day_rows(path: Path, offset_column: str | None, kinds: Kinds) -> dict[str, list[Record]]:
    """Rows entered within 24 hours, oldest first, keyed by ICU stay."""
    rows = read_table(path, {"patientunitstayid": str, **kinds, **({offset_column: int} if offset_column else {})})
    if offset_column:
        rows = [r for r in rows if int(r[offset_column]) <= DAY]
        rows.sort(key=lambda r: int(r[offset_column]))
    by_stay = defaultdict(list)
    for row in rows:
        by_stay[row["patientunitstayid"]].append(row)
    return by_stay


def unique(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(" ".join(i.split()) for i in items if i))


def present_illness(stay: Record, diagnoses: list[Record], aps: Record) -> str:
    sex = {"Male": "man", "Female": "woman"}.get(stay["gender"], "patient")
    age = "90" if stay["age"].startswith(">") else stay["age"]
    who = f"{age}-year-old {sex}" if age else sex.capitalize()
    origin = (stay["unitadmitsource"] or stay["hospitaladmitsource"]).lower()
    line = f"{who} admitted to the {stay['unittype']}"
    if origin == "direct admit":
        line += " directly"
    elif origin:
        line += f" from the {origin}"
    lines = [line + "."]
    paths = [d["admitdxpath"] for d in diagnoses]
    if any("O.R." in p and p.endswith("|Yes") for p in paths):
        elective = any(p.endswith("|Elective|Yes") for p in paths)
        lines.append(f"Admitted after {'elective' if elective else 'non-elective'} surgery.")
    systems = unique(p.split("|")[-1].lower() for p in paths if "|Organ System|" in p)
    if systems:
        lines.append(f"Primary problem is {', '.join(systems)}.")
    if aps.get("intubated") == "1":
        lines.append("Intubated and mechanically ventilated.")
    elif aps.get("vent") == "1":
        lines.append("Requires ventilatory support.")
    if aps.get("dialysis") == "1":
        lines.append("On dialysis.")
    labs = measurements(aps, LABS)
    if labs:
        lines.append(f"Labs: {labs}.")
    return " ".join(lines)


def medical_history(history: list[Record], predictors: Record) -> str:
    items = []
    for row in history:
        *_, parent, leaf = row["pasthistorypath"].split("/")
        if "Obtain Options" in row["pasthistorypath"]:
            if leaf == "No Health Problems":
                items.append("no known health problems")
        elif parent == "Cancer-Primary Site":
            items.append(f"{leaf} cancer")
        else:
            parent = parent.replace("(R)", "").strip().lower()
            initials = "".join(word[0] for word in parent.split())
            says_it = parent.rstrip("s") in leaf.lower() or leaf.lower().startswith(initials + " ")
            items.append(leaf if says_it else f"{parent} ({leaf})")
    known = " ".join(items).lower()
    items += [
        name
        for column, name in CHRONIC_CONDITIONS.items()
        if predictors.get(column) == "1" and name.lower() not in known
    ]
    return ", ".join(unique(items))


def physical_exam(exam: list[Record], aps: Record) -> str:
    lines = []
    vitals = measurements(aps, VITALS)
    if vitals:
        lines.append(f"Vitals: {vitals}.")
    scores = [score for column in COMA_SCALE if (score := number(aps, column)) is not None]
    if len(scores) == len(COMA_SCALE):
        lines.append(coma_score(int(sum(scores))))
    findings = defaultdict(list)
    for row in exam:  # the first examination only
        if row["physicalexamoffset"] != exam[0]["physicalexamoffset"]:
            break
        path = row["physicalexampath"].split("Physical Exam/Physical Exam/")
        if len(path) < 2:
            continue
        parts = path[1].split("/")
        numeric = any(p in path[1] for p in ("Vital Sign", "Weight and I&O", "Hemodynamic"))
        if numeric or ("GCS" in parts and "Mental Status" not in parts):
            continue
        value = row["physicalexamvalue"]
        if value.lower() == value and " " not in value and len(parts) > 2:
            topic = next((p for p in reversed(parts[1:-1]) if p not in value and not p.startswith("(")), "")
            value = f"{topic.lower()} {value}"
        findings[parts[0]].append(value)
    lines += [f"{system}: {', '.join(unique(v))}." for system, v in sorted(findings.items())]
    return " ".join(lines)


def render(stay: Record, rows: dict[str, list[Record]]) -> str:
    aps = next(iter(rows["apacheApsVar"]), {})
    predictors = next(iter(rows["apachePredVar"]), {})
    sections = {
        "CHIEF COMPLAINT": stay["apacheadmissiondx"],
        "PRESENT ILLNESS": present_illness(stay, rows["admissionDx"], aps),
        "MEDICAL HISTORY": medical_history(rows["pastHistory"], predictors),
        "MEDICATION ON ADMISSION": ", ".join(unique(r["drugname"].lower() for r in rows["admissionDrug"])),
        "ALLERGIES": ", ".join(unique(r["allergyname"].lower() for r in rows["allergy"])),
        "PHYSICAL EXAM": physical_exam(rows["physicalExam"], aps),
    }
    return note_text(sections)


def cases(folder: Path) -> Iterator[dict[str, Any]]:
    if folder.is_file():
        raise InputError(f"{quoted(folder)} is a file. Give the folder that holds the tables.")
    tables = {name: first_day_rows(find_table(folder, [name]), *columns) for name, columns in TABLES.items()}
    hospital_stays = defaultdict(list)
    for row in read_table(find_table(folder, ["patient"]), STAY_COLUMNS):
        hospital_stays[row["patienthealthsystemstayid"]].append(row)
    for stay_id, unit_stays in sorted(hospital_stays.items()):
        stay = min(unit_stays, key=lambda r: (int(r["unitvisitnumber"]), -int(r["hospitaladmitoffset"])))
        if stay["hospitaldischargestatus"] not in ("Alive", "Expired"):
            continue
        died = int(stay["hospitaldischargestatus"] == "Expired")
        minutes = int(stay["hospitaldischargeoffset"]) - int(stay["hospitaladmitoffset"])
        days = None if died or minutes <= 0 else round(minutes / DAY, 4)
        text = render(stay, {name: table[stay["patientunitstayid"]] for name, table in tables.items()})
        yield case_record(f"eicu-{stay_id}", "eicu_demo", stay["uniquepid"], text, died, days)
