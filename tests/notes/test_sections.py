import pytest

from clinexplore import InputError
from clinexplore.limits import Limits
from clinexplore.notes.note import read_note
from clinexplore.notes.sections import split_sections


def kind_of(text, phrase="MARK"):
    return next(s.kind for s in split_sections(text) if s.start <= text.index(phrase) < s.end)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("PC - fall\nHPC - MARK", "present_illness"),
        ("HPI: cough\nPMHx- MARK", "medical_history"),
        ("HPI: cough\nDHx: MARK", "medications"),
        ("HPI: cough\nO/E – MARK", "physical_exam"),
        ("hpi: cough\npast medical history: MARK", "medical_history"),
        ("HPI: cough\rSocial History:\rMARK", "social_history"),
        ("**Family History:** MARK", "family_history"),
        ("=== ALLERGIES ===\nMARK", "allergies"),
        ("CC: dyspnea HPI: three days PMH: asthma Meds: MARK", "medications"),
        ("SHx: lives alone PE: T 38 MARK", "physical_exam"),
        ("HPI: cough\nVitals: MARK", "physical_exam"),
        ("HPI: She has a long and complicated\nmedical history\nof MARK", "present_illness"),
        ("HPI: His medications: MARK", "present_illness"),
        ("PMH:\nCOPD: MARK", "medical_history"),
        ("Assessment and Plan:\n# PE: MARK", "other"),
        ("Plan:\n- Follow up: MARK", "other"),
        ("Plan: fluids\nDisposition: MARK", "other"),
        ("Plan: fluids\nDischarge planning: MARK", "other"),
        ("Exam:\nEyes: red\nDischarge: MARK", "physical_exam"),
        ("HPI: cough\nED Course: MARK", "other"),
        ("HPI: cough. Outside Hospital Course: MARK", "other"),
        ("HPI: cough\n\nHOSPITAL COURSE:\n# Sepsis: better\n# Social: MARK", "after_admission"),
        ("HPI: cough\nHOSPITAL COURSE: better\nLabs: MARK", "after_admission"),
        ("HPI: cough\nHospital course: better\nDisposition: MARK", "after_admission"),
        ("HPI: cough\nDischarge Instructions:\nRest.\nMedications:\nMARK", "after_admission"),
        ("HPI: cough\nDISCHARGE EXAM:\nVitals: MARK", "after_admission"),
        ("Physical Exam:\nADMISSION:\nill\n\nDISCHARGE:\nMARK", "after_admission"),
        ("Physical Exam:\nOn discharge: well\nOn admission: MARK", "physical_exam"),
        ("Admission Date: 1/2   Discharge Date: MARK\n\n78M with cough", "after_admission"),
        ("Admission Date: 1/2   Discharge Date: 1/9\n\n78M with MARK", "other"),
        ("Discharge date: pending. 70M with MARK", "other"),
        ("Discharge Diagnosis: pneumonia\n\nA 70-year-old man had MARK\n\nHospital course: well", "other"),
        ("DISCHARGE SUMMARY:\nMARK", "other"),
        ("HPI: cough\nFollow-up: MARK", "after_admission"),
        ("Plan:\n# Sepsis\nFollow up: cultures\n# AKI: MARK", "other"),
        ("PMH: COPD\nFollow up: chest clinic\nObs: MARK", "physical_exam"),
        ("PMH:\n- Cancer. Follow-up: lost\n- MARK", "medical_history"),
        ("Family History:\nFather. Cause of death: MARK", "family_history"),
        ("HPI: Recent CHF. Discharge weight: 80 kg. Today MARK", "present_illness"),
        ("HPI: Last admitted 3/2.\nDischarged on: 3/9.\nNow MARK", "present_illness"),
        ("Hospital Course (OSH):\nMARK", "other"),
        ("HPI: Summary of his outside\nhospital course:\nMARK", "present_illness"),
        ("Hospital Course: ICU.\nLabs: MARK", "after_admission"),
        ("HPI: a\nTRANSITIONAL ISSUES:\n# Code status: full\n- MARK", "after_admission"),
        ("**Hospital Course:** well\n\n**Complications:** MARK", "after_admission"),
        ("## Hospital Course\nwell\n\n## Outcome\nMARK", "after_admission"),
        *(
            (f"HPI: cough\n{title}: MARK", "after_admission")
            for title in (
                *("Discharge Condition/Disposition", "Discharge Diagnosis(es)", "Discharge Exam and Labs", "D/C Meds"),
                *("Labs prior to discharge", "ICU Course", "Hospital Course/Plan", "Actions for GP"),
            )
        ),
        ("DISCHARGE DIAGNOSES: pneumonia\n\nCLINICAL RESUME: MARK", "other"),
        *(
            (f"HPI: cough\n\n{heading}MARK", "after_admission")
            for heading in (
                *("**IV.** Hospital Course\n", "**IV. Hospital Course**\n", "### **3. Hospital Course:** "),
                *("2.1 Hospital course\n", "C. Hospital Course ##\n", "--- Hospital course ---\n"),
                *("- **Hospital course:** ", "Hospital course\t", "Hospital Course  ", "Procedures/Hospital course: "),
            )
        ),
        ("HPI: cough\nFH/SH: MARK", "social_history"),
        ("HPI: cough\nAllergies & Meds: MARK", "allergies"),
        ("HISTORY AND PHYSICAL\nMARK", "other"),
        ("HPI  cough.  Medications  MARK 5 mg", "medications"),
        ("PMH:\nDiagnosis    Date\nMARK", "medical_history"),
        ("PMH  DVT  PE  MARK", "medical_history"),
        ("HPI: cough\nCurrent Facility-Administered Medications\nMARK", "medications"),
        ("HPI: a\n\nHospital course: b\n\nLabs: MARK\n\nDischarge medications: c", "after_admission"),
        ("HPI: a\n\nDischarge exam: b\n\nAdmission labs: MARK\n\nHospital course: c", "other"),
        ("Discharge diagnosis: a\n\nSummary: 70 yo MARK\n\nDischarge medications: c", "other"),
        ("Discharge diagnosis: b\n\nTransfusions: MARK\n\nHospital course: c", "after_admission"),
        ("HPI: b\n\nHospital course: b\n\nDisposition: home\n\nMedications: MARK", "after_admission"),
        ("HPI: b\n\nHospital course: b\n\nDisposition: home\n\nHome medications: MARK", "medications"),
        ("HPI: b\n\nHospital course: b\n\nPhysical exam: MARK\n\nPlan: c\n\nDispo: ICU", "physical_exam"),
        ("Social history: none\nFlowsheet Data as of [**2-12**] 04:35 PM\nMARK", "physical_exam"),
        ("HPI: b\n\nOn discharge: b\n\nAssessment: MARK\n\nFollow-up: c", "other"),
        ("Procedures: MARK\n\nHPI: a\n\nHospital course: b", "after_admission"),
        ("HPI: cough\nPlan:\nPrior to discharge: MARK", "other"),
        ("DISCHARGE SUMMARY\nHPI: a\nAddendum 3/12: b\nMARK", "after_admission"),
        ("HPI: per the discharge summary, a\nAddendum: MARK", "other"),
    ],
)
def test_kind(text, kind):
    assert kind_of(text) == kind


