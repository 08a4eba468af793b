import doctest
import random
from itertools import pairwise

import pytest

from clinexplore.errors import InputError
from clinexplore.notes import measurements
from clinexplore.notes.measurements import QUANTITIES, find_measurements, with_value
from clinexplore.notes.note import read_note

SHORT = {
    "temperature": "t",
    "heart_rate": "hr",
    "systolic_bp": "sbp",
    "diastolic_bp": "dbp",
    "mean_arterial_pressure": "map",
    "respiratory_rate": "rr",
    "creatinine": "cr",
    "hemoglobin": "hb",
    "hematocrit": "hct",
    "platelets": "plt",
    "bicarbonate": "hco3",
    "sodium": "na",
    "potassium": "k",
}


def read(text):
    return find_measurements(read_note(text))


def summary(found):
    return ", ".join(f"{SHORT.get(m.name, m.name)} {m.value:g}" for m in found)


def changed(text, measurement, value):
    span, new = with_value(text, measurement, value)
    return text[: span.start] + new + text[span.end :]


PROSE = [
    ("Her blood pressure was 82/46 mmHg and her pulse 128 beats per minute.", "sbp 82, dbp 46, hr 128"),
    ("A white blood cell count of 12,300/μL was found.", "wbc 12.3"),
    ("The C-reactive protein (CRP) level was markedly elevated at 13.4 mg/dL.", "crp 134"),
    ("She had a low platelet count (57 × 10³/µL) and leukocytosis (24.8 × 109/L).", "plt 57, wbc 24.8"),
    ("Oxygen saturation on room air was 93%.", "spo2 93"),
    ("He was febrile (102°F/38.9°C) and tachycardic to 120s.", "t 38.9, hr 125"),
    ("AST and ALT were 410 and 520 U/L, respectively.", "ast 410, alt 520"),
    ("Heart rate and blood pressure were 88 bpm and 120/80 mmHg.", "hr 88, sbp 120, dbp 80"),
    ("Temperature 38,2 °C, blood pressure 150 over 90.", "t 38.2, sbp 150, dbp 90"),
    ("His blood\npressure is\n92/50; after two liters it is 96/46.", "sbp 92, dbp 50, sbp 96, dbp 46"),
    ("Creatinine rose from 1.1 to 2.9 mg/dL.", "cr 2.9"),
    ("Tests revealed 569 mg/dL glucose, 133 mmol/L sodium.", "glucose 569, na 133"),
    ("Glasgow Coma Scale: eye 2, verbal 2, motor 4.", "gcs 8"),
    ("Hgb dropped by 2 to 8.1.", "hb 8.1"),
    ("Baseline creatinine 1.1, now 2.9.", "cr 2.9"),
    ("Creatinine was 1.1 at baseline and is now 2.9.", "cr 2.9"),
    ("Creatinine (baseline 1.1) is now 2.9.", "cr 2.9"),
]
SHORTHAND = [
    ("T97.4 P76 R18 BP132/74 96%RA", "t 36.3, hr 76, rr 18, sbp 132, dbp 74, spo2 96"),
    ("t 38.6 hr 126 bp 76/44 rr 32 87% nrb", "t 38.6, hr 126, sbp 76, dbp 44, rr 32, spo2 87"),
    ("Hgb-10.4* WBC-13.2* UreaN-54* INR(PT)-4.3* LD(LDH)-310*", "hb 10.4, wbc 13.2, bun 54, inr 4.3, ldh 310"),
    ("Na 139 K 3.1 Mg 1.4 CO2 19", "na 139, k 3.1, hco3 19"),
    ("SBP 70s, sats low 80s", "sbp 75, spo2 82"),
    ("Temp at home 100.1, rechecked 101.2.", "t 37.8, t 38.4"),
    ("BP 70/palp", "sbp 70"),
    ("BUN/Cr 62/2.5, H/H 8.1/24, PT/INR 14.2/1.3", "bun 62, cr 2.5, hb 8.1, hct 24, inr 1.3"),
    ("BMP 138/4.1/102/24/18/1.1/110", "na 138, k 4.1, hco3 24, bun 18, cr 1.1, glucose 110"),
    ("GCS 10 (E3 V2 M5)", "gcs 10"),
    ("GCS E3 V2 M5", "gcs 10"),
    ("Now E1VtM4.", "gcs 6"),
    ("GCS 3T, earlier GCS 8/15", "gcs 3, gcs 8"),
    ("glucose >600, pH <6.8", "glucose 600, ph 6.8"),
    ("WBC 8.4, Cr 1.3 at baseline, plt 190K", "wbc 8.4, cr 1.3, plt 190"),
    ("VBG: pH 7.36, pCO2 44, sO2 45%. SpO2 98% RA", "ph 7.36, paco2 44, spo2 98"),
    ("VBG 7.28/55/35/24 O2 sat 60%", "ph 7.28, paco2 55, hco3 24"),
    ("VBG pH 7.28, O2 sat 88% on RA", "ph 7.28, spo2 88"),
    ("Hgb down 3 to 7.1", "hb 7.1"),
    ("Hgb dropped 3 g/dL to 7.1", "hb 7.1"),
    ("Given sodium bicarbonate 50 for pH 7.1, HCO3 20", "ph 7.1, hco3 20"),
    ("Given K 6.8, treated. Glucose 50 given D50.", "k 6.8, glucose 50"),
    ("Cardiac arrest, HR 0, BP 0/0, RR 0", "hr 0, rr 0"),
    ("G1 P0 BP 120/80", "sbp 120, dbp 80"),
    ("SpO2: 4 L 88%", "spo2 88"),
]
RUNS = [
    ("VS 98.6 110 84/50 24 91% 4L", "t 37, hr 110, sbp 84, dbp 50, rr 24, spo2 91"),
    ("VS: 98.0 PO 142/80 72 16 97 RA", "t 36.7, sbp 142, dbp 80, hr 72, rr 16, spo2 97"),
    ("Here 96.3 132AF 88/50 30 93% 6L", "t 35.7, hr 132, sbp 88, dbp 50, rr 30, spo2 93"),
    ("VITALS: 98.4 | 130/82 | 70 | 16 | 99% RA", "t 36.9, sbp 130, dbp 82, hr 70, rr 16, spo2 99"),
    ("afeb 82 132/80 99%", "hr 82, sbp 132, dbp 80, spo2 99"),
    ("Vitals: 36.0 C, HR 94, 112/60, 96% air", "t 36, hr 94, sbp 112, dbp 60, spo2 96"),
    ("VS: 37.8, 110, 24, 84/50, 91%", "t 37.8, hr 110, rr 24, sbp 84, dbp 50, spo2 91"),
    ("HR 98 AF, BP 154/86, BM 5.8", "hr 98, sbp 154, dbp 86, glucose 104.5"),
    ("afebrile 92 142/70 96%RA", "hr 92, sbp 142, dbp 70, spo2 96"),
    ("vs 36.9 / 76 / 122/78 / 14 / 98% ra", "t 36.9, hr 76, sbp 122, dbp 78, rr 14, spo2 98"),
    ("ABG 7.29/61/64/28", "ph 7.29, paco2 61, hco3 28"),
]
TABLES = [
    ("Creatinine     2.64 (H)    0.67-1.17 mg/dL\nWBC     24.8    H    3.8-10.8", "cr 2.64, wbc 24.8"),
    ("| Sodium | 128 | L | 135-145 | mmol/L |\n| CRP | 12 | H | <0.5 | mg/dL |", "na 128, crp 120"),
    ("CRP (mg/L): 12\nHgb 0810    11.8 (L)    12.0-15.0 g/dL\npH, art    7.30 (L)", "crp 12, hb 11.8, ph 7.3"),
    ("HR: 124 (116 - 133) bpm\nBP: 90/48(61) {74/40(51) - 98/54(68)} mmHg", "hr 124, sbp 90, dbp 48, map 61"),
    ("Pulse: [84-101] 86\nBP: (112-124)/(68-76) 116/72", "hr 86, sbp 116, dbp 72"),
    ("Temp: [37.4 °C (99.3 °F)-38.2 °C (100.8 °F)] 37.4 °C", "t 37.4"),
    ("Pulse:    114     104     98\nResp  Min 14  Max 16", "hr 114, hr 104, hr 98, rr 14, rr 16"),
    ("Sodium (135-145 mmol/L): 128", "na 128"),
    ("Time   HR    BP      Temp\n0800   110   84/50   38.2", "hr 110, sbp 84, dbp 50, t 38.2"),
    ("| Na | K | CRP (mg/L) |\n| --- | --- | --- |\n| 128 | 5.9 | 12 |", "na 128, k 5.9, crp 12"),
    ("HR 98-118 BP 72-88/38-46", "hr 118, sbp 72, dbp 38"),
]
UNITS = [
    ("creat 232, Hb 114, alb 22, bili 96", "cr 2.62, hb 11.4, albumin 2.2, bilirubin 5.6"),
    ("WCC 22.8, urea 24, CRP 30, glucose 31, pCO2 3.6", "wbc 22.8, bun 67.2, crp 30, glucose 558.5, paco2 27"),
    ("Hgb 9, glucose 31, Tbili 12", "hb 9, glucose 31, bilirubin 12"),
    ("lactate 45 mg/dL, creatinine 177 µmol/L, Hct 0.31", "lactate 5, cr 2, hct 31"),
    ("platelets 12.1 × 10^4/μL, WBC 12.300/mm3", "plt 121, wbc 12.3"),
]
AGES = [
    ("78M with chest pain.", "age 78"),
    ("74m pod8 low anterior resection", "age 74"),
    ("Bed 14, 82M, HFrEF.", "age 82"),
    ("pt is 64f with cough", "age 64"),
    ("Name: ___\nAge: 78\nChest pain.", "age 78"),
    ("[**Age over 90 **] yo M with a fall.", "age 90"),
    ("A woman in her 70s fell.", "age 75"),
    ("A 45-year-old man, whose 80-year-old mother has gout.", "age 45"),
]
CASES = PROSE + SHORTHAND + RUNS + TABLES + UNITS + AGES


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_values_are_read_in_standard_units(text, expected):
    assert summary(read(text).found) == expected


