import json
import re
import textwrap
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.changes.__main__ import Item, found_items, read_pairs
from clinexplore import load_encoder
from clinexplore.assets import asset
from clinexplore.cli import main
from clinexplore.errors import InputError
from clinexplore.similarity.changes import compare_notes, find_changes
from clinexplore.similarity.subject import two_notes
from tests.samples import CONTROL, SAMPLES

MEDICINES = "Medications:\nApixaban 5 mg twice daily\nMetformin 500 mg twice daily\nLisinopril 10 mg daily"
PAIRS = list(read_pairs("tune"))


@pytest.fixture(scope="module")
def encoder(base):
    return load_encoder(base)


@pytest.fixture(scope="module")
def compare(encoder):
    return lambda earlier, later: compare_notes(*two_notes(earlier, later).sides, "tiny", encoder.embed)


def differing(found):
    """What was not copied: the relation, and each version's text."""
    return [
        (one.relation, *(note.lines[i].text for note, i in versions if i is not None))
        for one in found.changes
        if one.relation != "copied" and (versions := ((found.earlier, one.earlier), (found.later, one.later)))
    ]


@pytest.mark.parametrize("bullet", ["", "- ", "1. "])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "heading",
    ["Discontinued medications:", "Discontinued medications", "HELD", "## Stopped", "Medicines that we stopped today:"],
)
def test_a_drug_that_moves_to_another_heading_has_changed(compare, heading, gap, bullet):
    apixaban, *others = (bullet + line for line in MEDICINES.split("\n")[1:])
    found = compare(MEDICINES, "\n".join(["Medications:", *others]) + f"{gap}{heading}\n{apixaban}")
    (change,) = found.of("changed")
    assert (change.earlier, change.flags, len(found.of("copied"))) == (0, ["heading"], 2)
    assert found.later.lines[change.later].heading.endswith(heading.strip("#: "))


@pytest.mark.parametrize(
    ("earlier", "later", "flags"),
    [
        ("Continue furosemide 40 mg daily", "Increase furosemide to 80 mg daily", ["instruction", "number"]),
        ("No chest pain", "Chest pain at rest", ["negation"]),
        ("Blood cultures: no growth", "Blood cultures: growing MRSA", ["negation"]),
        ("Blood cultures:\nno growth", "Blood cultures:\ngrowing MRSA", ["negation"]),
        ("Lasix 40 mg", "Furosemide 80 mg", ["number"]),
        ("K 5.9", "Potassium 4.1", ["number"]),
        ("Imdur 30 mg", "Isosorbide mononitrate 60 mg", ["number"]),
        ("No oedema.", "2+ pitting edema of both legs.", ["negation", "number"]),
        ("Code status: full code", "Code status: DNR", []),
        ("DVT ppx: heparin", "DVT ppx: enoxaparin", []),
        ("Home medications:\nWarfarin 5 mg", "Discharge medications:\nWarfarin 5 mg", ["heading"]),
    ],
)
@pytest.mark.parametrize("context", ["", "Slept well. Eating. Walks with a frame. Son visited.\n\n"])
def test_lines_about_one_thing_are_paired(compare, earlier, later, flags, context):
    changes = compare(context + earlier, context + later).changes
    assert [(one.relation, one.flags) for one in changes if one.relation != "copied"] == [("changed", flags)]


@pytest.mark.parametrize("heading", ["Medications:", "Anticoagulants and others:", "Held:", "Regular"])
def test_deleting_the_first_drug_drops_only_that_drug(compare, heading):
    earlier = MEDICINES.replace("Medications:", heading)
    found = compare(earlier, earlier.replace("Apixaban 5 mg twice daily\n", ""))
    assert differing(found) == [("dropped", "Apixaban 5 mg twice daily")]


def test_deleting_the_first_drug_after_a_label_drops_only_that_drug(compare):
    assert differing(compare("ID: Vancomycin 1 g. Cefepime 2 g.", "ID: Cefepime 1 g.")) == [
        ("changed", "Cefepime 2 g.", "ID: Cefepime 1 g."),
        ("dropped", "ID: Vancomycin 1 g."),
    ]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Apixaban 5 mg twice daily for atrial fibrillation", "Warfarin 5 mg twice daily for atrial fibrillation"),
        ("Held: apixaban", "Held: metformin"),
        ("Zorbex 5 mg at night for sleep", "Quillam 5 mg at night for sleep"),
        ("Zorbex cream to both legs BD", "Quillam cream to both legs BD"),
        ("Blood cultures: no growth", "Urine cultures: no growth"),
        ("Knee pain.", "Chest pain."),
        ("Allergies: None.", "Medications: None."),
    ],
)
def test_lines_about_different_things_are_not_paired(compare, earlier, later):
    assert [one.relation for one in compare(earlier, later).changes] == ["new", "dropped"]


