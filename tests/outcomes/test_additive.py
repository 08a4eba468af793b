import shutil

import numpy as np
import pytest
from scipy.special import logit

from clinexplore import load_ensemble
from clinexplore.assets import asset
from clinexplore.errors import ModelError
from clinexplore.notes.measurements import QUANTITIES
from clinexplore.notes.note import read_note
from clinexplore.notes.rules import inapplicable
from clinexplore.outcomes.inputs.rewriting import Rewriter
from clinexplore.outcomes.members.terms import find_mentions, is_ramp
from clinexplore.outcomes.memory import ChunkMemory
from tests import tiny
from training.data.shorthand import read_grades, read_shorthand

NOTE = "78M with pneumonia and a mild cough, cough, cough. Lactate 6.1, HR 128."
REWRITER = Rewriter(read_shorthand(), read_grades())


def rewritten(text):
    note = read_note(text)
    return " ".join(REWRITER.rewrite(text, note.read, note.measurements.found)[0].split())


def death(ensemble, text):
    return ensemble.predict(text).tasks["mortality"].probabilities[1]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Lactate 9.1 mmol/L.", "critically high lactate ."),
        ("Lactate 1.1.", "normal lactate ."),
        ("Cr 2.9 mg/dL", "very high creatinine"),
        ("creatinine 256 umol/L", "very high creatinine"),
        ("78M with CHF, HR 128", "elderly 78-year-old man with congestive heart failure , very high heart rate"),
    ],
)
def test_values_are_put_in_words(text, read):
    assert rewritten(text) == read


def test_the_limits_run_away_from_normal_for_every_quantity():
    scales = read_grades().scales
    assert scales.keys() == QUANTITIES.keys()
    for scale in scales.values():
        assert (np.diff([*scale.low[::-1], *scale.high]) > 0).all()


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ("Denies fever, chills, syncope but reports cough.", ["Denies fever, chills, syncope"]),
        ("No rash, edema or jaundice.", ["No rash, edema or jaundice."]),
        ("No rash, obtunded, mottled.", ["No rash"]),
        ("No pulse, no urine output.", []),
        ("Father died of lung cancer.", ["Father died of lung cancer."]),
        ("Brother survived a cardiac arrest.", ["Brother survived a cardiac arrest."]),
        ("Wife could not wake him.", []),
        ("Risks include death.", ["Risks include death."]),
        ("Denies chest pain, now unresponsive.", ["Denies chest pain,"]),
        ("No brainstem reflexes. No ROSC after CPR. Pulses were absent.", []),
        ("Obtunded and meningitis was ruled out.", ["meningitis was ruled out"]),
        ("Mother of two in septic shock.", []),
        ("High risk of death discussed, in refractory shock.", []),
        ("Daughter found him unresponsive.", []),
        ("If he arrests, start CPR.", ["If he arrests, start CPR."]),
        ("Meningitis as a child.", ["Meningitis as a child."]),
    ],
)
def test_what_is_not_about_the_patient_now(text, skipped):
    assert [span.of(text) for span in inapplicable(read_note(text))] == skipped


def test_a_value_is_read_as_a_number_and_never_as_words():
    terms = [mention.term for mention in find_mentions(read_note("Mottled, lactate 3.5. No shock."), REWRITER)]
    assert terms == ["lactate>2", "lactate>3", "mottled"]


@pytest.mark.parametrize("average", ["logits", "probabilities"])
def test_its_attributions_add_up_exactly(distilled, tmp_path, average):
    ensemble = load_ensemble(tiny.ensemble_file(tmp_path, distilled / "additive", average=average))
    scale = logit if average == "logits" else float
    explanation = ensemble.predict(NOTE, explain=True).tasks["mortality"].explanation
    assert explanation.total == pytest.approx(scale(death(ensemble, NOTE)) - scale(death(ensemble, "zzz")), abs=1e-6)
    assert explanation.top_phrases()[0][0][0].of(NOTE) == "Lactate 6.1"


def test_a_note_with_no_known_term_is_explained_by_nothing(distilled):
    explanation = load_ensemble(distilled / "additive").predict("zzz qqq", explain=True).tasks["mortality"].explanation
    assert explanation.scores == [0, 0]


def test_a_worse_value_never_lowers_the_shipped_members_score():
    member = load_ensemble(asset("ensembles", "open", "additive")).members["additive"]
    ramps = [i for i, term in enumerate(member.reader.terms) if is_ramp(term)]
    assert len(ramps) > 100
    for task in member.tasks:
        assert (member.heads[f"{task}.weight"][:, ramps].diff(dim=0) >= 0).all()


def test_each_value_is_remembered_apart(distilled):
    ensemble, memory = load_ensemble(distilled / "additive"), ChunkMemory()
    notes = [read_note(f"Lactate {value}") for value in (3.2, 4.2)]
    lower, higher = (ensemble.predict_note(note, memory=memory).tasks["mortality"].probabilities[1] for note in notes)
    assert lower < higher


def test_windows_do_not_apply(distilled, tmp_path):
    with pytest.raises(ModelError, match="reads a note whole"):
        load_ensemble(tiny.ensemble_file(tmp_path, {"model": distilled / "additive", "window": 100}))


def test_a_list_of_terms_that_was_cut_is_refused(distilled, tmp_path):
    terms = shutil.copytree(distilled / "additive", tmp_path / "cut") / "terms.txt"
    terms.write_text("cough\n")
    with pytest.raises(ModelError, match="do not fit"):
        load_ensemble(terms.parent)
