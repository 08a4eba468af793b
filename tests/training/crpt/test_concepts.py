import pytest

from clinexplore import InputError
from training.data.concepts import Concepts, read_concepts


def found(concepts, text):
    return [text[mention.start : mention.end] for mention in concepts.find(text)]


def test_the_longest_term_wins_in_any_case_and_only_on_whole_words():
    concepts = Concepts([("1", "heart"), ("2", "Heart Failure"), ("3", "heart failure with reduced ejection fraction")])
    assert found(concepts, "HEART-failure with edema; heart; heartburn") == ["HEART-failure", "heart"]


def test_synonyms_share_a_concept_and_a_term_may_have_several():
    concepts = Concepts([("mi", "heart attack"), ("mi", "MI"), ("mitral", "MI")])
    assert [mention.concept for mention in concepts.find("heart attack, or MI")] == [0, 0, 1]


def test_an_acronym_is_not_the_word_that_it_spells():
    assert found(Concepts([("1", "ALL"), ("2", "5"), ("3", "a")]), "All has a 5 year history of ALL") == ["ALL"]


def test_a_text_that_keeps_starting_a_term_is_matched():
    concepts = Concepts([("1", "pain " * 9 + "relief")])
    assert found(concepts, "pain " * 20_000 + "relief") == ["pain " * 9 + "relief"]


def conso(concept, term, language="ENG", suppress="N"):
    return f"{concept}|{language}|P|L1|PF|S1|Y|A1||||MSH|PT|D1|{term}|0|{suppress}||\n"


@pytest.fixture
def umls(tmp_path):
    (tmp_path / "META").mkdir()
    rows = [
        conso("C1", '"Sepsis" syndrome'),
        conso("C1", "septicemie", language="FRE"),
        conso("C1", "blood poisoning", suppress="O"),
        conso("C2", "NA"),
        conso("C3", "Tuesday"),
    ]
    (tmp_path / "META/MRCONSO.RRF").write_text("".join(rows))
    types = [("C1", "T047"), ("C2", "T196"), ("C2", "T121"), ("C3", "T079")]
    (tmp_path / "META/MRSTY.RRF").write_text("".join(f"{cui}|{tui}|B2|Type|AT1||\n" for cui, tui in types))
    return tmp_path


@pytest.mark.parametrize("place", ["", "META", "META/MRCONSO.RRF"])
def test_umls_gives_usable_english_terms_of_clinical_types(umls, place):
    text = "On Tuesday: sepsis syndrome, septicemie, blood poisoning, low NA"
    assert found(read_concepts(umls / place), text) == ["sepsis syndrome", "NA"]
    assert found(read_concepts(umls / place, ["T079"]), text) == ["Tuesday"]


def test_umls_refusals(umls):
    with pytest.raises(InputError, match="no usable term"):
        read_concepts(umls, ["T999"])
    (umls / "META/MRCONSO.RRF").write_text(conso("C1", "sepsis") + "C2|ENG|P")
    with pytest.raises(InputError, match="Line 2"):
        read_concepts(umls)
    (umls / "META/MRSTY.RRF").unlink()
    with pytest.raises(InputError, match=r"no MRSTY\.RRF"):
        read_concepts(umls)


def test_a_table_of_terms_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "terms.csv").write_text("My terms\nConcept_ID;Term\n\nD1;Ménière disease\n", encoding="cp1252")
    assert found(read_concepts(tmp_path / "terms.csv"), "has ménière disease") == ["ménière disease"]
