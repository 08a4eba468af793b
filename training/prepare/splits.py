"""Which split each patient is in: by the benchmark's lists, or by a seeded draw."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from clinexplore.errors import InputError, quoted
from training.data.mimic import whole_number
from training.data.tables import find_table, numbered_rows

SPLITS = ("train", "val", "test")
PUBLISHED_PATIENTS = {"train": 26_124, "val": 3_732, "test": 7_465}


def listed_splits(folder: Path) -> dict[str, str]:
    """`folder` holds mimic_train.csv, mimic_val.csv and mimic_test.csv, or is a clone of the benchmark."""
    if folder.is_file():
        raise InputError(f"{quoted(folder)} is a file. Give the folder that holds the three patient lists.")
    splits: dict[str, str] = {}
    for split in SPLITS:
        path = find_table(folder, (f"mimic_{split}", f"tasks/mimic_{split}"))
        for number, row in numbered_rows(path, {"patient": ("SUBJECT_ID",)}, {"patient"}):
            where, patient = f"Row {number:,} of {quoted(path)}", whole_number(row["patient"])
            if not patient.isdecimal():
                raise InputError(f"{where} has a SUBJECT_ID that is not a whole number.")
            if splits.setdefault(patient, split) != split:
                raise InputError(f"{where} names a patient who is also on the {splits[patient]} list.")
    return splits


def has_published_counts(splits: Mapping[str, str]) -> bool:
    return dict(Counter(splits.values())) == PUBLISHED_PATIENTS


def seeded_splits(patients: Iterable[str], seed: int) -> dict[str, str]:
    """70, 10 and 20 in a hundred. The draw does not depend on the order of the files."""
    ordered = sorted(set(patients))
    bounds = round(0.7 * len(ordered)), round(0.8 * len(ordered))
    ranks = np.random.RandomState(seed).permutation(len(ordered)).tolist()
    return {p: SPLITS[sum(rank >= bound for bound in bounds)] for p, rank in zip(ordered, ranks, strict=True)}