def test_titles_are_as_typed_and_spans_hold_their_headings():
    text = "90M, fell.\n\n## past Medical history\ngout"
    assert [(s.title, s.span.of(text)) for s in split_sections(text)] == [
        ("Opening text", "90M, fell.\n\n"),
        ("past Medical history", "## past Medical history\ngout"),
    ]


@pytest.mark.parametrize(
    ("policy", "read"), [("admission", "Seen. HPI: a. Labs: b. "), ("benchmark", "HPI: a. "), ("all", None)]
)
def test_policies(policy, read):
    text = "Seen. HPI: a. Labs: b. Hospital Course: c."
    assert [span.of(text) for span in read_note(text, policy).read] == [read or text]


@pytest.mark.parametrize("escape", [r"\n", r"\r\n", r"\\n"])
def test_escaped_line_ends_are_line_ends_and_offsets_hold(escape):
    text = "HPI: 44F with pain.\n\nPMH:\nasthma\n\nHospital Course:\nShe died.".replace("\n", escape)
    note = read_note(text)
    assert [span.of(text) for span in note.sentences] == ["44F with pain.", "asthma"]
    assert [span.of(note.text).split() for span in note.read] == ["HPI: 44F with pain. PMH: asthma".split()]
    assert note.sections[-1].start == text.index("Hospital")


@pytest.mark.parametrize("text", [r"pain\nausea\tremor", "HPI: cough\nPMH: see C:\\n1\nMeds: none"])
def test_other_backslashes_stay(text):
    assert read_note(text).text == text


def test_a_choice_of_sections_overrides_the_policy_and_gives_reasons():
    assert read_note("HPI: a\nHospital Course: b", chosen={1}).left_out == ("you left it out", None)


@pytest.mark.parametrize(
    ("text", "policy", "cause"),
    [
        (" \n", "admission", "empty"),
        (None, "admission", "must be text"),
        ("a\0b", "admission", "binary"),
        ("a" * (Limits.characters + 1), "admission", "limit"),
        ("Hospital Course: secret", "admission", "after admission"),
        ("secret story", "benchmark", "eight sections"),
        ("HPI:\nPMH:", "all", "headings only"),
        ("secret", "some", "one of admission"),
    ],
    ids=range(8),
)
def test_refusals_name_the_cause_and_not_the_note(text, policy, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_note(text, policy)
    assert "secret" not in str(refusal.value)
