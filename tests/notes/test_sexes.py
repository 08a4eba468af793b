import re

import pytest

from clinexplore.notes.edits import applied
from clinexplore.notes.note import read_note
from clinexplore.notes.patient.ages import find_age
from clinexplore.notes.patient.clashes import sex_clashes
from clinexplore.notes.patient.sexes import find_swap
from clinexplore.notes.rules import all_passages

_CHOICE = re.compile(r"<(\w+)\|(\w+)>")


def swap_of(text):
    passages = all_passages(read_note(text))
    return find_swap(text, passages, find_age(text, passages))


def check(template):
    """<he|she> stands for a word as it is written and as it must be rewritten."""
    text = _CHOICE.sub(r"\1", template)
    assert applied(text, swap_of(text).changes) == _CHOICE.sub(r"\2", template)


@pytest.mark.parametrize(
    "template",
    [
        "78<M|F> with cough.",
        "78 y/o <F|M> with cough.",
        "78 y.o. <F|M> with cough.",
        "78yo<M|F> with cough.",
        "78 yo <m|f> with cough.",
        "83<f|m> dm2, ckd4.",
        "63 y/o RH<F|M> with headache.",
        "Age: 78  Sex: <F|M>\nCough.",
        "Sex:   <M|F>\n\nService: MEDICINE",
        "Gender: <Female|Male>\nCough.",
        "A 78-year-old <gentleman|lady> who cut <himself|herself>.",
        "Consulted for a 78-year-old pleasant white <woman|man>.",
        "<Mr|Ms>. John Lee has a cough. <Mr|Ms>. Lee's wife is well.",
        "<Mrs|Mr> Lee has a cough. <She|He> is a frail <lady|gentleman>.",
        "<Ms|Mr>. ___ is a ___ year old <female|male>.",
        "<MR|MS>. LEE IS A 78-YEAR-OLD <MAN|WOMAN>. <HE|SHE> HAS LOST <HIS|HER> WAY.",
        "<He|She> says that <his|her> wife found <him|her>, with a friend of <his|hers>.",
        "BMI is 41.5. <Her|His> labs:\nNa 130. <She|He> is well.",
    ],
)
def test_the_patients_own_words_are_swapped(template):
    check(template)


@pytest.mark.parametrize(
    "clause",
    [
        "We saw <her|him>.",
        "We saw <her|him> in clinic and changed <her|his> dose.",
        "EMS gave <her|him> morphine for <her|his> back.",
        "We will see <her|him> back and send <her|him> home on <her|his> home oxygen.",
        "We saw <her|him> last week, after <her|his> last fall.",
        "We saw <her|him> two days ago with <her|his> two sons.",
        "Neighbours found <her|him> unresponsive and found <her|his> pills.",
        "We will admit <her|him> overnight, and repeat <her|his> overnight labs.",
        "They asked <her|his> name.",
        "It makes <her|him> feel sick, given <her|his> ulcer.",
        "<She|He> took <her|his> over-the-counter pills and <her|his> daily aspirin.",
    ],
)
def test_her_becomes_him_or_his(clause):
    check(f"78<F|M> with cough. {clause}")


