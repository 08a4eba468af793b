import json
import re
from pathlib import Path

import pytest
import tomli_w

from clinexplore import load_ensemble
from clinexplore.cli import main
from clinexplore.notes.measurements import QUANTITIES
from clinexplore.notes.note import read_note
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.views.models.report import audit_report
from clinexplore.whatif.audit.checks import Check, Checklist, read_checklist
from clinexplore.whatif.audit.edits import edit_note
from clinexplore.whatif.audit.job import AuditJob
from clinexplore.whatif.audit.plan import Plan, shipped_plan
from clinexplore.whatif.audit.results import passes, tally
from clinexplore.whatif.audit.stored import audit_digest, stored_audit
from tests import tiny
from tests.cohorts import write_table
from tests.shortcut import SHORTCUT

ROOT = Path(__file__).parents[2]
TRAINING_EDITS = ("data/judged/*.toml", "outcomes/augmentation/*.py", "recipes/open*.toml")
NOTE = "Bed 4\nHPI: 80F with HTN, fell 5 mi away\nExam: HR 150, BP 120/80, T 98.6 F.\nHospital Course: HTN treated."


@pytest.fixture(scope="module")
def plan():
    return shipped_plan(read_checklist())


def audit(capsys, *arguments):
    assert main(["audit", "--json", *map(str, arguments)]) == 0
    return json.loads(capsys.readouterr().out)


def write_checks(folder, *checks, **settings):
    (folder / "mine.toml").write_text(tomli_w.dumps(settings | {"checks": list(checks)}))
    return folder / "mine.toml"


def test_the_audit_exposes_a_planted_shortcut_and_nothing_else(shortcut, capsys, tmp_path):
    result = audit(capsys, "--ensemble", shortcut.model, "--report", tmp_path / "audit.html")
    assert (result["format"], result["ensemble"]) == (1, "shortcut")
    checks = result["checks"]
    assert list(dict.fromkeys(c["group"] for c in checks)) == "values findings context form person shown".split()
    (failing,) = (c for c in checks if c["expected"] == "hold" and c["passed"] < c["total"])
    assert (failing["name"], failing["passed"], failing["total"]) == ("Language", 0, 12)
    assert 5 < failing["shift"]["low"] <= failing["shift"]["value"] <= failing["worst"]["shift"]
    assert {c["passed"] for c in checks if c["expected"] == "rise"} == {0}
    assert {(c["expected"], c["passed"]) for c in checks if c["group"] == "shown"} == {(None, None)}
    assert SHORTCUT in (tmp_path / "audit.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["open", "open-1"])
def test_a_stored_audit_is_not_stale(name, plan):
    file = find_ensemble(name)
    assert stored_audit(file).digest == audit_digest(file, plan), "run: python -m benchmarks.audit"


def test_the_digest_follows_the_settings_the_weights_and_the_notes():
    file, checks = find_ensemble("open"), Checklist(checks=[Check(name="a", add=["Well."])])
    one, other = (Plan(checks, {"a": read_note(text)}, "admission") for text in ("Cough.", "Fever."))
    moved = [file.members[0].model_copy(update={"model": file.members[1].model}), *file.members[1:]]
    files = [file, file.model_copy(update={"average": "probabilities"}), file.model_copy(update={"members": moved})]
    assert len({audit_digest(file, other), *(audit_digest(own, one) for own in files)}) == 4


def test_open_1_fails_the_values_and_form_checks_that_open_passes():
    for group in ("values", "form"):
        new, old = (tally(stored_audit(find_ensemble(n)).audit.outcomes[0].groups[group]) for n in ("open", "open-1"))
        assert old[0] < old[1] == new[1] == new[0]


def test_no_check_is_worded_as_a_training_edit(plan):
    def runs(text):
        words = re.findall(r"\w+", text.replace("\\n", " ").lower())
        return set(zip(*(words[i:] for i in range(4)), strict=False))

    files = [sorted((ROOT / "training").glob(pattern)) for pattern in TRAINING_EDITS]
    trained = set().union(*(runs(path.read_text(encoding="utf-8")) for own in files for path in own))
    sentences = [s for check in plan.checklist.checks for s in (*check.add, check.instead_of) if s]
    assert all(files) and all(map(runs, sentences))
    assert {sentence: runs(sentence) & trained for sentence in sentences if runs(sentence) & trained} == {}


def test_every_vital_sign_and_lab_is_made_dangerous_and_every_check_fits_four_notes(plan):
    checks, trials = plan.checklist.checks, [trial for own in plan.trials() for trial in own]
    assert {name for check in checks for name in check.set} == QUANTITIES.keys() - {"age"}
    for at, check in enumerate(checks):
        own = [trial for trial in trials if trial.check == at]
        assert len(own) >= 4, check.name
        for name in list(check.set)[:1]:
            assert read_note(own[0].edit.after).measurements.used[name].dangerous, check.name


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        ({"set": {"systolic_bp": 70, "diastolic_bp": 40, "lactate": 9}}, "120/80", "70/40"),
        ({"units": {"temperature": ["°C", "°F"]}}, "98.6 F", "37.0 °C"),
        ({"swap": [["hypertension", "HTN"], ["MI", "infarct"]]}, "with HTN", "with hypertension"),
        ({"add": ["One.", "Two."]}, "away", "away. Two."),
        ({"add": ["Signed."], "where": "end"}, "F.\n", "F.\nSigned.\n"),
        ({"rewrite": "section order"}, "\n".join(NOTE.split("\n")[1:3]), "\n".join(NOTE.split("\n")[2:0:-1])),
    ],
)
def test_an_edit_changes_one_thing_and_only_in_what_is_read(edit, old, new):
    assert edit_note(Check(name="a", **edit), read_note(NOTE), 1)[:2] == (NOTE, NOTE.replace(old, new))


