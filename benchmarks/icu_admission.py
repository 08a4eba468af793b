"""Train a model of admission to critical care on NHAMCS, and judge it beside TF-IDF and NEWS2.

python -m benchmarks.icu_admission ADMISSIONS

It takes the validation year, on which the transformers of `open` were not trained.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.metrics import roc_auc_score

import clinexplore
from clinexplore.notes.bedside import bedside_scores
from clinexplore.notes.note import read_note
from training.data.open_sets.admission_tables import nhamcs

CRITICAL_CARE = 1  # in the column ADMIT, where a negative code means that the unit is unknown


def news2(text: str) -> float:
    """A missing input counts as normal."""
    return bedside_scores(read_note(text)).news2.value or 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("admissions", type=Path)
    path = parser.parse_args().admissions
    cases, units = pd.DataFrame(nhamcs(path)), pd.read_csv(path, usecols=["ADMIT"])["ADMIT"]
    assert len(cases) == len(units)
    notes = cases.assign(icu=(units == CRITICAL_CARE).astype(int)).loc[(cases.split == "val") & (units > 0)]
    with TemporaryDirectory() as folder:
        figures = clinexplore.train(notes[["text", "icu"]], "icu", Path(folder, "model"))
    print(figures.to_string(index=False))
    print(
        f"{notes.icu.sum()} went to critical care. NEWS2: AUROC {roc_auc_score(notes.icu, notes.text.map(news2)):.3f}"
    )


if __name__ == "__main__":
    main()
