import pytest

from clinexplore.assets import asset
from clinexplore.notes.note import read_note
from clinexplore.notes.warnings import find_warnings

OPENING = "HPI: 70M with fever, cough and hypotension, found to have pneumonia. "


def warned(text, policy="admission"):
    return [(w.code, w.span and w.span.of(text)) for w in find_warnings(read_note(text, policy))]


@pytest.mark.parametrize(
    ("sentence", "code", "words"),
    [
        ("The patient\nexpired overnight.", "outcome_stated", "patient\nexpired"),
        ("With his wife at the bedside he passed away.", "outcome_stated", "he passed away"),
        ("He arrested and died on day 3.", "outcome_stated", "died"),
        ("Time of death 04:10.", "outcome_stated", "Time of death"),
        ("He improved and was discharged home on day 5.", "outcome_stated", "discharged home"),
        ("\nDisposition: Expired", "outcome_stated", "Disposition: Expired"),
        ("\nCode status: DNR/DNI", "care_limited", "DNR/DNI"),
        ("His daughter requests comfort care.", "care_limited", "comfort care"),
        ("He is on home hospice.", "care_limited", "hospice"),
        ("No chest pain, DNR.", "care_limited", "DNR"),
        ("Not for resuscitation.", "care_limited", "Not for resuscitation"),
    ],
)
def test_a_warning_is_tied_to_its_words(sentence, code, words):
    assert warned(OPENING + sentence) == [(code, words)]


@pytest.mark.parametrize(
    "sentence",
    [
        "He was admitted 3/1 and discharged home on levofloxacin. He has had fevers for 2 days.",
        "He is s/p CABG, discharged to rehab on POD 5. He was found unresponsive there.",
        "Likely discharged home in 2 days.",
        "The patient has dead bowel on CT.",
        "The patient has expired inhalers at home.",
        "No advance directive or DNR on file.",
        "DNACPR: not in place.",
        "DNACPR in place: No",
        "Code status: full (was DNR in 2019).",
        "Will address DNR status with family.",
        "His wife of 50 years is on hospice.",
        "Ischaemic CMO with EF 20%.",
        "\nPMH: preeclampsia at 34 weeks gestation",
        "Currently pregnant: No",
        "Exam: crackles. CXR findings: consolidation. Impression: pneumonia. Plan: admit.",
        "His father had cancer. He died at 60.",
        "The patient's wife died in May.",
        "Two brothers, both died young.",
        "He nearly died of sepsis once.",
        "His pacemaker battery died.",
        "He was discharged home last week after a hip repair.",
        "He was discharged to rehab on 3/2. Today he is confused.",
        "He will be discharged home when afebrile.",
        "There is purulent discharge from the wound.",
        "He cared for his father, who had dementia. He died in May.",
        "His son was with him. He thought he died.",
        "His wife (aged 80) is on hospice.",
        "He woke with naloxone. No CPR.",
        *("\n[x] Full code [ ] DNR/DNI", "\n☐ DNR\n☐ Comfort care", "\nDNR [ ]  Hospice [ ]  Neither [x]"),
        *("\nDNR: ( ) Yes (x) No", "\nDNR: Yes ☐ No ☒", "\nDNR: [ ] Yes [ ] No", "\nHospice involved?\tN"),
        *("\nDNR signed: No Hospice referral: No", "\nDate of death: N/A", "\n[ ] Patient expired"),
        "He is not DNR.",
        "He declined hospice.",
        "He was previously DNR but is now full code.",
        "He was DNR during his last admission.",
        "His wife is in hospice.",
        "He works as a hospice nurse.",
        "His daughter is 30 weeks pregnant.",
        "He lives with his 4-year-old grandson.",
        "A 3-day-old wound is red.",
        "\nFindings: CT shows an infiltrate.\nImpression: pneumonia.\nPMH: gout",
    ],
)
def test_ordinary_statements_raise_nothing(sentence):
    assert warned(OPENING + sentence) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A 15-year-old boy presents with abdominal pain and fever since yesterday.", "15-year-old"),
        ("Six year old girl with a barking cough, fever and stridor at rest.", "Six year old"),
        ("29F, G2P1 at 32 weeks, presents with headache and a blood pressure of 170/110.", "G2P1 at 32 weeks"),
        ("chest pain", None),
        ("CHEST X-RAY\n\nFINDINGS\nThe lungs are clear.\n\nIMPRESSION\nNo acute disease.", None),
        ("EXAM: CT chest. TECHNIQUE: axial images. FINDINGS: small effusion. IMPRESSION: no embolism.", None),
        ("Paciente de 70 años con dolor abdominal y fiebre desde hace tres días, sin vómitos.", None),
        ("患者男性七十岁，发热咳嗽三天，血压偏低。", None),
        ("The committee met on Tuesday to agree the budget for the new library and its gardens.", None),
    ],
)
def test_out_of_scope(text, words):
    assert warned(text) == [("out_of_scope", words)]