@pytest.mark.parametrize(
    "text",
    [
        "CKD 3, baseline Cr 1.5",
        "Creatinine 1.4 at baseline.",
        "Her BP is usually 150/90.",
        "Creatinine 0.9 three months ago.",
        "BP was 120/80 last year.",
        "MAP goal 65, keep SBP 110-160, goal sats 88-92%.",
        "Hold for SBP <100 or HR < 55. Transfuse if Hgb 7.",
        "Titrate norepinephrine to MAP 65.",
        "Normal lactate is 0.5-2.0. Reference range for sodium 135-145.",
        "Hgb drop of 3 g/dL, and a rise in creatinine of 0.5.",
        "Seen before. In 2015 his creatinine was 3.2. Two years ago, EF was 30% and creatinine 2.1.",
        "Permissive hypotension, SBP 70-80. Give calcium, bicarb, 4 FFP.",
        "Warfarin (INR 2-3).",
        "Potassium 40 mEq, albumin 25 g, vit K 10, bicarb 2 amps, glucose 5%.",
        "Urine sodium 130 mmol/L.",
        "URINE Leuks-LG* WBC-64* RBC-3",
        "CSF: protein 82, glucose 90, WBC 28.",
        "Pleural fluid was cloudy, pH 6.98, glucose 18, LDH 2900.",
        "Pulmonary artery systolic pressure 51 mmHg, PA sat 39%, intraocular pressure 45 mmHg.",
        "Fetal heart tones at 150 bpm.",
        "Direct bilirubin 2.4 mg/dL, hemoglobin A1c 9.1%, creatinine clearance 25, troponin T 38.",
        "BUN/creatinine ratio of 17.",
        "Problems:\n1. Anemia\n2. Check lactate\n3. Gout",
        "Pain 10/10 on 12/07, vision 20/40, insulin 70/30, MMSE 26/30.",
        "Placed on 100% NRB, then on 60% FiO2.",
        "Phosphate and creatinine were 9.1 and 1.2, respectively.",
        "Her mother's glucose was 300.",
        "levothyroxine sodium 125",
        "albumin 4.5 given",
        "RR 1.5 (95% CI 1.2-1.9), RR 2.5 (95% CI 2.2-2.9)",
        "Left DP pulse 0.",
    ],
)
def test_what_is_not_a_present_value_is_not_read(text):
    assert read(text).found == ()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hct 31->24", "hct 24"),
        ("Hct 29->17->24", "hct 24"),
        ("Cr 2.9 from 1.1", "cr 2.9"),
        ("Cr 1.1 from 2.9", "cr 1.1"),
        ("BP 80/40, improved to 110/70", "sbp 110, dbp 70"),
        ("89% RA -> 95% 3L", "spo2 95"),
        ("The lactate was 3.8 and is now 3.1.", "lactate 3.1"),
        ("Lactate 4.2, repeat lactate 3.5", "lactate 3.5"),
        ("HR 120, pain improved to 40", "hr 120"),
        ("Lactate 4.2, responded to 3 L", "lactate 4.2"),
        ("HR 128 at home. Exam: HR 92.", "hr 128"),
        ("K 5.3 at the clinic. Here K 2.6.", "k 2.6"),
        ("HR 72 at home. Exam: HR 92.", "hr 92"),
        ("K 6.8 (hemolyzed), repeat K 4.2", "k 4.2"),
        ("K 6.8, grossly hemolyzed. Repeat 4.2", "k 4.2"),
        ("PMH: DKA with glucose 900 and pH 6.9.\nLabs: glucose 110, pH 7.40", "ph 7.4, glucose 110"),
        ("PMH: DKA with glucose 900. Today glucose 110.", "glucose 110"),
        ("PMH: CKD. K 6.8", "k 6.8"),
        ("HPI: HR 80, K 4.\nPMH: CKD. BP 80/40, HR 130. K 6.8", "hr 130, sbp 80, dbp 40, k 6.8"),
        ("Admitted in March with lactate 9. Today lactate 1.1", "lactate 1.1"),
        ("Admitted in March with lactate 9.", "lactate 9"),
    ],
)
def test_the_latest_of_a_trend_counts_and_otherwise_the_most_abnormal(text, expected):
    assert summary(read(text).used.values()) == expected


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("BP 82/46 mmHg", ["BP 82", "46 mmHg"]),
        ("His lactate was 6.1 mmol/L (normal 0.5-2.0).", ["lactate was 6.1 mmol/L (normal 0.5-2.0)"]),
        ("Temp 35.3 °C (95.5 °F), SpO2 89% on 4L NC", ["Temp 35.3 °C (95.5 °F)", "SpO2 89%"]),
        ("Creatinine (2.1 mg/dL) was high.", ["Creatinine (2.1 mg/dL)"]),
        ("78M in AF 140s", ["78", "140s"]),
        ("İ Hgb-10.4* fine", ["Hgb-10.4*"]),
    ],
)
def test_a_span_holds_the_label_the_unit_and_the_flags(text, spans):
    assert [m.span.of(text) for m in read(text).found] == spans


