"""Make the six files of van Aken et al.'s benchmark (EACL 2021) from a MIMIC download.

The notes are read once. Their text waits in a file that has no name, so not even a kill leaves it behind.
"""

import csv
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from clinexplore.errors import InputError, quoted
from clinexplore.outcomes.tasks import MORTALITY, STAY, Task
from training.data.mimic import MIMIC3_NOTES, MIMIC4_NOTES, read_notes
from training.data.tables import find_table
from training.prepare.account import ADMISSION_STEPS, NOTE_STEPS, Account
from training.prepare.admission_text import (
    admission_text,
    benchmark_sections,
    product_sections,
    with_empty_blank_lines,
    without_stated_death,
)
from training.prepare.admissions import Admission, read_admissions
from training.prepare.output import whole_files
from training.prepare.splits import SPLITS, has_published_counts, listed_splits, seeded_splits
from training.prepare.summaries import Extent, Spool, Summary, gather_summaries

PREPARATION_FILE = "preparation.json"
PATIENTS_FILE = "patients.csv"
TASK_FILES: dict[tuple[Task, str], str] = {
    **{(MORTALITY, split): f"MP_IN_adm_{split}.csv" for split in SPLITS},
    **{(STAY, split): f"LOS_WEEKS_adm_{split}.csv" for split in SPLITS},
}
LABEL_COLUMNS: dict[Task, str] = {MORTALITY: "hospital_expire_flag", STAY: "los_label"}


class LabelledNote(NamedTuple):
    admission: str
    patient: str
    extent: Extent
    label: int


NotesByFile = dict[tuple[Task, str], list[LabelledNote]]


def prepare(
    source: str,
    download: Path,
    output: Path,
    admissions_path: Path | None = None,
    lists: Path | None = None,
    sections: str = "benchmark",
    seed: int = 123,
) -> str:
    """Write the files and return the account. `source` is "mimic3" or "mimic4"; `sections` may be "product"."""
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be from 0 to {2**32 - 1}.")
    notes_table = find_table(download, MIMIC3_NOTES if source == "mimic3" else MIMIC4_NOTES)
    admissions_table = _find_admissions(download, admissions_path)
    names = [PREPARATION_FILE, PATIENTS_FILE, *TASK_FILES.values()]
    if not (output / PREPARATION_FILE).exists() and (taken := [name for name in names if (output / name).exists()]):
        raise InputError(f"{quoted(output)} has a {taken[0]} that this command did not write. Choose another folder.")
    listed = listed_splits(lists) if lists else None
    admissions, account = read_admissions(admissions_table), Account()
    kind = "seeded" if listed is None else "published" if has_published_counts(listed) else "given"

    with whole_files(output, names) as paths, TemporaryFile(dir=output) as file:
        spool = Spool(file)
        with closing(read_notes(notes_table)) as notes:  # so that its progress bar ends before any message
            summaries = gather_summaries(notes, admissions, spool, account)
        splits = seeded_splits(map(_patient, summaries.values()), seed) if listed is None else listed
        texts = _admission_texts(summaries, spool, _section_finder(source, sections), splits, account)
        rows = _label(texts, admissions, splits, spool, account)
        if not rows:
            raise InputError(f"No admission is left to write: {_main_loss(account)}.")
        _write_rows(rows, spool, seed, paths)
        record = {"format": 1, "source": source, "splits": kind, "sections": sections, "seed": seed}
        paths[PREPARATION_FILE].write_text(json.dumps({**record, "counts": account.to_dict()}, indent=1) + "\n")

    departures = {
        "the notes are MIMIC-IV's": source != "mimic3",
        "the splits are drawn with a seed": kind == "seeded",
        "the lists do not have the published numbers of patients": kind == "given",
        "the sections are found by the product's parser": sections != "benchmark",
    }
    reasons = [reason for reason, holds in departures.items() if holds]
    return account.text() + (f"\n\nNot the paper's data: {'; '.join(reasons)}." if reasons else "")


