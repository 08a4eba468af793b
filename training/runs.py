"""A run's folder: the recipe as it was run, the versions that ran it, and `work` for states and curves."""

import json
import platform
from importlib.metadata import version
from pathlib import Path

import tomli_w
from accelerate import Accelerator
from pydantic import BaseModel

from clinexplore import __version__
from clinexplore.errors import InputError
from clinexplore.files import write_whole
from training.recipe import read_recipe

RECIPE_FILE = "recipe.toml"
VERSIONS_FILE = "versions.json"
WORK = "work"


def check_run(run: Path, recipe: BaseModel) -> None:
    """A folder holds one experiment, so a resumed run cannot change course and other files are never overwritten."""
    if (run / RECIPE_FILE).exists():
        before, now = read_recipe(run / RECIPE_FILE, type(recipe)).model_dump(), recipe.model_dump()
        if changed := [key for key in now if now[key] != before[key]]:
            raise InputError(
                f"{run} was started with another recipe, which differs in {', '.join(changed)}. "
                "Choose a new output folder."
            )
    elif run.exists() and (not run.is_dir() or any(path.suffix != ".partial" for path in run.iterdir())):
        raise InputError(f"{run} exists and is not a run. Choose a new or empty output folder.")


def start_run(accelerator: Accelerator, run: Path, recipe: BaseModel) -> None:
    check_run(run, recipe)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process and not (run / RECIPE_FILE).exists():
        versions = {
            "clinexplore": __version__,
            "python": platform.python_version(),
            **{name: version(name) for name in ("torch", "transformers", "accelerate", "peft", "numpy")},
            "device": accelerator.device.type,
            "processes": accelerator.num_processes,
            "mixed_precision": accelerator.mixed_precision,
        }
        try:
            run.mkdir(parents=True, exist_ok=True)
            write_whole(run / RECIPE_FILE, tomli_w.dumps(recipe.model_dump(mode="json", exclude_none=True)))
        except OSError as error:
            raise InputError(f"Cannot write to {run}: {error.strerror}.") from None
        write_whole(run / VERSIONS_FILE, json.dumps(versions, indent=1) + "\n")
    accelerator.wait_for_everyone()
