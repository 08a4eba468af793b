import pytest

from clinexplore.notes.edits import applied
from clinexplore.notes.note import read_note
from clinexplore.notes.patient.ages import find_age, with_age
from clinexplore.notes.patient.clashes import age_clashes
from clinexplore.notes.rules import all_passages


def age_of(text):
    return find_age(text, all_passages(read_note(text)))


def aged(text, years=30):
    return applied(text, with_age(text, age_of(text), years))


@pytest.mark.parametrize(
    "template",
    [
        "{}M with chest pain.",
        "HPI: {}F p/w cough.",
        "HPI\n{} F with cough.",
        "Pt is a {}M found down.",
        "{}/M, known diabetic.",
        "HPI: {}M chronic foley p/w fever.",
        "HPI: {}F, 2/7 history of cough.",
        "HPI: {} male with fever.",
        "In brief, {}M ESRD.",
        "{} yo man with cough. Wife, Mary, 77 yo, has dementia.",
        "History is from the daughter, Jane, 50 yo. The patient is a woman aged {}.",
        "{} y/o F with cough.",
        "{} y.o. male with cough.",
        "{}yoM with cough.",
        "{}yo woman with cough.",
        "{} YO F WITH COUGH.",
        "{} yr male with cough.",
        "A {}-year-old gentleman with cough.",
        "The patient, who was seen in the clinic today, is a {} year\r\nold lady with cough.",
        "Name: Jo Lee  Age: {}  Sex: F\nCough.",
        "Age/Sex: {}/F\nCough.",
        "**Age:** {}\nCough.",
        "A man aged {} with cough.",
        "Mrs Lee, aged {}, has a cough.",
        "She is {} years old and coughs.",
        "He is {} years of age.",
        "The patient is {}.",
        "Male, {}, with cough.",
        "Mr. Lee, {}, has a cough.",
        "John Lee ({}M) presents with cough.",
        "Wife (77F) reports that the patient, {}M, fell.",
        "Tmax 101 F. A pleasant {}F with fever.",
        "A {}\u2011year\u2011old man.",
        "Age (years): {}",
        "The patient is a {}-year-old mother of three.",
        "HPI: {0}M with cough.\nAssessment: {0}-year-old with pneumonia.",
        "{}M with cough. His 76-year-old wife and his son, 50 years old, are well.",
        "{}F with T 101F and a 16F Foley, diabetic for 10 years, diagnosed at age 40.",
        "{}F with cough. Her husband is a 78-year-old man.\nFamily history: Mother died at 62. A 78 y/o sister.",
        "{}M with cough.\n\nHospital Course: This 78-year-old recovered.",
    ],
)
def test_the_patients_age_is_rewritten_and_nothing_else(template):
    assert age_of(template.format(78)).years == 78
    assert aged(template.format(78)) == template.format(30)


@pytest.mark.parametrize(
    ("text", "years", "expected"),
    [
        ("A 78-year-old man.", 80, "An 80-year-old man."),
        ("She is an 85 y/o.", 20, "She is a 20 y/o."),
        ("THIS IS A 78-YEAR-OLD MAN.", 80, "THIS IS AN 80-YEAR-OLD MAN."),
        ("A seventy-eight-year-old man.", 80, "An eighty-year-old man."),
        ("Seventy-eight year old man.", 40, "Forty year old man."),
        ("A woman in her 70s with cough.", 20, "A woman in her 20s with cough."),
        ("He is in his late seventies.", 40, "He is in his forties."),
        ("An octogenarian with cough.", 50, "A 50-year-old with cough."),
        ("An 18-month-old boy.", 60, "A 60-year-old boy."),
        ("A 2-1/2-year-old boy.", 60, "A 60-year-old boy."),
        ("A [**Age over 90 **] year old man.", 60, "A 60 year old man."),
        ("___ y/o F with cough.", 60, "60 y/o F with cough."),
        ("101F with dementia.", 60, "60F with dementia."),
        ("HPI: 96F nursing home resident.", 60, "HPI: 60F nursing home resident."),
    ],
)
def test_the_wording_is_kept(text, years, expected):
    assert aged(text, years) == expected


@pytest.mark.parametrize(
    "text",
    [
        "T 101F, HR 90.",
        "Fever since Monday. 101F at home.",
        "Temp: 99F.",
        "Exam: 99F and pale.",
        "HPI: Fever since Monday. 99F today.",
        "98.6F with normal pulse.",
        "16F Foley placed.",
        "This is a 16F Foley catheter.",
        "Walks 50M with a frame.",
        "Changed to a 22F with a 30 cc balloon.",
        "Diabetes for 10 years, diagnosed at age 40.",
        "Asthma since he was 12 years old.",
        "Her mother died at 62.",
        "Her mother, aged 90, is well.",
        "Lives with her 45-year-old son.",
        "Has a 5-year-old at home.",
        "Born to a 25-year-old.",
        "Breast cancer was diagnosed in her 40s. HR in the 70s.",
        "Gestational age: 38 weeks.",
        "A 10-year-old pacemaker and a 3-day-old wound.",
        "Cough.\nFamily history: A 60-year-old with stroke.",
    ],
)
def test_look_alikes_and_other_people_give_no_age(text):
    assert not age_of(text).own


def test_an_age_that_disagrees_is_left_and_named():
    text = "78M after a crash. The other driver, a 30-year-old, was unhurt."
    assert aged(text, 50) == text.replace("78", "50")
    assert [mention.span.of(text) for mention in age_of(text).disagreeing] == ["30-year-old"]


@pytest.mark.parametrize(
    ("text", "words", "fitting", "not_fitting"),
    [
        ("28F with cough, who is pregnant.", ["pregnant"], 40, 60),
        ("29F G2P1 at 34 weeks with cough.", ["G2P1 at 34 weeks"], 40, 60),
        ("A 4-year-old with cough. Attends daycare.", ["daycare"], 4, 20),
        ("78M with diabetes, diagnosed at age 40.", ["at age 40"], 40, 30),
        ("78M with cough, retired. His mother died at age 62. Has a child.", ["retired"], 60, 20),
    ],
)
def test_words_at_odds_with_an_age(text, words, fitting, not_fitting):
    clashes = list(age_clashes(text, all_passages(read_note(text)), age_of(text).own[0].years))
    assert [clash.span.of(text) for clash in clashes] == words
    assert fitting in clashes[0].fits and not_fitting not in clashes[0].fits
