"""Stage the folder that a Hugging Face Space runs."""

from importlib import metadata
from pathlib import Path
from shutil import copyfile

import clinexplore
from clinexplore.errors import InputError, quoted, shortage
from clinexplore.outcomes.ensemble_file import ENSEMBLE_FILE, SHIPPED, find_ensemble
from clinexplore.server.space.models import HOSTS_OWN, Files, hosts_ensemble, shipped_assets

_CODE = (".py", ".toml", ".css", ".js", ".svg")
_SIGNATURE = '"""The entry point of a Space, written by `clinexplore space`."""\n'
_APP = """
import os
import sys
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", os.environ.get("CPU_CORES", "2"))  # torch would count the whole machine's
os.chdir(Path(__file__).resolve().parent)
{zero_gpu}
from clinexplore.cli import main

sys.exit(main(["serve", "--ensemble", "{ensemble}"]))
"""
_ZERO_GPU = """
from clinexplore.server.space import zero_gpu  # first, since it switches Gradio's telemetry off

import spaces

zero_gpu.start(spaces.GPU)
"""
_ZERO_GPU_NEEDS = ["torch<2.12", "spaces"]  # the newest torch that it lists; the Space picks the version of `spaces`
_README = """---
title: clinexplore
short_description: Explained outcome predictions from admission notes
sdk: gradio
sdk_version: {gradio}
python_version: "3.12"
app_file: app.py
license: other
license_name: apache-2.0-and-cc-by-nc-sa-4.0
---

# clinexplore

Paste an admission note and see the predicted in-hospital mortality and length of stay, with the words that drove it.
**For research and teaching, not for patient care. This is a public demo: do not paste real patient data.**

The code is under the Apache License 2.0. The weights in `assets` are under
[CC BY-NC-SA 4.0](https://creativecommons.org/licenses/by-nc-sa/4.0/), and their cards credit their data. The Models tab
describes every model that runs here.
"""


def stage(folder: Path, ensemble: str, allow_restricted: bool, zero_gpu: bool = False) -> list[str]:
    """Write the folder, and return its files. Every refusal comes before anything is written."""
    models = [shipped_assets(), *([] if ensemble in SHIPPED else [hosts_ensemble(find_ensemble(ensemble))])]
    if not allow_restricted and (reasons := [reason for part in models for reason in part.held_back]):
        raise InputError(f"{reasons[0]}. If you may share it, add --allow-restricted.")
    files = _app(ensemble if ensemble in SHIPPED else f"{HOSTS_OWN}/{ENSEMBLE_FILE}", zero_gpu)
    for part in models:
        files |= part.files
    try:
        _check_is_ours(folder, files)
        for name, source in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(source, str):
                (folder / name).write_text(source, encoding="utf-8", newline="\n")
            else:
                copyfile(source, folder / name)
    except OSError as error:
        raise InputError(f"Cannot write to {quoted(folder)}: {shortage(error) or error.strerror or error}") from None
    return sorted(files)


def _app(ensemble: str, zero_gpu: bool) -> Files:
    """A Space installs the requirements before the code arrives, so the package travels as plain files.

    They are the package's ranges, and only Gradio is pinned, by `sdk_version`. This computer's versions need not suit
    the Space's Python, or the extras of Gradio that it installs in the same call.
    """
    try:
        installed, gradio = metadata.distribution("clinexplore"), metadata.version("gradio")
    except metadata.PackageNotFoundError as error:
        raise InputError(f"{error.name} is not installed, so the Space's requirements are unknown.") from None
    needs = [line for line in installed.requires or [] if "extra ==" not in line]
    package = Path(clinexplore.__file__).parent
    code = (path.relative_to(package) for path in package.rglob("*") if path.suffix in _CODE)
    return {
        "app.py": _SIGNATURE + _APP.format(ensemble=ensemble, zero_gpu=_ZERO_GPU if zero_gpu else ""),
        "README.md": _README.format(gradio=gradio),
        "LICENSE": installed.read_text("licenses/LICENSE") or package.with_name("LICENSE"),
        "requirements.txt": "".join(f"{line}\n" for line in needs + (_ZERO_GPU_NEEDS if zero_gpu else [])),
        **{f"clinexplore/{path.as_posix()}": package / path for path in code if path.parts[0] != "_assets"},
    }


def _check_is_ours(folder: Path, files: Files) -> None:
    """Nothing of the user's is overwritten or deleted, and nothing unlisted stands among what is listed."""
    found = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    present = {path.as_posix() for path in found if "__pycache__" not in path.parts}
    is_staged = "app.py" in present and (folder / "app.py").read_bytes().startswith(_SIGNATURE.encode())
    if strangers := sorted(present - files.keys() if is_staged else present):
        advice = "Remove it, or choose a new folder."
        raise InputError(f"{quoted(folder)} holds {quoted(strangers[0])}, which is not part of this Space. {advice}")
