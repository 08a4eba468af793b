"""A source of labelled notes, whatever its form: the benchmark's files, any table, or an open set's cases."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from clinexplore.errors import InputError, invalid_fields, quoted
from clinexplore.files import read_text
from clinexplore.outcomes.tasks import BUILT_IN, Task, TaskDefinition
from training.data.cases import CASES_FILE, Case, read_cases
from training.data.labelled import ColumnNames, WantedTasks, read_labelled
from training.data.mimic import whole_number
from training.data.tables import plain_number, read_rows
from training.prepare.account import PAPER
from training.prepare.benchmark import LABEL_COLUMNS, PATIENTS_FILE, PREPARATION_FILE, TASK_FILES
from training.prepare.splits import SPLITS


class Origin(BaseModel):
    """What `preparation.json` says, or what can be told without one."""

    format: Literal[1] = 1
    source: Literal["mimic3", "mimic4", "mimic", "other"]  # "mimic": a table with MIMIC's placeholders
    splits: Literal["published", "seeded", "given"]
    sections: Literal["benchmark", "product"] | None = None

    @property
    def is_mimic(self) -> bool:
        return self.source != "other"


@dataclass(frozen=True, eq=False, repr=False)
class LabelledNotes:
    cases: list[Case]
    origin: Origin
    has_patients: bool = True
    remarks: tuple[str, ...] = ()
    definitions: dict[Task, TaskDefinition] = field(default_factory=BUILT_IN.copy)

    def split(self, split: str, *tasks: Task) -> list[Case]:
        """Its cases that have a label for any of `tasks`."""
        return [case for case in self.cases if case.split == split and not case.targets.keys().isdisjoint(tasks)]

    @property
    def tasks(self) -> list[Task]:
        return [task for task in self.definitions if any(task in case.targets for case in self.cases)]

    def counts(self, task: Task) -> tuple[int, ...]:
        return tuple(len(self.split(split, task)) for split in SPLITS)

    def lacking(self, split: str, task: Task) -> list[str]:
        found = {case.label(task) for case in self.split(split, task)}
        return [label for k, label in enumerate(self.definitions[task].labels) if k not in found]

    @cached_property
    def digest(self) -> str:
        """Of all that a run learns from or is calibrated on."""
        digest = hashlib.sha256()
        for case in self.cases:
            if case.split != "test":
                digest.update(ascii((case.split, case.text, sorted(case.targets.items()))).encode())
        return digest.hexdigest()


def read_source(data: Path, name: str, columns: ColumnNames, tasks: WantedTasks = ()) -> LabelledNotes:
    """`name` is a file or a folder under `data`, or "." for `data` itself."""
    path = data / name
    if path.is_file():
        table = read_labelled(path, name, columns, tasks=tasks)
        origin = Origin(source="mimic" if table.from_mimic else "other", splits="seeded" if table.seeded else "given")
        source = LabelledNotes(table.cases, origin, table.has_patients, tuple(table.remarks), table.definitions)
    elif (path / CASES_FILE).exists():
        source = LabelledNotes(read_cases(data, name), Origin(source="other", splits="given"))
    elif filed := [task for task in BUILT_IN if any(_task_file(path, task, split).exists() for split in SPLITS)]:
        source = _read_benchmark(path, name, filed)
    elif path.is_dir():
        raise InputError(
            f"The folder {quoted(path)} has neither {CASES_FILE} nor the benchmark's files, such as "
            f"{next(iter(TASK_FILES.values()))}. Run `python -m training prepare` first, or name a table."
        )
    else:
        raise InputError(f"There is no file or folder {quoted(path)}.")
    _check_patients(source, path)
    return source


def _task_file(folder: Path, task: Task, split: str) -> Path:
    plain = folder / TASK_FILES[task, split]
    packed = plain.with_name(f"{plain.name}.gz")
    return packed if packed.exists() and not plain.exists() else plain


def _read_benchmark(folder: Path, name: str, tasks: list[Task]) -> LabelledNotes:
    """A note that both tasks use is two cases, since the mortality files have had words taken out."""
    cases, remarks, from_mimic = [], [], False
    for task in tasks:
        label = {"died" if BUILT_IN[task].is_binary else "stay_class": LABEL_COLUMNS[task]}
        for split in SPLITS:
            path = _task_file(folder, task, split)
            table = read_labelled(path, name, ColumnNames(id="id", **label), split)
            cases += [replace(case, targets={task: case.targets[task]}) for case in table.cases if task in case.targets]
            remarks += [f"{path.name}: {remark}" for remark in table.remarks]
            from_mimic |= table.from_mimic
    has_patients = (folder / PATIENTS_FILE).exists()
    if has_patients:
        columns = {"id": ["id"], "patient": ["patient"]}
        rows = read_rows(folder / PATIENTS_FILE, columns, columns)
        patients = {whole_number(row["id"]): whole_number(row["patient"]) for row in rows}
        if unlisted := sum(not patients.get(case.id) for case in cases):
            raise InputError(f"{quoted(folder / PATIENTS_FILE)} lacks the patient of {unlisted:,} of the notes.")
        cases = [replace(case, patient=patients[case.id]) for case in cases]
    origin = Origin(source="mimic" if from_mimic else "other", splits="given")
    source = LabelledNotes(cases, origin, has_patients, tuple(remarks))
    if (folder / PREPARATION_FILE).exists():
        origin = _preparation(folder / PREPARATION_FILE)
    elif from_mimic and all(source.counts(task) == PAPER[task] for task in tasks):  # by the benchmark's own scripts
        origin = Origin(source="mimic3", splits="given", sections="benchmark")
    return replace(source, origin=origin)


def _preparation(path: Path) -> Origin:
    try:
        return Origin.model_validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(f"{quoted(path)} is not valid: {invalid_fields(error)}") from None


def _check_patients(source: LabelledNotes, path: Path) -> None:
    def who_is(case: Case) -> str:
        return plain_number(case.patient.casefold()) if source.has_patients else case.patient

    splits = Counter(patient for patient, _ in {(who_is(case), case.split) for case in source.cases})
    if shared := [patient for patient, count in splits.items() if count > 1]:
        who = "A patient" if source.has_patients else "An id"
        more = f", and so are {len(shared) - 1:,} more" if len(shared) > 1 else ""
        example = next(case.id for case in source.cases if who_is(case) == min(shared))
        raise InputError(f"{who} of {quoted(path)} is in two splits{more}: see the note with the id {quoted(example)}.")
