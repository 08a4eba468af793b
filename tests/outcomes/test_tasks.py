"""Outcomes of the user's own, in ensemble files, classifiers and checkpoints."""

import json

import pytest
from transformers import BertModel

from clinexplore import InputError, load_ensemble
from clinexplore.cli import main
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.description import Description
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.outcomes.inputs.chunking import Chunker
from clinexplore.outcomes.members.checkpoint import save_checkpoint
from clinexplore.outcomes.members.model import OutcomeModel
from clinexplore.views.models.cards import ensemble_card
from tests import tiny

LABELS = ["home", "ward", "ICU"]
TASKS = {"unit": {"labels": LABELS}}
NOTE = "Fever and burns"


@pytest.fixture(scope="module")
def triage(tmp_path_factory):
    return tiny.bert(tmp_path_factory.mktemp("models") / "triage", labels=("icu", "Home", "ward"))


def test_a_classifiers_labels_are_matched_by_name_or_as_listed(triage, classifier, tmp_path):
    def tasks(**settings):
        file = tiny.ensemble_file(tmp_path, {"model": triage, "tasks": ["unit"], **settings}, classifier, tasks=TASKS)
        return load_ensemble(file).predict(NOTE, explain=True).to_dict()["tasks"]

    by_name, (icu, home, ward) = tasks(), tasks(labels=[0, "home", 2])["unit"]["probabilities"]
    assert list(by_name) == ["mortality", "unit"] and by_name["unit"]["labels"] == LABELS
    assert by_name["unit"]["probabilities"] == pytest.approx([home, ward, icu])
    assert by_name["unit"]["explanation"]["label"] == max(zip([home, ward, icu], LABELS, strict=True))[1]


@pytest.mark.parametrize(
    ("member", "tasks", "cause"),
    [
        ({}, {"mortalty": {}}, "'mortalty' is neither mortality nor length_of_stay"),
        ({"tasks": ["unit"]}, {}, "needs its `labels`"),
        ({}, {"mortality": {"labels": ["0", "1"]}}, "needs another name"),
        ({}, {"unit": {"labels": ["home"]}}, "from 2 to 20"),
        ({}, {"unit": {"labels": ["home", "Home"]}}, "same label twice"),
        ({}, {"unit": {"labels": ["home", "a\nb"]}}, "not one line"),
        ({}, {"a\nb": {"labels": LABELS}}, "short line of text"),
        ({"labels": [0, 1, 2]}, TASKS, "needs `tasks`"),
        ({"tasks": ["unit"], "labels": [0, 0, 1]}, TASKS, "each of its labels"),
        ({"tasks": ["unit"]}, {"unit": {"labels": ["a", "b", "c"]}}, r"labels = \[0, 1, 2\]"),
        ({"tasks": ["unit"]}, {"unit": {"labels": ["a", "b"]}}, "it has 3 labels, but 'unit' has 2"),
        ({"tasks": ["unit"]}, TASKS | {"other": {"labels": LABELS}}, "No member predicts 'other'"),
    ],
)
def test_an_unclear_task_is_refused(triage, tmp_path, member, tasks, cause):
    with pytest.raises(InputError, match=cause):
        load_ensemble(tiny.ensemble_file(tmp_path, {"model": triage, **member}, tasks=tasks))


def test_a_file_cannot_turn_a_checkpoints_event_round(own_run, tmp_path):
    with pytest.raises(InputError, match="in the same order"):
        load_ensemble(tiny.ensemble_file(tmp_path, own_run / "frozen", tasks={"label": {"labels": ["yes", "no"]}}))


def test_a_checkpoint_keeps_tasks_whose_names_mean_something_to_torch(base, tmp_path):
    tasks = dict.fromkeys(["attention", "training", "a.b"], LABELS)
    settings = {"window": 30, "overlap": 6, "pooling": "attention", "adapter": False, "shorthand": False}
    description = Description(tasks=tasks, base=str(base), trained_on="nothing", **settings)
    model = OutcomeModel(BertModel.from_pretrained(base), description.definitions.values(), "attention")
    save_checkpoint(tmp_path, model, Chunker(tiny.tokenizer()), description)
    (member,) = load_ensemble(tmp_path).members.values()
    assert json.loads((tmp_path / "checkpoint.json").read_bytes())["format"] == 4
    assert member.model.scorer.weight.cpu().equal(model.scorer.weight)
    assert all(member.model.head(task).weight.cpu().equal(model.head(task).weight) for task in tasks)


def test_a_trained_run_speaks_of_its_own_outcomes_alone(own_run, tmp_path, capsys):
    card = read_card(find_ensemble(own_run))
    assert [(r.task, r.auroc.value > 0.75) for r in card.results] == [(tiny.UNIT, True), ("label", True)]
    assert "unit &lt;b&gt;" in (page := ensemble_card(card)) and "<i>" not in page and "Death" not in page
    (tmp_path / "note.txt").write_text("70-year-old man with burns. HR 150, RR 35, BP 70/40, SpO2 80%.")
    assert main(["predict", str(tmp_path / "note.txt"), "--ensemble", str(own_run)]) == 0
    printed = capsys.readouterr().out
    assert all(label in printed for label in tiny.UNITS.values())
    assert not any(word in printed for word in ("died", "survival", "are grave"))
