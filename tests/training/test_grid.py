"""The three commands, from a synthetic MIMIC download to the app's ensemble, with the signal after token 510."""

import json
import shutil
from contextlib import redirect_stdout
from io import StringIO

import httpx
import pytest
import tomli_w
from sklearn.metrics import average_precision_score, roc_auc_score
from transformers import BertModel

from clinexplore import cli, load_ensemble
from tests import tiny
from tests.mimic_files import Record, summary, write_mimic3
from training.__main__ import main
from training.data.cases import Case
from training.data.sources import LabelledNotes, Origin
from training.grid.departures import data_departures, recipe_departures
from training.grid.grid_file import Grid
from training.outcomes.evaluation.predictions import for_task, read_predictions
from training.prepare.account import PAPER
from training.recipe import RECIPES, read_recipe

ROWS = ["--rows", "first-core", "overlap-both"]


def long_note(seed, signal):
    return f"{tiny.filler(510, seed)} {' '.join([signal] * (20 + seed % 20))}"


def grid(folder, *more, output="runs"):
    command = ["grid", str(folder / "grid.toml"), "--data", str(folder / "prepared"), "--output", str(folder / output)]
    with redirect_stdout(StringIO()) as printed:
        return main([*command, *more]), printed.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A patient's five admissions, one for each outcome, open alike. So a first window says nothing, even by luck."""
    folder = tmp_path_factory.mktemp("reproduction")
    records = [
        Record(patient, 10 * patient + k, summary(long_note(patient, signal)), signal == tiny.PLANTED, days)
        for patient in range(1, 41)
        for k, (signal, days) in enumerate(zip([*tiny.STAY_WORDS, tiny.PLANTED], (2, 5, 10, 20, 5), strict=True))
    ]
    download = write_mimic3(folder / "download", records, ".csv.gz")
    base = tiny.bert(folder / "base", BertModel, initializer_range=0.15)
    settings = {
        "extends": "paper-grid",
        "members": [{"name": name, "base": str(base)} for name in ("core", "discharge")],
        "rows": {"first-core": {"title": "First | $window_$"}},
        "optimisation": {"epochs": 1, "batch_size": 8, "encoder_rate": 3e-4, "head_rate": 0.1, "warmup_steps": 2}
        | {"encoder_dropout": False, "divide_batch": False, "plain_heads": False},
    }
    (folder / "grid.toml").write_text(tomli_w.dumps(settings))
    assert main(["prepare", "mimic3", str(download), "--output", str(folder / "prepared")]) == 0
    assert grid(folder, *ROWS)[0] == 0
    return folder


def numbers(folder, task):
    return json.loads((folder / "runs" / "report.json").read_bytes())["tasks"][task]


@pytest.mark.parametrize("task", ["mortality", "length_of_stay"])
def test_only_the_chunked_row_finds_a_signal_after_token_510(folder, task):
    rows = numbers(folder, task)["rows"]
    assert 0.4 < rows["first-core"]["auroc"]["value"] < 0.6
    assert rows["overlap-both"]["auroc"]["value"] > 0.9
    pairs = {(d["row"], d["minus"]): d["auroc"] for d in numbers(folder, task)["differences"]}
    assert pairs["overlap-both", "first-core"]["low"] > 0.1


def test_the_report_gives_the_predictions_figures_beside_the_papers(folder):
    kept = for_task(read_predictions(folder / "runs" / "first-core" / "seed-0", "test"), "mortality")
    died, risks = [row.label == "died" for row in kept], [row.raw_probabilities[1] for row in kept]
    measured, text = numbers(folder, "mortality"), (folder / "runs" / "report.md").read_text(encoding="utf-8")
    row = measured["rows"]["first-core"]
    assert row["auroc"]["value"] == pytest.approx(roc_auc_score(died, risks), abs=1e-4)
    assert row["auprc"]["value"] == pytest.approx(average_precision_score(died, risks), abs=1e-4)
    assert sum(band["notes"] for band in measured["bands"]) == len(kept) == 40
    line = next(line for line in text.splitlines() if line.startswith(r"| First \| \$window\_\$ |"))
    assert f"| {100 * row['auroc']['value']:.2f} (" in line
    assert "| 82.69 |" in line
    assert "| TF-IDF, whole note |" in text
    assert "splits are not the paper's: they were drawn" in text
    assert "recipe is not the paper's. It differs in base, " in text
    assert (folder / "runs" / "comparison.png").read_bytes().startswith(b"\x89PNG")


def test_serve_opens_the_run_calibrated_with_its_card_and_needs_no_base(folder, monkeypatch):
    run, opened = folder / "runs" / "overlap-both" / "seed-0", []
    monkeypatch.setattr(
        "clinexplore.cli.serve._wait",
        lambda page: opened.append(httpx.get(f"{page.local_url}config", trust_env=False).text),
    )
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setenv("GRADIO_TEMP_DIR", "")  # restored afterwards, since the server sets it
    (folder / "base").rename(folder / "away")
    try:
        assert cli.main(["serve", "--ensemble", str(run)]) == 0
        tasks = load_ensemble(run).predict(long_note(1, tiny.PLANTED)).to_dict()["tasks"]
    finally:
        (folder / "away").rename(folder / "base")
    assert "paper-overlap-both" in opened[0]
    assert "restrict sharing the weights" in opened[0]
    assert "PhysioNet's terms restrict sharing" in (run / "core-stay" / "README.md").read_text(encoding="utf-8")
    assert [task["calibration"]["population"].endswith("MIMIC-III admission notes") for task in tasks.values()] == [
        True
    ] * 2
    assert tasks["mortality"]["probabilities"][1] > tasks["mortality"]["calibration"]["base_rates"][1]