@pytest.mark.parametrize(
    ("text", "name"), [("CRP 12", "crp"), ("bili 20", "bilirubin"), ("creatinine 398 mmol/L", "creatinine")]
)
def test_a_value_whose_unit_cannot_be_told_is_listed_and_left_out(text, name):
    result = read(text)
    assert result.found == ()
    assert [(value.name, value.span.of(text)) for value in result.unclear] == [(name, text)]


def test_sections_that_are_left_out_give_no_values():
    text = "Physical Exam:\nHR 72\n\nBrief Hospital Course:\nLactate 9.1 and HR 150."
    assert summary(read(text).found) == "hr 72"
    assert len(find_measurements(read_note(text, "all")).found) == 3


def test_a_measurement_describes_itself():
    (lactate,) = read("Has lactate 6.1").found
    assert (lactate.title, lactate.abnormal, lactate.dangerous) == ("Lactate", "high", True)
    expected = {"name": "lactate", "value": 6.1, "unit": "mmol/L", "start": 4, "end": 15, "used": True}
    assert lactate.to_dict() == expected


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("T 101.3 F", 37, "T 98.6 F"),
        ("Temp 35.3 °C (95.5 °F), alert", 37, "Temp 37.0 °C, alert"),
        ("WBC 12,300/μL", 7, "WBC 7000/μL"),
        ("Hgb-6.4* today", 14, "Hgb-14 today"),
        ("sats low 80s", 97, "sats 97"),
        ("creat 232", 1, "creat 88"),
        ("Hgb 9, glucose 300", 40, "Hgb 9, glucose 40 mg/dL"),
        ("GCS 10 (E3 V2 M5)", 15, "GCS 15"),
        ("Now E3 V2 M5", 15, "Now GCS 15"),
        ("A 45-year-old man", 70, "A 70-year-old man"),
    ],
)
def test_a_corrected_value_is_written_as_the_note_would(text, value, expected):
    assert changed(text, read(text).found[-1], value) == expected