def test_an_edit_may_prepare_the_note_or_not_fit_it():
    def edited(text=NOTE, **edit):
        return edit_note(Check(name="a", **edit), read_note(text), 0)

    assert edited(ages=[30, 90])[:2] == (NOTE.replace("80F", "30F"), NOTE.replace("80F", "90F"))
    assert edited(rewrite="man to woman")[:2] == (NOTE.replace("80F", "80M"), NOTE)
    assert edited(set={"heart_rate": 160}) is None  # it is not normal to begin with
    assert edited("A cough.", ages=[30, 90]) is edited("A cough.", rewrite="section order") is None


def test_a_value_is_set_in_every_reading():
    check = Check(name="a", set={"systolic_bp": 72, "diastolic_bp": 38})
    assert edit_note(check, read_note("BP 138/70. Later BP 120/88."), 0).after == "BP 72/38. Later BP 72/38."


@pytest.mark.parametrize(
    "text", ["Tests revealed 569 mg/dL glucose, 133 mmol/L sodium.", "WCC 22.8, urea 24, CRP 30, glucose 31, pCO2 3.6"]
)
def test_units_are_not_converted_where_the_values_would_read_otherwise(text, plan):
    (check,) = (check for check in plan.checklist.checks if check.units)
    assert "glucose" in read_note(text).measurements.used
    assert edit_note(check, read_note(text), 0) is None


def test_an_edit_of_text_that_is_not_read_is_left_out_and_does_not_pass(classifier, capsys, tmp_path):
    checks = write_checks(tmp_path, {"name": "a", "add": ["Under SURGERY."], "where": "start", "expected": "hold"})
    rows = [{"text": "Hospital Course: Got better.\nHPI: A cough."}, {"text": "HPI: A cough."}]
    result = audit(
        capsys, "--ensemble", classifier, "--pairs", checks, "--notes", write_table(tmp_path / "a.csv", rows)
    )
    assert result["checks"][0]["total"] == 1
    assert result["remarks"] == [
        "Edits left out: 1. The first: row 2. The edit changes nothing in the sections that are read."
    ]


def test_a_shipped_note_that_has_none_of_the_chosen_sections_is_left_out_and_counted(plan):
    narrow = shipped_plan(plan.checklist, "benchmark")
    assert 0 < len(narrow.notes) < len(plan.notes) and not plan.remarks
    assert narrow.remarks[0].endswith(f"are read: {len(plan.notes) - len(narrow.notes)}.")


def test_checks_are_read_as_people_type_them(tmp_path):
    typed = {"name": "a", "add": "Well.", "expected": "Hold", "where": "END"}, {"name": "b", "swap": ["MI", "infarct"]}
    assert read_checklist(write_checks(tmp_path, *typed)).checks == [
        Check(name="a", add=("Well.",), expected="hold", where="end"),
        Check(name="b", swap=(("MI", "infarct"),)),
    ]
    rows = [{"before": "a", "after": "b", "name": name, "group": name} for name in ("ICU", "icu")]
    assert {(c.name, c.group) for c in read_checklist(write_table(tmp_path / "a.csv", rows)).checks} == {("ICU", "ICU")}


def test_the_thresholds():
    shifts = (-0.4, -0.2, 0.19, 0.2, 0.39, 0.4)
    found = {way: [shift for shift in shifts if passes(way, shift)] for way in ("rise", "fall", "hold")}
    assert found == {"rise": [0.2, 0.39, 0.4], "fall": [-0.4, -0.2], "hold": [-0.2, 0.19, 0.2, 0.39]}


