"""The ensemble file that holds a recalibration. It holds nothing of the cohort but its size and its base rates."""

from pathlib import Path
from typing import Any

import tomli_w

from clinexplore.cohort.recalibration import Recalibration
from clinexplore.outcomes.ensemble_file import EnsembleFile, MemberEntry, TaskEntry
from clinexplore.outcomes.shipped_members import revision_of, shipped_members

_SUFFIX = "-recalibrated"
_CAVEAT = "It was recalibrated to one cohort, and may not fit another. The limits below are those of the original."


def recalibrated_file(file: EnsembleFile, recalibration: Recalibration, with_paths: bool) -> str:
    """Without paths, which a server keeps to itself, a member in a folder is sought beside the new file."""
    name, tasks = (file.name or "ensemble").removesuffix(_SUFFIX), dict(file.tasks)
    for task, fit in recalibration.fits.items():
        tasks[task] = tasks.get(task, TaskEntry()).model_copy(update={"calibration": fit.calibration})
    changes = {
        "name": name + _SUFFIX,
        "description": f"The models of {name}, recalibrated to a cohort.",
        "limits": tuple(dict.fromkeys([_CAVEAT, *file.limits])),
        "results": None,  # they were measured with the old calibration
        "members": [member.model_copy(update=_source(member, with_paths)) for member in file.members],
        "tasks": tasks,
    }
    return tomli_w.dumps(file.model_copy(update=changes).model_dump(exclude_none=True))


def own_folders(file: EnsembleFile) -> list[str]:
    """The members' folders that another computer would lack."""
    folders = (member.model for member in file.members if member.model not in shipped_members().values())
    return [Path(folder).name for folder in folders if Path(folder).is_absolute()]


def _source(member: MemberEntry, with_paths: bool) -> dict[str, Any]:
    for name, folder in shipped_members().items():
        if folder == member.model:
            return {"model": name, "revision": revision_of(folder), "name": member.title}
    beside = Path(member.model).is_absolute() and not with_paths
    return {"model": f"./{Path(member.model).name}" if beside else member.model, "name": member.title}
