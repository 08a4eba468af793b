"""Bring a model's files to this computer once; after that nothing asks the network."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from huggingface_hub import constants, snapshot_download
from huggingface_hub.utils import tqdm

from clinexplore.errors import ModelError, first_line, shortage

MODELS_VARIABLE = "CLINEXPLORE_MODELS"
COMMIT_FILE = "commit"  # in a folder of models, beside each one's files
_SETTINGS = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # in order of preference; only one kind is fetched
_EXPORTS = ["onnx/*", "openvino/*", "coreml/*", "checkpoint-*"]
_CUT_SHORT = re.compile("Consistency check failed|without sending complete message body")

Report = Callable[[str, int], None]  # the model's name, and the bytes received so far
_report: ContextVar[Report | None] = ContextVar("report", default=None)
Around = Callable[[], AbstractContextManager[object]]
_around: ContextVar[Around] = ContextVar("around", default=nullcontext)


@contextmanager
def reporting_downloads(report: Report, around: Around = nullcontext) -> Iterator[None]:
    """Call `report` as the downloads that start inside this block advance. Each runs within `around()`."""
    token, outer = _report.set(report), _around.set(around)
    try:
        yield
    finally:
        _report.reset(token)
        _around.reset(outer)


def fetch(model: str, revision: str | None = None) -> Path:
    """The folder that holds `model`, which is a folder already or a hub name."""
    if Path(model).is_dir():
        return Path(model)
    if not (models := os.environ.get(MODELS_VARIABLE)):
        return download(model, revision)
    if not (root := Path(os.path.expanduser(models))).is_dir():
        raise ModelError(f"{MODELS_VARIABLE} names a folder that does not exist. `clinexplore download` makes one.")
    folder, latest = place_in(root, model, revision), place_in(root, model, None)
    if not folder.is_dir() and revision and _commit_in(latest) == revision:
        folder = latest
    if not folder.is_dir():
        raise ModelError(
            f"{model} is not in the folder that {MODELS_VARIABLE} names, and nothing is downloaded while that is set. "
            "Add it with `clinexplore download`."
        )
    return folder


def commit_of(model: str, revision: str | None) -> str | None:
    """What to record, so that `fetch` gives the same files wherever the hub's branches move. A folder has none."""
    if Path(model).is_dir():
        return revision
    folder = fetch(model, revision)
    if os.environ.get(MODELS_VARIABLE):  # only the main branch's folder is also found by its commit
        return revision or _commit_in(folder) or "main"
    return folder.name


def _commit_in(folder: Path) -> str | None:
    return (folder / COMMIT_FILE).read_text(encoding="ascii") if (folder / COMMIT_FILE).is_file() else None


def place_in(models: Path, model: str, revision: str | None) -> Path:
    """Where a folder of models keeps this one. Later versions must go on finding it there."""
    return models / f"{model}@{revision or 'main'}".replace("/", "--")


def download(model: str, revision: str | None) -> Path:
    """The model's folder in the hub's cache."""
    with suppress(OSError):
        folder = _snapshot(model, revision, "*.safetensors", local_files_only=True)
        if _is_whole(folder):
            return folder
    try:
        with _around.get()():
            folder = _snapshot(model, revision, "*.safetensors", tqdm_class=_progress_bar(model))
            if not any(folder.glob("*.safetensors")):
                folder = _snapshot(model, revision, "*" + _WEIGHTS[1], tqdm_class=_progress_bar(model))
    except Exception as error:
        raise ModelError(f"{model} could not be downloaded: {_reason(error)}") from None
    return folder


def _snapshot(model: str, revision: str | None, weights: str, **options: Any) -> Path:
    patterns = [*_SETTINGS, weights]
    folder = snapshot_download(model, revision=revision, allow_patterns=patterns, ignore_patterns=_EXPORTS, **options)
    return Path(str(folder))


def _is_whole(folder: Path) -> bool:
    """Another program may have left a part of the model in the cache."""
    needs = (_WEIGHTS, ("config.json",), ("tokenizer.json", "vocab.*", "*.model"))
    own_checkpoint = any((folder / name).exists() for name in ("heads.safetensors", "projection.safetensors"))
    return own_checkpoint or all(any(any(folder.glob(name)) for name in names) for names in needs)


def _progress_bar(model: str) -> type[tqdm]:
    report = _report.get()

    class Bar(tqdm):
        received = 0

        def __init__(self, *args: Any, **options: Any) -> None:
            self.counts_bytes = options.get("unit") == "B"
            super().__init__(*args, **options | {"disable": None})  # drawn on a terminal only

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            if report and self.counts_bytes:
                self.received += int(n or 0)
                report(model, self.received)

    return Bar


def _reason(error: BaseException) -> str:
    if lacking := shortage(error):
        return lacking
    cause = error.__cause__ or error
    status = getattr(getattr(cause, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return (
            f"the hub lacks it or refuses access (HTTP {status}), and no folder has that name. "
            "A private model needs a token in HF_TOKEN."
        )
    if constants.HF_HUB_OFFLINE:
        return "it is not on this computer yet, and HF_HUB_OFFLINE is set."
    words = "only a part of a file arrived" if _CUT_SHORT.search(str(cause)) else first_line(cause).rstrip(".")
    return f"{words}. Check the network connection, then try again."