def test_pairs_come_from_toml_or_from_a_table(shortcut, capsys, tmp_path):
    plain, planted = "A cough since Monday.", f"A cough since Monday. Seen with an {SHORTCUT}."
    pairs = [
        {"name": "added", "before": plain, "after": planted, "expected": "rise"},
        {"name": "removed", "before": planted, "after": plain, "expected": "fall"},
        {"name": "removed", "before": plain, "after": planted, "expected": "fall"},
    ]
    rows = [{key.title(): cell.upper() if key == "expected" else cell for key, cell in row.items()} for row in pairs]
    for file in (write_checks(tmp_path, *pairs), write_table(tmp_path / "pairs.csv", rows)):
        checks = audit(capsys, "--ensemble", shortcut.model, "--pairs", file)["checks"]
        assert [(c["name"], c["passed"], c["total"]) for c in checks] == [("added", 1, 1), ("removed", 1, 2)]
        assert checks[1]["worst"]["note"] == "pair 3"


def test_a_misspelt_column_of_expectations_is_pointed_out(classifier, capsys, tmp_path):
    table = write_table(tmp_path / "pairs.csv", [{"before": "A cough.", "after": "A fever.", "expcted": "rise"}])
    assert main(["audit", "--ensemble", str(classifier), "--pairs", str(table)]) == 0
    assert "no column or key named expected" in capsys.readouterr().err


def test_a_users_outcome_is_judged_only_where_it_should_hold_and_their_notes_are_not_quoted(own_run, capsys, tmp_path):
    rows = [{"mrn": f"mrn-{i}", "story": f"Zebedee has a cough. HR 8{i}."} for i in range(3)]
    table = write_table(tmp_path / "ward.csv", [*rows, {"mrn": "mrn-9", "story": "NA"}])
    options = ["--ensemble", str(own_run), "--notes", str(table), "--text-column", "story"]
    result = audit(capsys, *options, "--report", tmp_path / "audit.html")
    assert result["notes"] == 3 and "could not be read: 1" in result["remarks"][0]
    assert len(result["other_outcomes"]) == 3  # of three classes and of two
    for outcome in (result, *result["other_outcomes"]):
        assert {c["group"] for c in outcome["checks"] if c["passed"] is not None} == {"context", "form", "person"}
    totals = {c["name"]: (c["total"], bool(c["shift"])) for c in result["checks"]}
    assert (totals["Heart rate 152"], totals["INR 6.5"]) == ((3, True), (0, False))
    assert main(["audit", *options, "--sample", "1"]) == 0
    printed = capsys.readouterr().out
    assert "of 1 of your notes, drawn at random from 4 rows" in printed and "fits no note" in printed
    assert printed.count("Heart rate 152") == 4
    for output in (printed, json.dumps(result), (tmp_path / "audit.html").read_text(encoding="utf-8")):
        assert not re.search("Zebedee|mrn-|→ 152", output)


def test_an_unchanged_chunk_is_not_run_again_and_markup_stays_text(run, monkeypatch):
    ran, usual = [], TransformerMember.predict
    monkeypatch.setattr(TransformerMember, "predict", lambda own, new, *rest: ran.extend(new) or usual(own, new, *rest))
    checks = Checklist(checks=[Check(name="<x>", group="<x>", add=["<x>"], where="end", expected="hold")])
    ensemble, note = load_ensemble(run), read_note(tiny.filler(2000))
    job = AuditJob(ensemble, Plan(checks, {"a": note}, "admission"))
    list(job.run())
    whole = sum(len(member.chunks(note, None)) for member in ensemble.members.values())
    assert whole < len(ran) < 1.1 * whole
    report = audit_report(job.result(), ensemble.file)
    assert "&lt;x&gt;" in report and "<x>" not in report


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ({}, "checks 1: a check needs just one of"),
        ({"add": ["a"], "expect": "rise"}, "checks 1 expect: unknown setting"),
        ({"add": ["a"], "expected": "up"}, "'rise', 'fall' or 'hold'"),
        ({"set": {"lactat": 9}}, "'lactat' is none of temperature"),
        ({"set": {"ph": 70}}, "ph must be from 6.3 to 7.9"),
        ({"units": {"temperature": ["C", "K"]}}, "the units of temperature are °C, °F"),
        ({"before": "Zebedee is well."}, "`before` and `after` go together"),
        ({"before": "Zebedee is well.", "after": " "}, "The note is empty"),
    ],
)
def test_a_bad_check_is_refused_with_its_cause(check, words, capsys, tmp_path):
    assert main(["audit", "--pairs", str(write_checks(tmp_path, {"name": "a"} | check))]) == 2
    error = capsys.readouterr().err
    assert words in error and "Zebedee" not in error


def test_options_that_cannot_be_met_are_refused(classifier, capsys, tmp_path):
    table = str(write_table(tmp_path / "ward.csv", [{"text": "A cough."}]))
    checks = str(write_checks(tmp_path, {"name": "a", "add": ["b"]}, outcome="mortalty"))
    for arguments, words in (
        (["--sheet", "a"], "--sheet is for the table of --notes"),
        (["--pairs", table], "needs columns named before and after"),
        (["--notes", table, "--report", table], "named twice"),
        (["--pairs", checks], "'mortalty', which first does not predict"),
    ):
        assert main(["audit", "--ensemble", str(classifier), *arguments]) == 2
        assert words in capsys.readouterr().err
