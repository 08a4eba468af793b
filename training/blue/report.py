"""Write the BLUE table beside the paper's, and each task's worst errors."""

import tomllib
from pathlib import Path
from statistics import median
from typing import Literal

from clinexplore.files import write_whole
from training.blue.finetune import Result, Results
from training.blue.recipe import Recipe, Task
from training.blue.scoring import MEASURES
from training.data.blue import TaskKind
from training.markdown import markdown_table, plain

REPORT_FILE = "report.md"
ERRORS_FILE = "errors.md"
_PAPER_FILE = Path(__file__).with_name("paper.toml")
_PAPER_SETTINGS = ("epochs", "seeds", "rate", "batch_size")


def write_report(recipe: Recipe, results: Results, run: Path, paper: Literal["models", "ablation"] = "models") -> str:
    """Gives the report. The errors quote the tasks' text, so they go in a file of their own and are never printed."""
    first = next(iter(results.values()))
    head = ["Encoder", "Reads", *(f"{plain(recipe.tasks[kind].title)} {MEASURES[kind]}" for kind in first)]
    rows = [[plain(name), _casing(tasks), *map(_spread, tasks.values())] for name, tasks in results.items()]
    published = tomllib.loads(_PAPER_FILE.read_text(encoding="utf-8"))
    blocks = [
        f"## BLUE, {recipe.split} splits",
        "The median over seeds, with the lowest and the highest.",
        markdown_table([head, *rows]),
        "\n".join(
            _method(recipe.tasks[kind], seeds[0], recipe, published["tasks"][kind]) for kind, seeds in first.items()
        ),
        "## The paper's test figures, not measured here",
        markdown_table(
            [
                ["Encoder", *(f"{title} {MEASURES[kind]}" for kind, title in published["tasks"].items())],
                *([name, *(f"{score:.3f}" for score in scores)] for name, scores in published[paper].items()),
            ]
        ),
    ]
    report = "\n\n".join(blocks) + "\n"
    write_whole(run / REPORT_FILE, report)
    write_whole(run / ERRORS_FILE, _errors(recipe, results))
    return report


def _casing(tasks: dict[TaskKind, list[Result]]) -> str:
    return "lower case" if next(iter(tasks.values()))[0].lowercased else "as typed"


def _spread(seeds: list[Result]) -> str:
    scores = [result.score for result in seeds]
    return f"{median(scores):.3f} ({min(scores):.2f} to {max(scores):.2f})"


def _method(task: Task, result: Result, recipe: Recipe, papers: str) -> str:
    facts = [f"{result.trained:,} rows to train on and {result.scored:,} to score"]
    if result.truncated:
        facts.append(f"{result.truncated:,} of them cut at {recipe.max_tokens} tokens")
    changes = [
        f"{name.replace('_', ' ')} {getattr(task, name):g}"
        for name in _PAPER_SETTINGS
        if getattr(task, name) != Task.model_fields[name].default
    ]
    if task.max_rows:
        changes.append(f"at most {task.max_rows:,} rows a split")
    changes += [
        f"{name.replace('_', ' ')} {getattr(recipe, name):g}"
        for name in ("max_tokens", "warmup")
        if getattr(recipe, name) != Recipe.model_fields[name].default
    ]
    if not recipe.dropout:
        changes.append("no dropout")
    facts.append(f"not the paper's recipe: {', '.join(changes)}" if changes else "the paper's recipe")
    stand_in = f" It stands in for {papers}, and cannot be compared with the paper's figure." if task.stand_in else ""
    return f"- **{plain(task.title)}:** {'; '.join(facts)}.{stand_in}"


def _errors(recipe: Recipe, results: Results) -> str:
    blocks = ["# Worst errors", "Of the median seed. These quote the tasks' text, whose terms cover this file too."]
    for name, tasks in results.items():
        for kind, seeds in tasks.items():
            mistakes = sorted(seeds, key=lambda result: result.score)[len(seeds) // 2].mistakes
            rows = [["Text", "Expected", "Predicted"], *(list(map(plain, mistake)) for mistake in mistakes)]
            blocks += [
                f"## {plain(name)}, {plain(recipe.tasks[kind].title)}",
                markdown_table(rows) if mistakes else "None.",
            ]
    return "\n\n".join(blocks) + "\n"
