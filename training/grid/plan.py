"""Which runs a grid's command asks for, and where they are kept: OUTPUT/row/seed-N."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from clinexplore.errors import InputError, quoted
from training.data.sources import read_source
from training.grid.grid_file import Grid
from training.outcomes.evaluation.predictions import predictions_file
from training.outcomes.experiment import Experiment, Reader, open_experiment
from training.recipe import read_recipe


@dataclass(frozen=True)
class Run:
    row: str
    experiment: Experiment
    folder: Path

    @property
    def name(self) -> str:
        return f"{self.row}/{self.folder.name}"


@dataclass(frozen=True)
class GridPlan:
    grid: Grid
    data: Path
    output: Path
    split: str  # the one that is reported
    read: Reader

    def run(self, row: str, seed: int | None = None) -> Run:
        experiment = open_experiment(self.grid.recipe(row, seed), self.data, self.read)
        return Run(row, experiment, self.output / row / f"seed-{experiment.recipe.seed}")

    def picked(self, rows: Sequence[str] | None, seeds: Sequence[int] | None) -> list[Run]:
        """Seed by seed, so that a grid that is cut short has a whole table first."""
        known = self.grid.rows
        names = [name for listed in rows or () for name in listed.split(",") if name]
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"The grid has no row {quoted(unknown[0])}. Its rows are {', '.join(known)}.")
        names = names or [name for name, row in known.items() if not row.on_request or name == self.grid.headline]
        wanted: Sequence[int | None] = seeds or [None]
        return [self.run(name, seed) for seed in dict.fromkeys(wanted) for name in dict.fromkeys(names)]

    def is_scored(self, folder: Path) -> bool:
        return predictions_file(folder, self.split).exists()

    def started(self, row: str) -> dict[int, Path]:
        """The row's folders, by seed."""
        folders = {folder.name.removeprefix("seed-"): folder for folder in (self.output / row).glob("seed-*")}
        return dict(sorted((int(seed), folder) for seed, folder in folders.items() if seed.isdecimal()))

    def scored(self) -> dict[str, list[Path]]:
        """Every run that can be reported, whichever command made it."""
        found = {row: list(filter(self.is_scored, self.started(row).values())) for row in self.grid.rows}
        return {row: folders for row, folders in found.items() if folders}


def plan_grid(path: Path, overrides: Sequence[str], data: Path, output: Path, split: str) -> GridPlan:
    return GridPlan(read_recipe(path, Grid, overrides), data, output, split, cache(read_source))
