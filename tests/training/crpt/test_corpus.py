import csv
import gzip
from collections import Counter
from random import Random

import numpy as np
import pytest

from clinexplore import InputError
from tests import mimic_files, wards
from training.crpt.corpus import splitting
from training.crpt.corpus.splitting import open_corpus
from training.crpt.corpus.terse import terse
from training.crpt.corpus.triplets import Triplets, positives
from training.crpt.probes import Pool, draw_pools, score_pools
from training.crpt.recipe import CorpusRecipe, Splitting
from training.data.documents import READERS

NOTHING_HELD_OUT = {"validation": 1e-12, "test": 0}


def corpus_of(folder, settings=NOTHING_HELD_OUT, **source):
    source = CorpusRecipe(**{"title": "Ward", "path": "notes.csv"} | source)
    return open_corpus([source], Splitting(**settings), folder, folder / "corpora")


def write(folder, rows):
    with (folder / "notes.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["patient", "type", "text"], *rows])


def texts(split):
    return [split.sentence(i).text for i in range(len(split.sentences))]


@pytest.fixture
def labelled(tmp_path):
    """Every sentence names its patient, note, type and section, but for one that every section repeats."""
    rows = []
    for n in range(12):
        patient, kind = n // 4, "nursing" if n % 4 == 0 else "summary"
        body = "{0}: " + " ".join(f"Line{i} p{patient} n{n} {kind} {{1}}." for i in range(3)) + " Seen and examined."
        rows.append([patient, kind, "\n".join([body.format("HPI", "story"), body.format("Physical exam", "signs")])])
    write(tmp_path, rows)
    return tmp_path


def test_the_triplet_rules(labelled):
    split = corpus_of(labelled, anchor_types=["SUMMARY"]).splits["train"]
    mix = {"section": 0.5, "patient": 0.3, "type": 0.2}
    drawn = Triplets(split, [1], mix, "seed").batch(0, 1500)
    for anchor, positive, negative, kind, *_ in drawn:
        line, patient, note, note_type, section = anchor.text.split()
        following = "Seen and examined." if line == "Line2" else anchor.text.replace(line, f"Line{int(line[-1]) + 1}")
        assert (note_type, positive.text) == ("summary", following)
        assert negative.text not in (anchor.text, positive.text)
        if negative.text != "Seen and examined.":
            _, its_patient, its_note, its_type, its_section = negative.text.split()
            assert {
                "section": its_note == note and its_section != section,
                "patient": its_patient != patient,
                "type": its_type == "nursing",
            }[kind]
    assert {kind: n / 1500 for kind, n in Counter(t.kind for t in drawn).items()} == pytest.approx(mix, abs=0.04)
    visits = Counter(triplet.anchor.text for triplet in drawn)
    assert len(visits) == 9 * 6 and max(visits.values()) - min(visits.values()) <= 4


def test_a_negative_never_has_its_anchors_text_even_from_another_patient(tmp_path):
    write(
        tmp_path,
        [[n, "", f"No acute {'DISTRESS' if n % 2 else 'distress'}. Walks at home. Case {n} here."] for n in range(9)],
    )
    drawn = Triplets(corpus_of(tmp_path).splits["train"], [1], {"section": 0.5, "patient": 0.5}, "seed").batch(0, 200)
    assert {triplet.kind for triplet in drawn} == {"patient"}  # the notes have one section
    assert all(triplet.negative.text.lower() != triplet.anchor.text.lower() for triplet in drawn)


def test_a_positive_is_the_next_sentence_or_shares_a_concept_within_two(tmp_path):
    story = "Fever three before. Fever two before. Nothing shared here. Pyrexia began today. "
    story += "The next one. Fever two after. Fever three after."
    write(tmp_path, [[1, "", f"HPI: {story}\nPMH: Pyrexia in childhood. Was then well."]])
    (tmp_path / "terms.tsv").write_text("concept_id\tterm\nD1\tfever\nD1\tpyrexia\n")
    split = corpus_of(tmp_path, NOTHING_HELD_OUT | {"concepts": "terms.tsv"}).splits["train"]
    sentences = texts(split)
    assert [sentences[i] for i in positives(split, 3)] == ["The next one.", "Fever two before.", "Fever two after."]
    assert [sentences[i] for i in positives(split, 7)] == ["Was then well."]  # the fevers are in another section
    assert 6 not in split.anchors[0]


def test_sentences_with_a_short_one_between_them_are_not_consecutive(tmp_path):
    write(tmp_path, [[1, "", "HPI: He has a cough. Mild. He eats well. He walks daily."], [2, "", " "]])
    corpus = corpus_of(tmp_path)
    assert [corpus.splits["train"].sentence(i).text for i in corpus.splits["train"].anchors[0]] == ["He eats well."]
    assert corpus.tallies[0].unusable == 1


def test_patients_are_held_out_whole_and_the_corpus_is_split_once_and_mapped(tmp_path, monkeypatch):
    wards.write_notes(tmp_path / "notes.csv")
    settings = {"validation": 0.2, "test": 0.2}
    splits = corpus_of(tmp_path, settings).splits
    patients = [set(split.notes["patient"].tolist()) for split in splits.values()]
    assert all(patients) and sum(map(len, patients)) == len(set.union(*patients)) == 100
    assert isinstance(splits["train"].text.base, np.memmap)
    with monkeypatch.context() as patch:
        patch.delattr(splitting, "_write")
        assert texts(corpus_of(tmp_path, settings, share=2).splits["val"]) == texts(splits["val"])
    wards.write_notes(tmp_path / "notes.csv", seed=1)
    assert texts(corpus_of(tmp_path, settings).splits["val"]) != texts(splits["val"])


@pytest.mark.parametrize(
    ("name", "content", "splits"),
    [
        ("out.txt", "1\n\n2\n", []),
        ("out.txt", "1\n2 1\n", []),
        ("out.txt", "Subject_ID\r\n1.0\r\n002\r\n", []),
        ("out.csv", "SUBJECT_ID\n1\n1\n2\n", []),
        ("out.csv", "Held out\nPatient;Split\n0;train\n1;Val\n2;test\n", ["val", "test"]),
    ],
)
def test_listed_patients_are_left_out_and_counted(labelled, name, content, splits):
    (labelled / name).write_text(content)
    corpus = corpus_of(labelled, exclude=[{"file": name, "by": "patient", "splits": splits}])
    assert {text.split()[1] for text in texts(corpus.splits["train"])} == {"p0", "and"}
    assert [(e.by, e.notes) for e in corpus.tallies[0].exclusions] == [("patient", 8)]


def test_a_list_that_would_apply_in_part_is_refused(labelled):
    (labelled / "out.csv").write_text("patient,split\n1,validation\n2,test\n")
    with pytest.raises(InputError, match="has the split 'val'"):
        corpus_of(labelled, exclude=[{"file": "out.csv", "by": "patient", "splits": ["val", "test"]}])
    write(labelled, [[1, "", "He eats well."], ["", "", "He walks daily."]])
    with pytest.raises(InputError, match="name a patient and some do not"):
        corpus_of(labelled, exclude=[{"file": "out.csv", "by": "patient"}])


def test_a_patient_is_one_however_a_spreadsheet_wrote_them(tmp_path):
    (tmp_path / "notes.csv").write_text("Patient ID,Note Text\n7,He eats well.\n7.0,He eats well.\n007,He eats well.")
    assert len(set(corpus_of(tmp_path).splits["train"].notes["patient"].tolist())) == 1


def test_a_pool_may_use_every_pair_and_an_anchor_is_not_its_own_rival(labelled):
    (pool,) = draw_pools(corpus_of(labelled).splits["train"], 0, 48, 4)
    assert len(set(pool.anchors)) == len(set(pool.following)) == 48 and set(pool.anchors) & set(pool.following)
    # The last anchor's own text is there ten times, nearer than its next sentence.
    pool = Pool(["a"] * 11, ["a"] * 10 + ["b"], {}, list(range(11)))
    hits = score_pools(lambda texts: np.array([[1, text == "b"] for text in texts]), [pool])["R@10"].hits
    assert hits[-1] == 1


def test_a_list_that_matches_nothing_is_refused_and_leaves_no_text_behind(labelled):
    (labelled / "out.txt").write_text("77\n")
    with pytest.raises(InputError, match="No note of Ward has a patient"):
        corpus_of(labelled, exclude=[{"file": "out.txt", "by": "patient"}])
    assert not [path for path in (labelled / "corpora").iterdir() if path.is_dir()]


@pytest.mark.parametrize("write_mimic", [mimic_files.write_mimic3, mimic_files.write_mimic4])
def test_mimic_notes_are_excluded_by_admission(tmp_path, write_mimic):
    write_mimic(
        tmp_path / "mimic", [mimic_files.Record(n, 100 + n, f"Patient {n} came. Then {n} left.") for n in (1, 2)]
    )
    (tmp_path / "test.csv").write_text('"id","text"\n"102","..."\n')
    source = {"path": "mimic", "format": "mimic", "anchor_types": ["Discharge summary"]}
    split = corpus_of(tmp_path, **source, exclude=[{"file": "test.csv", "by": "id"}]).splits["train"]
    assert (texts(split), len(split.anchors[0])) == (["Patient 1 came.", "Then 1 left."], 1)


def test_a_folder_has_a_patient_for_each_subfolder(tmp_path):
    (tmp_path / "7").mkdir()
    (tmp_path / "7/day1.txt").write_text("38 °C", encoding="utf-16")
    (tmp_path / "other.TXT").write_text("cough")
    assert [(d.id, d.patient, d.text) for d in READERS["folder"](tmp_path)] == [
        ("day1", "7", "38 °C"),
        ("other", "", "cough"),
    ]


def test_pubmed_as_xml_and_as_text(tmp_path):
    abstract = "<AbstractText>CO<sub>2</sub> rose.</AbstractText><AbstractText>It fell.</AbstractText>"
    citation = f"<MedlineCitation><PMID>9</PMID><Article><Abstract>{abstract}</Abstract></Article></MedlineCitation>"
    xml = f"<PubmedArticleSet><PubmedArticle>{citation}</PubmedArticle></PubmedArticleSet>".encode()
    (tmp_path / "a.xml.gz").write_bytes(gzip.compress(xml))
    (tmp_path / "b.txt").write_text("One.\nTwo.\n\n\nThree.\n")
    documents = list(READERS["pubmed"](tmp_path))
    assert [d.text.split() for d in documents] == [["CO2", "rose.", "It", "fell."], ["One.", "Two."], ["Three."]]
    assert documents[0].id == "9" and len({d.owner for d in documents}) == 3
    (tmp_path / "a.xml.gz").write_bytes(gzip.compress(xml[:-9]))
    with pytest.raises(InputError, match=r"a\.xml\.gz"):
        list(READERS["pubmed"](tmp_path))


def test_shorthand_keeps_findings_and_negations_and_touches_only_training_notes(tmp_path):
    sentence = "The patient is a 70-year-old woman with no shortness of breath."
    versions = {terse(sentence, Random(seed)) for seed in range(30)}
    assert all(" no " in version and "70" in version for version in versions)
    assert any("70F" in version for version in versions) and any(" sob." in version for version in versions)
    write(tmp_path, [[n, "", sentence] for n in range(30)])
    splits = corpus_of(tmp_path, {"validation": 0.4}, shorthand=1).splits
    assert set(texts(splits["val"])) == {sentence} and sentence not in texts(splits["train"])
