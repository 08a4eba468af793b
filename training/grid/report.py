"""Write a grid's report: the tables, the figure, and the same numbers as JSON."""

import shlex
from collections.abc import Iterator
from statistics import stdev

from clinexplore.files import write_whole
from clinexplore.outcomes.tasks import title_of
from clinexplore.stats.calibration import CALIBRATION_BINS
from clinexplore.stats.metrics import RESAMPLES
from clinexplore.views.markup import Rows
from training.grid.departures import data_departures, recipe_departures
from training.grid.figure import draw_comparison
from training.grid.grid_file import TFIDF, Grid
from training.grid.measures import Measures, RowMeasures, TaskMeasures, measure
from training.grid.plan import GridPlan
from training.markdown import markdown_table, plain
from training.outcomes.experiment import SPLIT_NAMES, Experiment
from training.outcomes.recipe import Recipe
from training.recipe import read_recipe
from training.runs import RECIPE_FILE

REPORT_FILES = TABLES_FILE, FIGURE_FILE, NUMBERS_FILE = "report.md", "comparison.png", "report.json"

_METHOD = (
    f"Brackets hold 95% intervals from {RESAMPLES:,} bootstrap resamples of patients, the same for every row, so the "
    "differences are paired. They are not corrected for the number of comparisons, and leave out the spread between "
    "seeds. With several seeds, each figure is their mean. AUROC and AUPRC are of the raw average, as the paper's are; "
    "for stay they are macro averages of one class against the rest, among survivors. Brier is of the calibrated "
    f"probabilities. The calibration error is the mean gap between predicted and observed rates in {CALIBRATION_BINS} "
    "bins of equal counts, before and after the ensemble's calibration on validation; without plain heads, members "
    "trained apart are calibrated already. TF-IDF is a logistic regression on word "
    f"1-2-grams. {NUMBERS_FILE} has the difference for every pair of rows. A run's own card gives AUROC after "
    "calibration, which for stay can differ a little."
)


def write_report(plan: GridPlan, experiment: Experiment) -> str:
    """Of every run in the folder that is scored. `experiment` is any row's. Gives the text to print."""
    runs, source = plan.scored(), experiment.first
    recipes = {row: read_recipe(folders[0] / RECIPE_FILE, Recipe) for row, folders in runs.items()}
    departures = [*data_departures(source), *recipe_departures(recipes)]
    if plan.split != "test":
        departures.append(
            "These are the validation notes, which chose the stop and the calibration: not the paper's split."
        )
    measures = Measures(split=plan.split, departures=departures, tasks=measure(plan.grid, runs, source, plan.split))
    blocks = [
        f"# {plain(plan.grid.name)}: {plain(experiment.recipe.sources[0].title)}",
        "\n".join(f"- {plain(line)}" for line in departures) or "The splits' sizes and the recipe are the paper's.",
        f"![Each row's AUROC]({FIGURE_FILE})",
    ]
    for task, measured in measures.tasks.items():
        rates = " / ".join(f"{rate:.1%}" for rate in measured.base_rates[len(measured.base_rates) == 2 :])
        blocks += [f"## {plain(title_of(task))}"]
        blocks += [f"{measured.notes:,} {SPLIT_NAMES[plan.split]} notes; base rate {rates}."]
        blocks += [markdown_table(_main_rows(measured)), "### Paired differences in AUROC, in points"]
        blocks += [markdown_table(_difference_rows(plan.grid, measured)), "### AUROC by the note's length"]
        blocks += [markdown_table(_length_rows(measured))]
    text = "\n\n".join([*blocks, "## Method", _METHOD]) + "\n"
    write_whole(plan.output / NUMBERS_FILE, measures.model_dump_json(indent=1) + "\n")
    write_whole(plan.output / TABLES_FILE, text)
    draw_comparison(measures, plan.output / FIGURE_FILE)
    served = runs.get(plan.grid.headline, next(iter(runs.values())))[0]
    command = shlex.join(["clinexplore", "serve", "--ensemble", str(served)])
    return f"{text}\nThis is {plan.output / TABLES_FILE}. To open a run: {command}"


def _main_rows(measured: TaskMeasures) -> Rows:
    def cells(row: RowMeasures) -> dict[str, str]:
        seeds = row.seed_aurocs
        return {
            "Row": plain(row.title),
            "AUROC, %": row.auroc.bracketed(places=2, scale=100),
            "The paper": "" if row.paper is None else f"{row.paper:.2f}",
            "Spread of seeds": f"SD {100 * stdev(seeds):.2f}, n = {len(seeds)}" if len(seeds) > 1 else "",
            "AUPRC, %": row.auprc.bracketed(places=2, scale=100),
            "Brier": f"{row.brier:.4f}",
            "Calibration error, raw": f"{row.raw_calibration_error:.3f}",
            "Calibrated": f"{row.calibration_error:.3f}",
            "Chunks a note": "" if row.chunks is None else f"{row.chunks:.1f}",
        }

    rows = list(map(cells, measured.rows.values()))
    head = [title for title in rows[0] if any(row[title] for row in rows)]
    return [head, *([row[title] for title in head] for row in rows)]


def _difference_rows(grid: Grid, measured: TaskMeasures) -> Rows:
    differences = {(difference.row, difference.minus): difference.auroc for difference in measured.differences}
    rows = [["Row", "Minus", "Difference"]]
    for name, other in _pairs(grid, [name for name in measured.rows if name != TFIDF]):
        titles = (plain(measured.rows[row].title) for row in (name, other))
        rows.append([*titles, differences[name, other].bracketed("+", places=2, scale=100)])
    return rows


def _pairs(grid: Grid, names: list[str]) -> Iterator[tuple[str, str]]:
    """Those that the grid names, or else each row against the first; then each against TF-IDF."""
    for name in names:
        others = [other for other in grid.rows[name].against if other in names] or names[:1]
        yield from ((name, other) for other in others if other != name)
    yield from ((name, TFIDF) for name in names)


def _length_rows(measured: TaskMeasures) -> Rows:
    head = [f"{band.fewest_words:,} to {band.most_words:,} words (n = {band.notes:,})" for band in measured.bands]
    return [
        ["Row", *head],
        *(
            [
                plain(row.title),
                *(band.bracketed(places=2, scale=100) if band else "a class is absent" for band in row.auroc_by_length),
            ]
            for row in measured.rows.values()
        ),
    ]
