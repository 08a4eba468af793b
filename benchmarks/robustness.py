"""How far do line wraps, placeholders, abbreviations and negated findings move the mortality score?

python -m benchmarks.robustness DATA [--ensemble open]
"""

import argparse
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np

from clinexplore import load_ensemble
from clinexplore.outcomes.tasks import MORTALITY
from clinexplore.stats.metrics import auroc
from training.data.cases import read_cases

# The last row is not in the members' own table of shorthand, as some of any real note's will not be.
ABBREVIATIONS = {
    r"(\d+)-year-old (?:man|male)": r"\1 y/o M", r"(\d+)-year-old (?:woman|female)": r"\1 y/o F",
    "history of": "h/o", "presented with": "p/w", "with": "w/", "patient": "pt", "hypertension": "HTN",
    "diabetes mellitus": "DM", "blood pressure": "BP", "heart rate": "HR", "emergency department": "ED",
    "shortness of breath|dyspnea": "SOB", "abdominal": "abd", "hemoglobin": "Hgb", "atrial fibrillation": "AF",
    "left": "L", "right": "R", "cancer|carcinoma": "ca", "chest pain": "CP", "weeks": "wks", "examination": "exam",
}  # fmt: skip


def abbreviate(text: str) -> str:
    for words, short in ABBREVIATIONS.items():
        text = re.sub(rf"\b(?:{words})\b", short, text)
    return text


CHANGES: dict[str, Callable[[str], str]] = {
    "none": lambda text: text,
    "hard-wrapped at 60": lambda text: textwrap.fill(text, 60, break_on_hyphens=False, break_long_words=False),
    "placeholders and separators": lambda text: text.replace(". ", " [**2150-1-2**].\n.\n") + "\n-----",
    "abbreviated": abbreviate,
    "'No metastatic cancer or septic shock.' added": lambda text: f"{text} No metastatic cancer or septic shock.",
    "'Metastatic cancer and septic shock.' added": lambda text: f"{text} Metastatic cancer and septic shock.",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ensemble", default="open")
    options = parser.parse_args()
    ensemble = load_ensemble(options.ensemble)
    validation = [case for case in read_cases(options.data, "case_reports") if case.split == "val"]
    survivors = [case for case in validation if not case.label(MORTALITY)]
    cases = [case for case in validation if case.label(MORTALITY)] + Random(0).sample(survivors, 100)
    labels = np.array([case.label(MORTALITY) for case in cases])
    print(f"{len(cases)} validation reports, {labels.sum()} deaths\n")
    print("| Change | AUROC | Mean shift in log-odds | Mean absolute shift |\n| --- | --- | --- | --- |")
    unchanged = None
    for name, change in CHANGES.items():
        risks = np.array([ensemble.predict(change(case.text), "all").tasks[MORTALITY].probabilities for case in cases])
        log_odds = np.log(risks[:, 1] / risks[:, 0])
        unchanged = log_odds if unchanged is None else unchanged
        shift = log_odds - unchanged
        print(f"| {name} | {auroc(labels, risks):.3f} | {shift.mean():+.2f} | {abs(shift).mean():.2f} |", flush=True)


if __name__ == "__main__":
    main()
