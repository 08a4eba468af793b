"""How well and how fast measurements are read: python -m benchmarks.measurements [--medcalc FILE].

measurements.toml labels forty of the synthetic notes. `--medcalc` is MedCalc-Bench's test set as gzipped JSON lines
with `id`, `text` and `values`; the patterns are developed on one half of it only.
"""

import argparse
import gzip
import hashlib
import json
import math
import re
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinexplore.limits import limits
from clinexplore.notes.measurements import Measurement, find_measurements
from clinexplore.notes.note import read_note

NOTES = Path(__file__).parents[1] / "training/data/judged/notes.synthetic.jsonl.gz"
MEDCALC_NAMES = {
    "age": "age",
    "Temperature": "temperature",
    "Heart Rate or Pulse": "heart_rate",
    "Systolic Blood Pressure": "systolic_bp",
    "Diastolic Blood Pressure": "diastolic_bp",
    "respiratory rate": "respiratory_rate",
    "O₂ saturation percentage": "spo2",
    "Glasgow Coma Score": "gcs",
    "pH": "ph",
    "PaCO₂": "paco2",
    "Bicarbonate": "bicarbonate",
    "Sodium": "sodium",
    "Potassium": "potassium",
    "Glucose": "glucose",
    "Blood Urea Nitrogen (BUN)": "bun",
    "creatinine": "creatinine",
    "Pre-operative creatinine": "creatinine",
    "White blood cell count": "wbc",
    "Hemoglobin": "hemoglobin",
    "Hematocrit": "hematocrit",
    "Platelet count": "platelets",
    "international normalized ratio": "inr",
    "Bilirubin": "bilirubin",
    "Albumin": "albumin",
    "Aspartate aminotransferase": "ast",
    "Alanine aminotransferase": "alt",
}
# Kept apart from the reader's own factors, so that a wrong one there shows.
MEDCALC_FACTORS = {
    ("glucose", "mmol/L"): 18.0,
    ("bun", "mmol/L"): 2.8,
    ("creatinine", "µmol/L"): 1 / 88.4,
    ("bilirubin", "µmol/L"): 1 / 17.1,
    ("albumin", "g/L"): 0.1,
    ("hemoglobin", "g/L"): 0.1,
    ("wbc", "µL"): 1e-3,
    ("wbc", "m^3"): 1e-3,
    ("wbc", "mm^3"): 1e-3,
    ("wbc", "L"): 1e-9,
    ("platelets", "µL"): 1e-3,
    ("platelets", "L"): 1e-9,
}
REPEATED = (
    *("1", "1 ", "1/", "1,", "1->", " ", "\n", "(", "HR ", "BP 120/80 ", "120/80 ", "Na, K, ", "Hct 31->", "7.29/"),
    *("CSF ", "baseline ", "Cr was was ", "Pulse:  88  ", "K 4 (H) ", "lactate" + " " * 60, "78M, T 101 F, Cr 2.9. "),
)


def records(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def read_all(text: str) -> tuple[Measurement, ...]:
    return find_measurements(read_note(text, "all")).found


def agree(read: float, labelled: float) -> bool:
    """To within the rounding of a conversion."""
    return math.isclose(read, labelled, rel_tol=0.002) or read in (round(labelled, 1), round(labelled, 2))


def labelled_notes(show: bool) -> None:
    """Each distinct value of a note counts once."""
    labels = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    count: Counter[str] = Counter()
    for record in records(NOTES):
        if record["id"] not in labels:
            continue
        expected = {(name, value) for name, values in labels[record["id"]].items() for value in values}
        found = {(m.name, m.value) for m in read_all(record["text"])}
        wrong = [(n, v) for n, v in found if not any(n == name and agree(v, value) for name, value in expected)]
        missed = [(n, v) for n, v in expected if not any(n == name and agree(value, v) for name, value in found)]
        count.update(notes=1, found=len(found), wrong=len(wrong), expected=len(expected), missed=len(missed))
        if show and (wrong or missed):
            print(f"  {record['id']}: wrong {wrong}, missed {missed}")
    print(
        f"{count['notes']} labelled notes: precision {1 - count['wrong'] / count['found']:.3f} of {count['found']}, "
        f"recall {1 - count['missed'] / count['expected']:.3f} of {count['expected']}"
    )


def medcalc_values(record: dict[str, Any]) -> Iterator[tuple[str, float, bool]]:
    """With whether the number is in the text at all: some labels are derived, or made up to fill a calculator."""
    numbers = {float(number) for number in re.findall(r"\d+(?:\.\d+)?", re.sub(r",(?=\d{3})", "", record["text"]))}
    for key, given in record["values"].items():
        typed, unit = given if isinstance(given, list) else (given, "")
        if (name := MEDCALC_NAMES.get(key)) and (name != "age" or unit == "years"):
            value = (typed - 32) / 1.8 if "fahr" in unit else typed * MEDCALC_FACTORS.get((name, unit), 1)
            yield name, value, typed in numbers or round(value, 6) in numbers


def medcalc(path: Path, half: str, show: bool) -> None:
    count: Counter[str] = Counter()
    for record in records(path):
        if hashlib.sha256(record["id"].encode()).digest()[-1] % 2 != (half == "test"):
            continue
        found = read_all(record["text"])
        for name, value, stated in set(medcalc_values(record)):
            read = any(m.name == name and agree(m.value, value) for m in found)
            count.update(labelled=1, read=read, stated=stated, stated_and_read=stated and read)
            if show and stated and not read:
                print(f"  {record['id']}: missed {name} {value:g}")
    print(
        f"MedCalc-Bench, {half} half: recall {count['read'] / count['labelled']:.3f} of {count['labelled']} labels, "
        f"and {count['stated_and_read'] / count['stated']:.3f} of the {count['stated']} whose number is in the text"
    )


def seconds(text: str) -> float:
    note = read_note(text, "all")
    start = time.process_time()
    find_measurements(note)
    return time.process_time() - start


def speed() -> None:
    seconds("A first call compiles the patterns: 78M, T 101 F, BP 120/80, Cr 2.9.")
    texts = [record["text"] for record in records(NOTES)][:200]
    print(f"{1e6 * sum(map(seconds, texts)) / sum(map(len, texts)):.1f} ms per 1,000 characters of notes")
    most = limits().characters
    for unit in REPEATED:
        tenth, whole = (seconds(("cough " + unit * size)[:size]) for size in (most // 10, most))
        print(f"{unit[:24]!r} repeated: {whole:.2f} s at the limit, {whole / tenth:.0f} times that at a tenth of it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--medcalc", type=Path)
    parser.add_argument("--half", choices=["development", "test"], default="test")
    parser.add_argument("--errors", action="store_true", help="list each wrong or missed value")
    options = parser.parse_args()
    labelled_notes(options.errors)
    if options.medcalc:
        medcalc(options.medcalc, options.half, options.errors)
    speed()


if __name__ == "__main__":
    main()