@pytest.mark.parametrize(
    ("code", "sentences"),
    {
        "care_limited": [
            "After discussion he is DNR/DNI.",
            "Discussed with daughter: DNACPR.",
            "After discussion with family, made CMO.",
            "DNR/DNI discussed and confirmed with HCP.",
            "DNR but not DNI.",
            *("☐ Full code ☒ DNR", "Full code [ ]  DNR [x]", "DNR: [x] Yes [ ] No", "Full code: No  DNR: Yes"),
            *("Smoker? no\nComfort care", "DNR/DNI, smoker: no", "DNR: no compressions", "[ ] Cultures. He is DNR."),
            "He is DNR and not a surgical candidate.",
            "Initially full code, now DNR/DNI.",
            "Family declined surgery and chose hospice.",
        ],
        "outcome_stated": [
            "Mr. [**Known lastname 123**] expired at 3am.",
            "Mr. John Smith died on day 3.",
            "The 70-year-old man died two days later.",
            "The patient expired two days later.",
            "The patient did not respond and died on day 4.",
            "The family was at the bedside when he passed away.",
            "On 3 May he died.",
            "His son was with him when he died.",
            "His brother agreed to stop treatment. He passed away peacefully.",
            "His father had a stroke in the waiting room. He died on hospital day 2.",
            "We spoke with his son. He could not be resuscitated and died.",
            "Death occurred on day 5.",
            "He was discharged two days later.",
            "He improved and was discharged on the fifth day.",
            "He had no complications and was discharged home.",
        ],
        "out_of_scope": [
            *("16F, fever.", "Age: 7 years.", "A boy aged 7.", "3 mo M with fever.", "6-week-old admitted with fever."),
            *("28F with no PMH, 32 weeks pregnant.", "28F at 32 weeks gestation in her first pregnancy."),
            *("32/40 pregnant.", "G2P1 @ 32 weeks.", "Pregnant 28-year-old."),
        ],
    }.items(),
)
def test_plain_statements_are_not_missed(code, sentences):
    opening = "HPI: Fever, cough and hypotension, found to have pneumonia on the chest film.\n"
    assert [s for s in sentences if {found for found, _ in warned(opening + s)} != {code}] == []


def test_only_text_that_is_read_can_state_the_outcome():
    text = OPENING + "\nHospital Course: The patient expired."
    assert warned(text) == []
    assert warned(text, "all") == [("outcome_stated", "Hospital Course:"), ("outcome_stated", "patient expired")]


def test_a_later_section_that_is_put_back_always_warns():
    text = OPENING + "\nHospital Course: He walked the ward."
    (warning,) = find_warnings(read_note(text, chosen={0, 1}))
    assert (warning.code, warning.span.of(text)) == ("outcome_stated", "Hospital Course:")
    assert "may be reading the outcome" in warning.message


def test_of_the_examples_only_the_dnr_note_warns():
    found = {path.name[0]: warned(path.read_text(encoding="utf-8")) for path in asset("examples").glob("*.txt")}
    assert found == {"1": [], "2": [], "3": [], "4": [("care_limited", "DNR/DNI")], "5": []}