@pytest.mark.parametrize(
    "template",
    [
        "78<F|M> with cough. <Her|His> husband says he found <her|him> on the floor.",
        "78<M|F> with cough. <His|Her> brother says he found <him|her> on the floor.",
        "78<F|M> with cough. <Her|His> daughter says <she|he> has been confused and <her|his> appetite is poor.",
        "78<F|M> with cough. <Her|His> daughter is here. She says that <she|he> has been ill.",
        "78<F|M> with cough. <Her|His> mother died at 62. She had cancer in her liver. <She|He> denies pain.",
        "78<M|F> with cough. <His|Her> father had a stroke when he was 50.",
        "78<M|F> brought by <his|her> son after <he|she> fell. <He|She> states that <he|she> tripped.",
        "78<M|F> saw Dr. Lee in his office, and he recommended a scan.",
        "78<F|M>.\nFamily history: <Her|His> sister is a diabetic woman. She lost her leg.\nExam: <She|He> is pale.",
        "45<F|M>. <Her|His> sister has lupus and she takes steroids. <She|He> denies fever.",
        "45<M|F>. <His|Her> father died of a stroke. <He|She> smokes.",
        "45<F|M>. Mother: breast cancer, she died at 62.",
        "56<M|F>. <His|Her> partner is a 40-year-old man and he is HIV negative.",
        "45<F|M>. The nurse says she gave <her|him> 2 mg of morphine.",
        "<Mr|Ms>. Lee is a 78-year-old <man|woman>, seen by Mr Khan. <His|Her> son, Mr. Tom Lee, is here.",
        "<Mr|Ms>. Lee is a 78-year-old <man|woman>. Mrs. Lee says she is tired.",
        "30<M|F> who has sex with men, has a male partner and was struck by a man. Male pattern baldness.",
        "30<F|M> who gave birth to a baby girl. Normal female genitalia.",
        "78<F|M> with MS, on MS Contin. T 101F. 16F Foley. HER2 and Her-2/neu negative. MS: alert.",
        "78<M|F> with severe MR. Cirrhosis with HE. HE resolved. Block below the bundle of His, and His bundle pacing.",
        "78<M|F> WITH CIRRHOSIS, HE, ASCITES AND MILD MR. ECHO PENDING.",
        "65 year old with M. avium infection. <She|He> coughs.",
        "24 yo carrying a male fetus. <She|He> coughs.",
        "24 year old s/p delivery of healthy boy. <She|He> coughs.",
        "70 year old, lives alone, male friend called. <She|He> coughs.",
        "85<F|M>. Daughter at bedside, she is very upset. Discussed with Dr. Patel. She recommends heparin.",
        "85<F|M>. Called Dr. Patel. She agrees. She will bring her probe. The patient says <she|he> is cold.",
        "85<F|M>. Updated <her|his> daughter. She lives abroad.",
        "85<F|M>, lives with <her|his> daughter. <She|He> walks with a frame.",
        "Next of kin: son, Age: 45, Sex: M\nAn 80-year-old <woman|man> with cough.",
        "Emergency contact\nName: Tom\nAge: 45\nSex: Male\n\nAge: 80\nSex: <Male|Female>",
        "78<M|F> with cough, and hıs wıfe.",
        "78<M|F> with cough. The patient gave his/her consent.",
        "78<M|F> with cough.\n\nHospital Course: He recovered.",
    ],
)
def test_other_people_and_look_alikes_stay(template):
    check(template)


@pytest.mark.parametrize(
    "contact", ["Next of kin: son, Age: 45, Sex: M", "NOK: Tom Lee, 45 y/o M", "Guarantor:\nName: Tom\nAge: 45\nSex: M"]
)
def test_a_contacts_age_and_sex_are_not_the_patients(contact):
    text = f"{contact}\n80-year-old woman with cough."
    assert (find_age(text, all_passages(read_note(text))).years, swap_of(text).sex) == (80, "female")


def test_a_pronoun_that_is_left_is_named():
    text = "78F with cough. Her daughter says she left at five."
    assert [span.start for span in swap_of(text).doubtful] == [text.index("she")]


@pytest.mark.parametrize(
    "text",
    [
        "Cough and fever, T 101F.",
        "A 78-year-old with MS and severe MR.",
        "The patient's husband says he found the door locked.",
        "Cough.\nFamily history: Mother died at 62. She had cancer.",
        "Cough. Dr. Lee saw the patient and he recommended a scan.",
    ],
)
def test_no_sex_is_made_up(text):
    assert swap_of(text) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("28F with cough, who is pregnant. No vaginal bleeding.", ["pregnant", "vaginal"]),
        ("29F at 34w2d, in her third trimester.", ["34w2d", "trimester"]),
        ("30F, mother of two, currently pregnant.", ["pregnant"]),
        ("30F who lives with husband and two children and is 20 weeks pregnant.", ["pregnant"]),
        ("60F with cough, postmenopausal, s/p hysterectomy.", ["postmenopausal", "hysterectomy"]),
        ("78M brought by his wife, with prostate cancer.", ["prostate"]),
        ("78M with cough. His father had prostate cancer.\nFamily history: testicular cancer.", []),
        ("78F with cough and cervical spine pain. Her daughter is pregnant.", []),
    ],
)
def test_words_at_odds_with_the_other_sex(text, words):
    clashes = sex_clashes(text, all_passages(read_note(text)), swap_of(text).sex)
    assert [span.of(text) for span in clashes] == words
