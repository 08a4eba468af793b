"""Real admissions that are published as numbers, written out as short notes: NHAMCS, a Danish hospital, Montefiore's
COVID-19 cohort and PhysioNet 2012. A case's id holds its row's position, so the rows must stay in their order."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from training.data.open_sets.open_cases import Record, case_record, optional_number, read_table

Cases = Iterator[dict[str, Any]]
Forms = Mapping[str, str]  # for each column, how its value is written

# There is no patient id, and a hospital may be sampled in several years.
_NHAMCS_HELD_OUT = {"2018": "val", "2019": "test"}
_NHAMCS_VITALS = {"TEMPF": "T {:.1f} F", "PULSE": "HR {:.0f}", "RESPR": "RR {:.0f}", "POPCT": "SpO2 {:.0f}%"}
_NHAMCS_HISTORY = {
    "ETOHAB": "alcohol misuse", "ALZHD": "dementia", "ASTHMA": "asthma", "CANCER": "cancer", "CEBVD": "stroke or TIA",
    "CKD": "CKD", "COPD": "COPD", "CHF": "CHF", "CAD": "CAD", "DEPRN": "depression", "DIABTYP1": "type 1 diabetes",
    "DIABTYP2": "type 2 diabetes", "DIABTYP0": "diabetes", "ESRD": "ESRD", "HPE": "venous thromboembolism",
    "EDHIV": "HIV", "HYPLIPID": "hyperlipidemia", "HTN": "hypertension", "OBESITY": "obesity", "OSA": "sleep apnea",
    "OSTPRSIS": "osteoporosis", "SUBSTAB": "substance use",
}  # fmt: skip
_NHAMCS_TREATMENT = {
    "BPAP": "started on BiPAP",
    "CENTLINE": "central line placed",
    "CPR": "CPR",
    "ENDOINT": "intubated",
}
_CODE_BOOK_FILLER = re.compile(
    r",? \(?(?:unspecified|unsp|NOS|NEC|not elsewhere classified|init\w*)\b[^,]*|\w*\.\.\.", re.I
)

_DANISH_VITALS = {
    "puls": "HR {:.0f}", "systoliskblodtryk": "SBP {:.0f}", "respirationsfrekvens": "RR {:.0f}",
    "saturation": "SpO2 {:.0f}%", "gcs": "GCS {:.0f}",
}  # fmt: skip
_DANISH_LABS = {
    "hb": "Hb {:.1f} g/dL", "leu": "WBC {:.1f}", "crp": "CRP {:.0f} mg/L", "na": "Na {:.0f}", "k": "K {:.1f}",
    "crea": "creatinine {:.0f} umol/L", "alb": "albumin {:.0f} g/L", "ldh": "LDH {:.0f} U/L",
}  # fmt: skip
_HEMOGLOBIN_G_DL = 1.611  # for each mmol/L

_COVID_VITALS = {"Temp": "T {:.1f} C", "MAP": "MAP {:.0f}", "OsSats": "SpO2 {:.0f}%"}
_COVID_LABS = {
    "WBC": "WBC {:.1f}", "Plts": "platelets {:.0f}", "INR": "INR {:.1f}", "Sodium": "Na {:.0f}", "BUN": "BUN {:.0f}",
    "Creatinine": "creatinine {:.2f} mg/dL", "Glucose": "glucose {:.0f} mg/dL", "AST": "AST {:.0f}",
    "ALT": "ALT {:.0f}", "CrctProtein": "CRP {:.1f} mg/dL",
}  # fmt: skip
_COVID_HISTORY = {
    "MI": "myocardial infarction", "PVD": "peripheral vascular disease", "CHF": "CHF", "CVD": "stroke",
    "DEMENT": "dementia", "COPD": "COPD",
}  # fmt: skip

# The first coma score is often a sedated patient's, so the day's best stands for it.
_ICU_VITALS = {
    "Temp_first": "T {:.1f} C",
    "HR_first": "HR {:.0f}",
    "NISysABP_first": "SBP {:.0f}",
    "GCS_max": "GCS {:.0f}",
}
_ICU_LABS = {
    "Lactate_first": "lactate {:.1f} mmol/L", "pH_first": "pH {:.2f}", "HCO3_first": "bicarbonate {:.0f}",
    "Na_first": "Na {:.0f}", "K_first": "K {:.1f}", "BUN_first": "BUN {:.0f}",
    "Creatinine_first": "creatinine {:.1f} mg/dL", "Bilirubin_first": "bilirubin {:.1f} mg/dL",
    "Albumin_first": "albumin {:.1f} g/dL", "WBC_first": "WBC {:.1f}", "HCT_first": "Hct {:.0f}%",
    "Platelets_first": "platelets {:.0f}",
}  # fmt: skip
_CARDIAC_SURGERY = 2  # its patients arrive cold and sedated, and nearly all recover


def nhamcs(path: Path) -> Cases:
    reasons, diagnoses = ([f"{kind}{k}_TEXT" for k in range(1, 6)] for kind in ("RFV", "DIAG"))
    numbers = ("AGE", "LOS", "BPSYS", "BPDIAS", *_NHAMCS_VITALS)
    words = ("YEAR", "SEX", "ARREMS", *reasons, *diagnoses, *_NHAMCS_HISTORY, *_NHAMCS_TREATMENT)
    kinds = dict.fromkeys(words, str) | dict.fromkeys(numbers, optional_number) | {"died": int}
    for number, row in enumerate(read_table(path, kinds)):
        pressure = _values(row, {"BPSYS": "BP {:.0f}"})
        if pressure and float(row["BPDIAS"] or 0):
            pressure[0] += f"/{float(row['BPDIAS']):.0f}"
        patient = _patient(row["AGE"], "woman" if row["SEX"] == "1" else "man")
        text = _note(
            f"{patient}{', brought by ambulance' if row['ARREMS'] == '1' else ''}.",
            ("Complains of", _code_book(row, reasons[:3])),
            ("PMH", _ticked(row, _NHAMCS_HISTORY)),
            ("Vitals", [*pressure, *_values(row, _NHAMCS_VITALS)]),
            ("In the ED", _ticked(row, _NHAMCS_TREATMENT)),
            ("Assessment", _code_book(row, diagnoses)),
        )
        case = _case("nhamcs", number, text, row["died"], row["LOS"])
        yield case | {"split": _NHAMCS_HELD_OUT.get(row["YEAR"], "train")}


def danish_acute(path: Path) -> Cases:
    kinds = dict.fromkeys(("age", "inddage", *_DANISH_VITALS, *_DANISH_LABS), optional_number)
    for number, row in enumerate(read_table(path, kinds | {"sex": str, "mort30": int})):
        row["hb"] = row["hb"] and str(float(row["hb"]) * _HEMOGLOBIN_G_DL)
        text = _note(
            f"{_patient(row['age'], 'woman' if row['sex'] == 'female' else 'man')}, admitted acutely.",
            ("Vitals", _values(row, _DANISH_VITALS)),
            ("Labs", _values(row, _DANISH_LABS)),
        )
        yield _case("danish_acute", number, text, row["mort30"], row["inddage"])


def montefiore_covid(path: Path) -> Cases:
    kinds = dict.fromkeys(("Age.1", "LOS", *_COVID_VITALS, *_COVID_LABS, *_COVID_HISTORY), optional_number)
    for number, row in enumerate(read_table(path, kinds | {"Death": int})):
        text = _note(
            f"{_patient(row['Age.1'], 'patient')} admitted with COVID-19 in spring 2020.",
            ("PMH", _ticked(row, _COVID_HISTORY)),
            ("Vitals", _values(row, _COVID_VITALS)),
            ("Labs", _values(row, _COVID_LABS)),
        )
        yield _case("montefiore_covid", number, text, row["Death"], row["LOS"])


def physionet2012_values(path: Path) -> Cases:
    numbers = ("Age", "Gender", "ICUType", "MechVent_max", "Length_of_stay", *_ICU_VITALS, *_ICU_LABS)
    for row in read_table(path, dict.fromkeys(numbers, optional_number) | {"RecordID": int, "In-hospital_death": int}):
        if float(row["ICUType"] or 0) != _CARDIAC_SURGERY and row["Age"]:
            patient = _patient(row["Age"], "man" if float(row["Gender"] or 0) == 1 else "woman")
            text = _note(
                f"{patient} admitted to the ICU{', ventilated' if float(row['MechVent_max'] or 0) else ''}.",
                ("Vitals", _values(row, _ICU_VITALS)),
                ("Labs", _values(row, _ICU_LABS)),
            )
            yield _case("physionet2012", row["RecordID"], text, row["In-hospital_death"], row["Length_of_stay"])


def _case(source: str, key: object, text: str, died: str, days: str) -> dict[str, Any]:
    name, stay = f"{source}-{key}", float(days or 0)
    return case_record(name, source, name, text, int(died), None if int(died) or stay <= 0 else stay)


def _patient(age: str, noun: str) -> str:
    return f"{float(age):.0f}-year-old {noun}"


def _values(row: Record, forms: Forms) -> list[str]:
    """All four tables have zeros or negative numbers where nothing was measured."""
    return [form.format(float(row[column])) for column, form in forms.items() if float(row[column] or 0) > 0]


def _ticked(row: Record, names: Forms) -> list[str]:
    return [name for column, name in names.items() if row[column] == "1"]


def _code_book(row: Record, columns: Iterable[str]) -> list[str]:
    labels = (_CODE_BOOK_FILLER.sub("", row[column]).strip(" ,").lower() for column in columns)
    return list(dict.fromkeys(filter(None, labels)))


def _note(opening: str, *lists: tuple[str, list[str]]) -> str:
    return "\n".join([opening, *(f"{title}: {', '.join(items)}." for title, items in lists if items)])