def _find_admissions(download: Path, given: Path | None) -> Path:
    names = ("ADMISSIONS", "hosp/admissions")
    if given:
        return find_table(given, names)
    try:
        return find_table(download.parent if download.is_file() else download, names)
    except InputError as error:
        raise InputError(f"{error} Say where it is with --admissions.") from None


def _section_finder(source: str, sections: str) -> Callable[[str], list[str]]:
    find = benchmark_sections if sections == "benchmark" else product_sections
    return find if source == "mimic3" else lambda summary: find(with_empty_blank_lines(summary))


def _patient(summaries: list[Summary]) -> str:
    return next(summary.patient for summary in reversed(summaries) if not summary.addendum)


def _admission_texts(
    summaries: Mapping[str, list[Summary]],
    spool: Spool,
    find_sections: Callable[[str], list[str]],
    splits: Mapping[str, str],
    account: Account,
) -> Iterator[tuple[str, str, str]]:
    """Each admission that both tasks start from: its id, its patient and its text."""
    for admission, notes in tqdm(summaries.items(), desc="Sections", unit=" admissions"):
        text = admission_text(find_sections("\n\n".join(spool.text(note.extent) for note in notes)))
        if text is None:
            account.admissions["no_history"] += 1
        elif _patient(notes) not in splits:
            account.admissions["unlisted"] += 1
        else:
            yield admission, _patient(notes), text


def _label(
    texts: Iterable[tuple[str, str, str]],
    admissions: Mapping[str, Admission],
    splits: Mapping[str, str],
    spool: Spool,
    account: Account,
) -> NotesByFile:
    rows: NotesByFile = defaultdict(list)
    for key, patient, text in texts:
        admission, split, extent = admissions[key], splits[patient], spool.keep(text)
        account.tasks[MORTALITY]["read"] += 1
        if admission.died is None:
            account.tasks[MORTALITY]["no_label"] += 1
        elif (cleaned := without_stated_death(text)) is None:
            account.tasks[MORTALITY]["death_stated"] += 1
        else:
            cleaned_extent = extent if cleaned == text else spool.keep(cleaned)
            rows[MORTALITY, split].append(LabelledNote(key, patient, cleaned_extent, admission.died))

        account.tasks[STAY]["read"] += 1
        if admission.died:
            account.tasks[STAY]["died"] += 1
        elif admission.died is None or admission.stay_class is None:
            account.tasks[STAY]["no_label"] += 1
        else:
            rows[STAY, split].append(LabelledNote(key, patient, extent, admission.stay_class))
    account.labels.update((task, split, row.label) for (task, split), found in rows.items() for row in found)
    return rows


def _main_loss(account: Account) -> str:
    notes, admissions = account.notes, account.admissions
    if not notes["read"]:
        return "the notes table has no rows, as in the open demo"
    if any(counts["read"] for counts in account.tasks.values()):
        return "each has no recorded outcome, or is a death that its text states"
    if notes["read"] == sum(notes[step] for step in NOTE_STEPS):
        counts, steps, unit = notes, NOTE_STEPS, "notes"
    else:
        counts, steps, unit = admissions, ADMISSION_STEPS, "admissions"
    last = next(step for step in reversed(list(steps)) if counts[step])
    return f"the last {counts[last]:,} of {counts['read']:,} {unit} were dropped ({steps[last]})"


def _write_rows(rows: NotesByFile, spool: Spool, seed: int, paths: Mapping[str, Path]) -> None:
    for (task, split), name in tqdm(TASK_FILES.items(), desc="Writing", unit=" files"):
        found = rows.get((task, split), [])
        # The draw of pandas' `sample(frac=1, random_state=seed)`, which the benchmark applies to rising ids.
        shuffled = [found[index] for index in np.random.RandomState(seed).permutation(len(found))]
        cells = ((row.admission, spool.text(row.extent), row.label) for row in shuffled)
        _write_csv(paths[name], ("id", "text", LABEL_COLUMNS[task]), cells)
    patients = {row.admission: row.patient for found in rows.values() for row in found}
    _write_csv(paths[PATIENTS_FILE], ("id", "patient"), sorted(patients.items(), key=lambda pair: int(pair[0])))


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)