def test_an_encoder_that_knows_nothing_pairs_nothing(compare):
    earlier, later = (
        "Mild cough. No fever. Aspirin 81 mg daily. Eats well.",
        "Knee pain. Mild cough. Fever. Aspirin 325 mg daily.",
    )
    assert [one.relation for one in compare(earlier, later).changes] == [
        "new",
        "copied",
        "changed",
        "changed",
        "dropped",
    ]


def test_a_side_is_paired_with_the_same_side_wherever_it_stands(compare):
    found = compare("Left drain 90 mL. Right drain 50 mL.", "Right drain 110 mL. Left drain 140 mL.")
    assert [(one.earlier, one.flags) for one in found.changes] == [(1, ["number"]), (0, ["number"])]


def test_lines_pair_off_one_to_one(compare):
    earlier = "- Furosemide 40 mg in the morning\n- Furosemide 20 mg at noon\n- Aspirin 81 mg"
    later = "- Aspirin 81 mg\n- Aspirin 81 mg\n- Furosemide 40 mg at noon\n- Furosemide 80 mg in the morning"
    assert [(one.relation, one.earlier) for one in compare(earlier, later).changes] == [
        ("copied", 2),
        ("new", None),
        ("changed", 1),
        ("changed", 0),
    ]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("-Continue aspirin\n-Lasix 40mg", "- Continue aspirin\n- Lasix 40 mg"),
        ("CV: -Continue aspirin", "CV: - Continue aspirin"),
        ("1.Aspirin 81 mg\n2. 0.9% saline", "a) 0.9% saline\nb) ASPIRIN  81 MG."),
        ("Meds:\n• Aspirin 81 mg", "CURRENT MEDICATIONS\r\n* Aspirin 81 mg"),
        ("Held: apixaban 5 mg", "Held:\n- apixaban 5 mg"),
        ("AKI\n- Hold lisinopril", "AKI\nHold lisinopril"),
        ("- Vancomycin 1 g IV\n  Q12H for MRSA", "- Vancomycin 1 g IV Q12H for MRSA"),
        ("Seen by\nCardiology and started\nEliquis", "Seen by Cardiology and\nstarted Eliquis"),
        ("CV: RRR. No murmur.", "CV:\nRRR\nNo murmur"),
        ("-fever\n-chills", "- fever\n- chills"),
        ("-Continue aspirin\n-Daily weights", "Continue aspirin\nDaily weights"),
        ("Plan:\n-Physio", "Plan:\nPhysio"),
        ("Plan:\n2. Physio\n3. Bloods\n5. Home", "Plan:\n1. Physio\n2. Bloods\n3. Home"),
    ],
)
def test_layout_is_no_change(compare, earlier, later):
    assert differing(compare(earlier, later)) == differing(compare(later, earlier)) == []


def test_prose_that_is_wrapped_at_another_width_is_copied(compare):
    prose = asset("similarity", "day-2.synthetic.txt").read_text(encoding="utf-8").partition("\n")[0]
    assert differing(compare(textwrap.fill(prose, 44), textwrap.fill(prose, 70))) == []


def rewrapped(width):
    def fill(line):
        hang = "  " if re.match(r"\s*([-*#]|\w[.)]) ", line) else ""
        return textwrap.fill(line, width, subsequent_indent=hang, break_on_hyphens=False)

    return lambda text: "\n".join(map(fill, text.split("\n")))