def test_an_impossible_correction_is_refused():
    with pytest.raises(InputError, match="Heart rate must be from"):
        with_value("HR 80", read("HR 80").found[0], 900)


@pytest.mark.parametrize("text", [text for text, _ in CASES])
def test_a_corrected_value_reads_back(text):
    generator = random.Random(text)
    for i, measurement in enumerate(read(text).found):
        quantity = QUANTITIES[measurement.name]
        low, high = max(quantity.normal.low, quantity.plausible.low, quantity.normal.high / 2), quantity.normal.high
        for _ in range(5):
            value = generator.randint(20, 89) if measurement.name == "age" else generator.uniform(low, high)
            value = round(value, quantity.decimals)
            again = read(changed(text, measurement, value)).found[i]
            assert (again.name, again.value) == (measurement.name, pytest.approx(value, abs=10**-quantity.decimals))


def test_spans_are_in_order_and_apart_in_shuffled_text():
    generator = random.Random(0)
    pieces = [piece for text, _ in CASES for piece in text.split(" ")]
    for _ in range(300):
        text = "Seen. " + "".join(piece + generator.choice(" , /\n-(") for piece in generator.choices(pieces, k=30))
        result = find_measurements(read_note(text, "all"))
        assert all(a.span.end <= b.span.start for a, b in pairwise(result.found))
        for m in result.found:
            assert 0 <= m.span.start <= m.number.start < m.number.end <= m.span.end <= len(text)
            assert QUANTITIES[m.name].plausible.holds(m.value)
        assert sorted(m.name for m in result.found if m.used) == sorted({m.name for m in result.found})


def test_the_example_in_the_docstring_runs():
    assert doctest.testmod(measurements) == (0, 3)
