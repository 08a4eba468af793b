"""Measure the memory and time of `prepare mimic3` on generated downloads, which are removed afterwards.

python -m benchmarks.prepare [--gigabytes 1] [--sections benchmark]
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from training.markdown import markdown_table

HEADINGS = (
    "Allergies",
    "Chief Complaint",
    "History of Present Illness",
    "Past Medical History",
    "Social History",
    "Family History",
    "Physical Exam",
    "Medications on Admission",
    "Brief Hospital Course",
    "Discharge Diagnosis",
)
WORDS = 'the patient had no fever, cough or "chest pain" since [**2150-1-1**] and took 5 mg daily.'.split()
# The words in each section of a summary, and the nursing notes that come with it.
DOWNLOADS = {"Mostly other notes": (200, 34), "Only summaries": (200, 0), "Only short summaries": (40, 0)}


def generate(folder: Path, size: float, words: int, others: int) -> None:
    """Each summary has its own text and its own admission, so that none is dropped."""
    draw = random.Random(0)
    bodies = [textwrap.fill(" ".join(draw.choices(WORDS, k=words)), 70) for _ in range(200)]
    with (
        open(folder / "NOTEEVENTS.csv", "w", newline="") as notes,
        open(folder / "ADMISSIONS.csv", "w") as admissions,
    ):
        writer = csv.writer(notes, lineterminator="\n")
        writer.writerow("ROW_ID SUBJECT_ID HADM_ID CHARTDATE CATEGORY DESCRIPTION ISERROR TEXT".split())
        admissions.write("SUBJECT_ID,HADM_ID,ADMITTIME,DISCHTIME,ADMISSION_TYPE,HOSPITAL_EXPIRE_FLAG\n")
        number = 0
        while notes.tell() < size:
            number += 1
            patient, left = number * 3 // 4, f"2150-01-{draw.randint(2, 28):02}"
            admissions.write(f"{patient},{number},2150-01-01 08:00:00,{left} 12:00:00,URGENT,{int(number % 10 == 0)}\n")
            summary = f"Unit No: {number}" + "".join(f"\n\n{title}:\n{draw.choice(bodies)}" for title in HEADINGS)
            summary = summary.replace("Family History:", "Family History: Mother died.")  # so the death filter has work
            texts = [("Discharge summary", summary), *(("Nursing", draw.choice(bodies)) for _ in range(others))]
            for row, (category, text) in enumerate(texts, number * len(texts)):
                writer.writerow([row, patient, number, left, category, "Report", "", text])


def measure(folder: Path, sections: str) -> list[str]:
    command = ["-m", "training", "prepare", "mimic3", str(folder), "--output", str(folder / "out")]
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *command, "--sections", sections], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    elapsed = time.perf_counter() - start
    if status:
        sys.exit("The preparation failed.")
    written = (folder / "out" / "patients.csv").read_text().count("\n") - 1
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return [f"{written:,}", f"{peak / 1e6:,.0f} MB", f"{usage.ru_utime + usage.ru_stime:.0f} s", f"{elapsed:.0f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--sections", choices=("benchmark", "product"), default="benchmark")
    options = parser.parse_args()
    rows = [["NOTEEVENTS", "Admissions written", "Peak memory", "CPU time", "Elapsed"]]
    for name, (words, others) in DOWNLOADS.items():
        with TemporaryDirectory() as folder:
            generate(Path(folder), options.gigabytes * 1e9, words, others)
            rows.append([name, *measure(Path(folder), options.sections)])
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