@pytest.mark.parametrize(
    "retype",
    [str.upper, str.lower, rewrapped(50), rewrapped(72), lambda text: text.replace("\n", " \r\n")],
    ids=["upper", "lower", "50 columns", "72 columns", "line ends"],
)
def test_a_whole_note_that_is_retyped_has_not_changed(compare, retype):
    notes = [pair.later for pair in PAIRS if pair.name in ("us-heart-failure", "us-icu-septic-shock", "uk-drug-chart")]
    assert [differing(compare(note, retype(note))) for note in notes] == [[]] * len(notes)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("-2 base excess", "2 base excess"),
        ("> 5 stools", "5 stools"),
        ("2.5 mg of morphine", "3.5 mg of morphine"),
        ("L. knee swollen", "R. knee swollen"),
        ("-ve for nitrites", "ve for nitrites"),
        ("-fever, -chills", "fever, -chills"),
        ("+ cough\n- fever", "+ cough\nfever"),
        ("ROS:\n-fever", "ROS:\nfever"),
        ("Pain? No. Fever? Yes.", "Pain? Yes. Fever? No."),
        ("Apixaban 5 mg. Held. Aspirin 81 mg. Continue.", "Apixaban 5 mg. Continue. Aspirin 81 mg. Held."),
        ("Metoprolol\n25 mg daily\nAmlodipine\n5 mg daily", "Metoprolol\n5 mg daily\nAmlodipine\n25 mg daily"),
        ("Left leg:\nWarm\nRight leg:\nCold", "Left leg:\nCold\nRight leg:\nWarm"),
        ("L: Pink. Warm.\nR: Pink. Cold.", "L: Pink. Cold.\nR: Pink. Warm."),
        ("# Ulcer, left\n- Dry\n# Ulcer, right\n- Wet", "# Ulcer, left\n- Wet\n# Ulcer, right\n- Dry"),
        ("Drain 1:\n50 mL\nDrain 2:\n90 mL", "Drain 1:\n90 mL\nDrain 2:\n50 mL"),
        ("Warfarin 5 mg:\n- Check INR", "Warfarin 3 mg:\n- Check INR"),
        ("COVID+:\n- Isolate", "COVID-:\n- Isolate"),
        ("Potassium was\n4. Recheck at noon.", "Potassium was\n6. Recheck at noon."),
        ("Pain score\n4. Recheck at noon.", "Pain score\n8. Recheck at noon."),
        ("-fever", "fever"),
        ("RASS\n- 2", "RASS\n2"),
        ("Left leg\nWarm\nRight leg\nCold", "Left leg\nCold\nRight leg\nWarm"),
        ("Atenolol\nDose: 25 mg\nRamipril\nDose: 5 mg", "Atenolol\nDose: 5 mg\nRamipril\nDose: 25 mg"),
        ("Day 1:\nPred 40 mg\nDay 2:\nPred 20 mg", "Day 1:\nPred 20 mg\nDay 2:\nPred 40 mg"),
        ("Cough\n-chest pain", "• Cough\n• chest pain"),
        ("GCS:\n8. Intubated", "GCS:\n3. Intubated"),
        ("GCS:\n8. Intubated\nPlan:\n1. CT\n2. ICU", "GCS:\n3. Intubated\nPlan:\n1. CT\n2. ICU"),
        ("1. Potassium was\n3. Recheck.\n2. Home", "1. Potassium was\n6. Recheck.\n2. Home"),
        ("GCS\n- 8. Intubated", "GCS\n- 3. Intubated"),
        ("Febrile: overnight", "Afebrile: overnight"),
        ("BO: 3 days", "Diarrhoea: 3 days"),
        ("OxyContin: 10 mg", "OxyNorm: 10 mg"),
        ("?PE:\n- Heparin", "PE:\n- Heparin"),
    ],
)
def test_a_change_that_looks_like_layout_is_shown(compare, earlier, later):
    assert differing(compare(earlier, later))


OPPOSITES = {"left": "right", "right": "left", "no": "some", "not": "now", "negative": "positive", "hold": "give"}
TELLING = re.compile(rf"(?<=[\w,:] )(?:[-+]?\d+(?![.)] )|(?:{'|'.join(OPPOSITES)})\b)|\b(?:No|Left|Right|Hold)\b")


@given(st.sampled_from(PAIRS), st.integers(0, 1000))
def test_a_line_with_another_number_sign_side_or_denial_is_never_copied(pair, choice):
    """Not even by an encoder to which all lines are the same."""
    words = list(TELLING.finditer(pair.later))
    word = words[choice % len(words)]
    other = OPPOSITES.get(word[0].lower()) or (word[0][1:] if word[0][0] in "+-" else f"{word[0]}1")
    earlier, later = two_notes(pair.later, pair.later[: word.start()] + other + pair.later[word.end() :]).sides
    found = find_changes(earlier, later, "flat", np.ones((len(earlier.lines), len(later.lines))))
    copies = [later.spans[one.later] for one in found.of("copied")]
    assert len(copies) < len(later.lines)
    assert not any(start <= word.start() < end for start, end in copies)


@given(*[st.lists(st.sampled_from([*"\n\n\n-+#:.?", "1.", "Plan:", "Held", "NO", "aspirin", "5 mg", "  "]))] * 2)
def test_any_two_notes_give_each_line_once_and_lose_no_drug(first, second):
    earlier, later = two_notes(*(" ".join(["Seen today.\n", *words]) for words in (first, second))).sides
    found = find_changes(earlier, later, "flat", np.ones((len(earlier.lines), len(later.lines))))
    for side, note in {"earlier": earlier, "later": later}.items():
        positions = [getattr(one, side) for one in found.changes]
        assert sorted(set(positions) - {None}) == sorted(i for i in positions if i is not None)
        assert set(positions) - {None} == set(range(len(note.lines)))
        assert all(above.end <= below.start for above, below in pairwise(note.spans))
        shown = [*note.spans, *(heading.piece.span for line in note.lines for heading in line.headings)]
        for drug in re.finditer("aspirin", note.text):
            assert any(start <= drug.start() < end for start, end in shown)


