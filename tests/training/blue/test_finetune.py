import json
from random import Random
from statistics import median

import pytest
import tomli_w
from transformers import BertModel

from tests import tiny
from training.__main__ import main
from training.blue.examples import Examples
from training.blue.learner import Learner
from training.blue.recipe import Recipe
from training.blue.scoring import score, worst_mistakes
from training.data.blue import Example
from training.recipe import RECIPES, read_recipe

INFERENCES = ["entailment", "contradiction", "neutral"]


def line(kind, random):
    """In each task's real layout, with an answer that follows from one word."""
    k, filler = random.randrange(3), " ".join(random.choices(tiny.FILLER, k=3))
    word = tiny.STAY_WORDS[k]
    return {
        "inference": f"1\t{filler}\t{word}\t{INFERENCES[k]}\n",
        "similarity": f"1\t{filler}\t{word}\t{2.0 * k}\n",
        "relations": f"1\t@t$ {word} @p$ <b>\t{['false', 'TeRP', 'PIP'][k]}\n",
        "entities": "".join(f"{w}\t-\t0\tO\n" for w in filler.split()[:k]) + "septic\t-\t0\tB\nshock\t-\t0\tI\n\n",
    }[kind]


@pytest.fixture(scope="module")
def command(tmp_path_factory, base):
    folder, random, tasks = tmp_path_factory.mktemp("blue"), Random(0), {}
    for kind in ("inference", "similarity", "entities", "relations"):
        (folder / kind).mkdir()
        for split in ("train", "test"):
            (folder / kind / f"{split}.tsv").write_text("".join(line(kind, random) for _ in range(64)))
        tasks[kind] = {"title": kind, "path": kind, "epochs": 20, "seeds": 1, "rate": 0.02}
    tasks["similarity"] |= {"rate": 0.005, "epochs": 30, "seeds": 3, "stand_in": True, "max_rows": 40}
    (folder / "blue.toml").write_text(tomli_w.dumps({"dropout": False, "tasks": tasks}))
    return ["blue", *map(str, [folder / "blue.toml", "--encoder", base, "--data", folder, "--output"])]


def test_all_four_tasks_are_learnt_and_reported_beside_the_paper(command, tmp_path, capsys):
    assert main([*command, str(tmp_path)]) == 0
    files = sorted(tmp_path.glob("results/*/*.json"))
    scores = {path.stem.split("-")[0] + path.stem[-2:]: json.loads(path.read_text())["score"] for path in files}
    report, seeds = capsys.readouterr().out, [scores[f"similarity-{seed}"] for seed in range(3)]
    assert min(median(seeds), scores["inference-0"], scores["entities-0"], scores["relations-0"]) > 0.8
    assert len(set(seeds)) == 3 and f"{median(seeds):.3f} ({min(seeds):.2f} to {max(seeds):.2f})" in report
    assert "40 rows to train on" in report and "stands in for BIOSSES" in report and "epochs 20" in report
    assert "| Discharge Summary CRPT | 0.819 | 0.773 | 0.827 | 0.754 |" in report
    assert any(word in (tmp_path / "errors.md").read_text() for word in tiny.STAY_WORDS)
    assert not any(word in report for word in tiny.STAY_WORDS)

    files[-1].unlink()
    written = files[0].stat().st_mtime_ns
    assert main([*command, str(tmp_path)]) == 0
    assert capsys.readouterr().out == report and files[0].stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--task", "ner"], "no task 'ner'"),
        (["--set", "split=dev"], "no dev split"),
        (["--encoder", "x"], "Cannot find"),
    ],
)
def test_refusals(command, tmp_path, capsys, more, cause):
    assert main([*command, str(tmp_path / "out"), *more]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_casing_can_be_set_and_changed_files_are_trained_on_anew(tmp_path, base, capsys):
    task = {"title": "Pairs", "path": "", "epochs": 1, "seeds": 1}
    (tmp_path / "blue.toml").write_text(tomli_w.dumps({"lowercase": False, "tasks": {"similarity": task}}))
    for rows in (3, 5):
        for split in ("train", "test"):
            (tmp_path / f"{split}.tsv").write_text("".join(f"Fever\tcough\t{n}\n" for n in range(rows)))
        arguments = [tmp_path / "blue.toml", "--encoder", base, "--data", tmp_path, "--output", tmp_path / "out"]
        assert main(["blue", *map(str, arguments)]) == 0
        report = capsys.readouterr().out
        assert f"{rows} rows to train on" in report and "| as typed |" in report


def test_every_word_of_a_long_sentence_gets_a_tag(base):
    example = Example(("cough", "\u200b", "hypotension", *["fever"] * 20), ("B", *["O"] * 22))
    examples = Examples("entities", [example], [example])
    learner = Learner(BertModel.from_pretrained(base), tiny.tokenizer(), "cls", examples, 8)
    item = learner.item(example)
    ids = [token for row in item.rows for token in row.ids]
    assert [tiny.VOCABULARY[ids[at]] for at in item.word_starts] == ["cough", "[UNK]", "h", *["fever"] * 20]
    assert max(len(row.ids) for row in item.rows) == 8 and len(learner.predict([item])[0][0]) == 23


def test_the_measures_by_hand():
    assert score("inference", ["a", "b", "c", "c"], ["a", "b", "c", "a"]) == 0.75
    assert score("similarity", [0, 1, 2], [0, 2, 1]) == pytest.approx(0.5)
    assert score("similarity", [0, 1, 2], [1, 1, 1]) == 0
    # One of two predicted spans is exact, of three true ones.
    assert score("entities", [("B", "I", "O", "B", "B")], [("B", "O", "O", "B", "O")]) == pytest.approx(0.4)
    # One of two predicted relations is right, of three true ones. The right `false` earns nothing.
    targets, predicted = ["pip", "terp", "pip", "false", "false"], ["pip", "false", "false", "terp", "false"]
    assert score("relations", targets, predicted) == pytest.approx(0.4)


def test_the_worst_errors_are_the_surest_wrong_ones():
    examples = [Example((text,), "pip") for text in ("right", "unsure", "sure")]
    mistakes = worst_mistakes(examples, [("pip", 1.0), ("false", 0.5), ("false", 0.9)])
    assert mistakes == [("sure", "pip", "false"), ("unsure", "pip", "false")]


def test_the_papers_recipe_holds_its_numbers_and_the_open_one_runs_biosses_in_full():
    paper, open_data = (read_recipe(RECIPES / f"blue-{name}.toml", Recipe).tasks for name in ("paper", "open"))
    assert {(t.batch_size, t.rate, t.epochs, t.seeds, t.max_rows) for t in paper.values()} == {(32, 5e-5, 30, 5, None)}
    assert open_data["similarity"] == paper["similarity"]
