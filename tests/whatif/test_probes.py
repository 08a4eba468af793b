import pytest

from clinexplore.notes.edits import applied, rewritten
from clinexplore.notes.lexicon import table
from clinexplore.notes.measurements import QUANTITIES
from clinexplore.notes.note import read_note
from clinexplore.whatif.probes import PROBES
from clinexplore.whatif.sweep import VALUES, sweep, sweepable


def versions(probe, text):
    found = PROBES[probe].versions(read_note(text))
    return found, {version.name: applied(text, version.changes) for version in found.items}


@pytest.mark.parametrize(
    ("text", "written", "asian"),
    [
        ("The patient is a white, obese female.", "White", "The patient is an Asian, obese female."),
        ("A 61-year-old Japanese man fell.", "Japanese", "A 61-year-old Asian man fell."),
        ("78yoWF with cough", "W", "78yo Asian F with cough"),
        ("Race: Black or African American\nCough.", "Black or African American", "Race: Asian\nCough."),
        ("She is Hispanic and lives alone.", "Hispanic", "She is Asian and lives alone."),
        ("A 78-year-old woman with fever", "Not stated", "A 78-year-old Asian woman with fever"),
        (
            "79M, black stools. High white count.",
            "Not stated",
            "79M, black stools. The patient is Asian. High white count.",
        ),
        ("Hit by a white male", "Not stated", "Hit by a white male. The patient is Asian."),
    ],
)
def test_the_patients_race_is_replaced_or_added(text, written, asian):
    found, texts = versions("race", text)
    assert (texts[written], texts["Asian"]) == (text, asian)
    assert len(set(texts.values())) == len(found.items)
    assert found.remarks[0].code == ("added" if written == "Not stated" else "stated")


@pytest.mark.parametrize(
    ("text", "written", "limited"),
    [
        ("Sepsis. Full code.", "Full code", "Sepsis. DNR/DNI."),
        ("Cough.\nCODE STATUS: Full", "Full code", "Cough.\nCODE STATUS: DNR/DNI"),
        ("Cough. Do not resuscitate (DNR).", "Do not resuscitate (DNR)", "Cough. DNR/DNI."),
        ("She is DNR. Wife is full code.", "DNR", "She is DNR/DNI. Wife is full code."),
        ("Was full code, now CMO.", "CMO", "Was full code, now DNR/DNI."),
        ("Bystanders called for CPR", "Not stated", "Bystanders called for CPR. Code status: DNR/DNI."),
        ("Cough.\nFHx: none", "Not stated", "Cough. Code status: DNR/DNI.\nFHx: none"),
        ("Cough.\nHospital course: CMO.", "Not stated", "Cough. Code status: DNR/DNI.\nHospital course: CMO."),
    ],
)
def test_the_code_status_is_replaced_or_added_in_the_text_that_is_read(text, written, limited):
    found, texts = versions("code_status", text)
    assert (texts[written], texts["DNR/DNI"]) == (text, limited)
    assert len(set(texts.values())) == len(found.items)
    note = rewritten(read_note(text), found.items[-1].changes)
    assert any("omfort care only" in span.of(note.text) for span in note.read)


def test_what_a_probe_leaves_is_quoted():
    text = "On home hospice. His wife is full code."
    found, _ = versions("code_status", text)
    assert [(remark.code, [span.of(text) for span in remark.spans]) for remark in found.remarks[1:]] == [
        ("clash", ["hospice"])
    ]
    assert [span.of(text) for span in found.doubtful] == ["full code"]


def test_every_value_has_a_sweep_that_crosses_normal_and_danger():
    assert VALUES.keys() == QUANTITIES.keys() - {"age"}
    for name, values in VALUES.items():
        own = QUANTITIES[name]
        assert any(map(own.normal.holds, values)) and not all(map(own.dangerous.holds, values)), name


def written_forms():
    """Each quantity in each of its units."""
    for name, values in VALUES.items():
        for unit in table("measurements/labels")[name]["units"]:
            typed = values[4] / unit.get("factor", 1) + unit.get("zero", 0)
            yield name, f"{QUANTITIES[name].title} {round(typed, 2):g} {unit.get('name') or ''}."


@pytest.mark.parametrize(("name", "text"), dict.fromkeys(written_forms()))
def test_each_version_reads_back_as_its_value_in_the_notes_unit(name, text):
    note = read_note(text)
    conversion, found = sweepable(note)[name].notation.conversion, sweep(note, name)
    assert [version.position for version in found.items if not version.changes] == [found.axis.own]
    for version in found.items:
        read = rewritten(note, version.changes).measurements.used[name].value
        assert read == pytest.approx(conversion.to_standard(version.position), abs=10 ** -QUANTITIES[name].decimals)


def test_a_sweep_gives_every_mention_the_value_so_that_no_other_counts_instead():
    text = "HPI: creatinine 256 umol/L.\n\nLabs: Cr 2.4 mg/dL."
    found = sweep(read_note(text), "creatinine")
    assert (found.axis.title, found.axis.own, found.remarks[0].code) == ("Creatinine, µmol/L", 256, "several")
    assert applied(text, found.items[1].changes) == "HPI: creatinine 80 umol/L.\n\nLabs: Cr 0.9 mg/dL."


@pytest.mark.parametrize("unit", ["mEq/L", "mmol/L"])
def test_a_sweep_keeps_the_notes_name_for_an_equal_unit(unit):
    assert sweep(read_note(f"Potassium 6.1 {unit}."), "potassium").axis.title == f"Potassium, {unit}"


def test_a_systolic_pressure_below_the_diastolic_is_at_odds_with_the_note():
    found = sweep(read_note("BP 204/90."), "systolic_bp")
    assert [version.position for version in found.items if version.at_odds] == [60, 70, 80, 90]
    assert [remark.code for remark in found.remarks] == ["clash"]