def test_the_pairing_does_not_depend_on_an_encoders_scale():
    for pair in PAIRS[:4]:
        notes = two_notes(pair.earlier, pair.later).sides
        cosines = np.random.default_rng(0).uniform(-0.2, 1, [len(note.lines) for note in notes])
        wide, narrow = (find_changes(*notes, "any", scaled).changes for scaled in (cosines, 0.9 + cosines / 10))
        assert wide == narrow


def test_the_encoder_pairs_lines_that_share_no_word():
    notes = two_notes(
        *(f"Eats well. Sleeps well. {line} Son visited." for line in ("Feeling blue.", "Despondent."))
    ).sides
    assert [one.relation for one in find_changes(*notes, "knows", np.eye(4)).changes][2] == "changed"
    assert [one.relation for one in find_changes(*notes, "flat", np.ones((4, 4))).changes][2] == "new"


@pytest.mark.parametrize(("heading", "relation"), [("", "changed"), ("\n\nPlan:\n", "new")])
def test_a_likeness_counts_for_more_between_lines_that_are_left_in_one_place(heading, relation):
    start = "Eats well. Sleeps well. Son visited. "
    notes = two_notes(f"{start}Feeling blue.", f"{start}{heading}Despondent.").sides
    assert find_changes(*notes, "hints", np.diag([1, 1, 1, 0.3])).changes[3].relation == relation


def test_the_benchmark_scores_lines_by_their_labels(compare):
    found = compare("Cough. Aspirin 81 mg.", "Aspirin 75 mg.")
    labelled = {Item("changed", 7, 0), Item("dropped", 0, None)}
    assert found_items(found, labelled) == labelled


def test_the_limit_counts_lines(monkeypatch):
    monkeypatch.setenv("CLINEXPLORE_MAX_SENTENCES", "2")
    with pytest.raises(InputError, match="limit"):
        two_notes("Cough.", MEDICINES)


@pytest.fixture
def files(tmp_path, base):
    notes = {
        "earlier": "Meds:\r\nApixaban 5 mg\r\nLasix 40 mg\r\nSenna 2 tabs\r\nAspirin 81 mg",
        "later": "Meds:\nAspirin 81 mg\nLasix 80 mg\nMetformin 1 g\n\nHeld:\nApixaban 5 mg",
    }
    for name, text in notes.items():
        (tmp_path / name).write_bytes(text.encode())
    return notes, ["similarity", str(tmp_path / "earlier"), str(tmp_path / "later"), "--encoder", str(base)]


def test_the_command_gives_each_span_in_its_own_note(files, capsys):
    notes, command = files
    assert main([*command[:2], "--json", *command[2:]]) == 0  # an option may stand between the notes
    result = json.loads(capsys.readouterr().out)
    assert list(result) == ["format", "encoder", "changes"]
    assert result["changes"][0] == {
        "relation": "copied",
        "earlier": {"start": 49, "end": 62},
        "later": {"start": 6, "end": 19},
    }
    assert [
        (one["relation"], *(one[name] and text[one[name]["start"] : one[name]["end"]] for name, text in notes.items()))
        for one in result["changes"][1:]
    ] == [
        ("changed", "Lasix 40 mg", "Lasix 80 mg"),
        ("new", None, "Metformin 1 g"),
        ("changed", "Apixaban 5 mg", "Apixaban 5 mg"),
        ("dropped", "Senna 2 tabs", None),
    ]


def test_the_command_shows_headings_and_what_differs(files, capsys):
    assert main(files[1]) == 0
    out = capsys.readouterr().out
    assert "2 changed, 1 new, 1 dropped, 1 copied forward" in out
    assert "Meds\n  was: Lasix 40 mg\n  now: Lasix 80 mg  [number differs]" in out
    assert "Held\n  was: Apixaban 5 mg  (under Meds)\n  now: Apixaban 5 mg  [heading differs]" in out


def test_a_document_is_the_same_as_its_text_and_gives_that_text(base, tmp_path, capsys):
    (tmp_path / "note.txt").write_bytes(CONTROL.encode())
    notes = SAMPLES / "libreoffice.synthetic.docx", tmp_path / "note.txt"
    assert main(["similarity", *map(str, notes), "--encoder", str(base), "--json"]) == 0
    out, error = capsys.readouterr()
    result = json.loads(out)
    assert {one["relation"] for one in result["changes"]} == {"copied"}
    assert result["earlier_text"] == CONTROL.strip() and "later_text" not in result
    assert "Earlier note: Read as Word." in error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["-", "-"], "Only one"), ([__file__, "absent.txt"], "Later note: "), ([__file__] * 3, "too many")],
)
def test_the_command_says_which_note_is_at_fault(arguments, cause, capsys):
    assert main(["similarity", *arguments]) == 2
    assert cause in capsys.readouterr().err