def test_a_first_window_member_says_that_it_passed_over_the_rest(folder):
    ensemble = load_ensemble(folder / "runs" / "first-core" / "seed-0")
    long, short = ensemble.predict(long_note(1, "burns")), ensemble.predict(tiny.filler(510))
    assert [chunk.tokens for chunk in long.tasks["mortality"].members[0].chunks] == [510]
    assert [any("first window" in w.message for w in result.warnings) for result in (long, short)] == [True, False]


def test_finished_runs_are_skipped_and_another_seed_joins_them(folder):
    runs = shutil.copytree(folder / "runs", folder / "more")
    stamps = {path: path.stat().st_mtime_ns for path in runs.glob("*/seed-0/**/*")}
    code, printed = grid(folder, "--rows", "first-core", "--seeds", "0", "1", output="more")
    assert code == 0
    assert stamps == {path: path.stat().st_mtime_ns for path in runs.glob("*/seed-0/**/*")}
    rows = json.loads((runs / "report.json").read_bytes())["tasks"]["mortality"]["rows"]
    assert [len(row["seed_aurocs"]) for row in rows.values()] == [2, 1, 1]
    assert rows["first-core"]["auroc"]["value"] == pytest.approx(sum(rows["first-core"]["seed_aurocs"]) / 2, abs=2e-4)
    assert "n = 2 |" in printed
    assert printed.rstrip().endswith(f"clinexplore serve --ensemble {runs / 'overlap-both' / 'seed-0'}")


def test_a_dry_run_writes_nothing_and_foresees_the_disk(folder):
    code, printed = grid(folder, "--rows", "overlap-both", "--seeds", "0", "1", "--dry-run")
    assert code == 0
    assert not (folder / "runs" / "overlap-both" / "seed-1").exists()
    finished, (_, hours, disk) = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in printed.splitlines()[2:4]
    )
    used = sum(path.stat().st_size for path in (folder / "runs" / "overlap-both").rglob("*.safetensors"))
    assert finished[:2] == ["overlap-both/seed-0", "finished"]
    assert float(hours) > 0
    assert float(disk.removesuffix(" MB")) == pytest.approx(used / 1e6, abs=0.06)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--rows", "best"], "no row 'best'. Its rows are first-bert"),
        (["--rows", "chunks-core", "first-bert", "--set", "more_members.1.base=nowhere"], "Cannot find 'nowhere'"),
        (["--rows", "first-core", "--seeds", "5", "--set", "optimisation.epochs=7"], "another recipe"),
        (
            ["--rows", "chunks-core", "--set", "rows.chunks-core.set.each_member.overlap=-1"],
            "row chunks-core is not valid",
        ),
        (["--set", "rows.first-core.members=['cor']"], "unknown member 'cor'"),
    ],
)
def test_any_rows_fault_is_refused_before_the_first_row_trains(folder, capsys, options, cause):
    assert grid(folder, *options)[0] == 2
    assert cause in capsys.readouterr().err
    assert sorted(path.parent.name for path in (folder / "runs").glob("*/seed-*")) == ["first-core", "overlap-both"]


def test_only_the_papers_own_setting_passes_without_a_notice():
    paper = read_recipe(RECIPES / "paper-grid.toml", Grid)
    assert not list(recipe_departures({row: paper.recipe(row, seed=3) for row in paper.rows if paper.rows[row].paper}))
    (notice,) = recipe_departures({row: paper.recipe(row) for row in ("overlap-both", "weighted-both")})
    assert notice.endswith("differs in chunk_weights (weighted-both).")

    sizes = zip(("train", "val", "test"), PAPER["mortality"], strict=True)
    cases = [case for s, n in sizes for case in [Case("", "", "", s, "", {"mortality": (1.0, 0.0)})] * n]
    origin = Origin(source="mimic3", splits="published", sections="benchmark")
    assert not list(data_departures(LabelledNotes(cases, origin)))
    assert "numbers of notes differ" in next(data_departures(LabelledNotes(cases[1:], origin)))


def test_a_changed_recipe_is_refused_though_the_finished_rows_are_not_picked(folder, capsys):
    assert grid(folder, "--rows", "chunks-core", "--set", "optimisation.epochs=2")[0] == 2
    assert "another recipe" in capsys.readouterr().err and not (folder / "runs/chunks-core").exists()


def test_an_override_for_each_member_beats_a_members_own_key():
    recipe = read_recipe(RECIPES / "paper-grid.toml", Grid, ["each_member.lowercase=true"]).recipe("overlap-both")
    assert [member.lowercase for member in recipe.members] == [True, True]
