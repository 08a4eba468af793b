import gzip
import json

import pytest

from clinexplore import InputError
from training.blue.examples import read_split
from training.data.blue import Example


def read(folder, kind, name, content, split="train"):
    data = content if isinstance(content, bytes) else content.encode()
    (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return read_split(folder, kind, split)


MEDNLI = {"pairID": "1", "sentence1": '"Dizzy" today', "sentence2": "Unwell", "gold_label": "entailment"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mli_train_v1.jsonl", json.dumps(MEDNLI | {"sentence1_parse": "(ROOT)"}) + "\n"),
        ("train.tsv", 'index\tsentence1\tsentence2\tlabel\n1\t"""Dizzy"" today"\tUnwell\tentailment\n'),
        ("train.tsv", 'gold_label\tpairID\tsentence1\tsentence2\nentailment\t1\t"Dizzy" today\tUnwell\n'),
        (
            "Train.TSV",
            'MedNLI\t\t\t\r\n\r\nID\tA\tB\tLabel\r\n1\t"Dizzy" today\tUnwell\tEntailment\r\n\t\t\t\r\n'.encode(
                "utf-16"
            ),
        ),
        ("train.tsv", 'label\tsentence2\tsentence1\tindex\nentailment\tUnwell\t"Dizzy" today\t1\n'),
        ("train.tsv", '"i"\t"a"\t"b"\t"label"\n"1"\t"""Dizzy"" today"\t"Unwell"\t"entailment"\n'),
        ("train.tsv.gz", '1\t"Dizzy" today\tUnwell\tentailment'),
    ],
)
def test_mednli_in_every_layout(tmp_path, name, content):
    assert read(tmp_path, "inference", name, content) == [Example(('"Dizzy" today', "Unwell"), "entailment")]


def test_biosses_takes_the_last_three_columns(tmp_path):
    content = "index\tgenre\tyear\tsentence1\tsentence2\tscore\n0\tGENRE\t1997\tOne.\tTwo.\t2.2\n"
    assert read(tmp_path, "similarity", "dev.tsv", content, "dev") == [Example(("One.", "Two."), 2.2)]


def test_converted_share(tmp_path):
    content = '### report\nLeft\tdoc\t0\tB\n""""\t-\t5\tO\ndilated\t-\t7\tI\n\n\n"\tdoc\t20\tO\n'
    assert read(tmp_path, "entities", "Training.tsv", content) == [
        Example(("Left", '"', "dilated"), ("B", "O", "I")),
        Example(('"',), ("O",)),
    ]


def test_converted_i2b2_may_have_an_empty_development_set(tmp_path):
    content = "index\tsentence\tlabel\nd.1\t@test$ showed @problem$\tTeRP\nd.2\t@test$ , @test$\tFALSE\n"
    assert [example.target for example in read(tmp_path, "relations", "train.tsv", content)] == ["terp", "false"]
    assert read(tmp_path, "relations", "dev.tsv", "index\tsentence\tlabel\n", "dev") == []


def test_original_share_with_a_discontinuous_mention(tmp_path):
    for part in ("reports", "annotations"):
        (tmp_path / "train" / part).mkdir(parents=True)
    (tmp_path / "train/reports/7-ECHO.txt").write_text(
        "The left atrium is dilated. Seen at [**Hospital 1**] for cough."
    )
    (tmp_path / "train/annotations/7-ECHO.pipe.txt").write_text(
        "7-ECHO.txt||Disease_Disorder||C0344720||4||15||19||26\n7-ECHO.txt||Disease_Disorder||CUI-less||57||62\n"
    )
    assert read_split(tmp_path, "entities", "train") == [
        Example(("The", "left", "atrium", "is", "dilated", "."), ("O", "B", "I", "O", "I", "O")),
        Example(("Seen", "at", "PATTERN", "for", "cough", "."), ("O", "O", "O", "O", "B", "O")),
    ]


def test_original_i2b2_gives_every_pair_on_a_line(tmp_path):
    folder = tmp_path / "concept_assertion_relation_training_data/beth"
    files = {
        "txt/a.txt": "Admitted .\nChest CT showed pneumonia , given Levaquin .\n",
        "concept/a.con": 'c="levaquin" 2:6 2:6||t="treatment"\nc="chest ct" 2:0 2:1||t="test"\n'
        'c="pneumonia" 2:3 2:3||t="problem"\n',
        "rel/a.rel": 'c="levaquin" 2:6 2:6||r="TrAP"||c="pneumonia" 2:3 2:3\n',
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(content)
    assert read_split(tmp_path, "relations", "train") == [
        Example(("@test$ showed @problem$ , given Levaquin .",), "false"),
        Example(("@test$ showed pneumonia , given @treatment$ .",), "false"),
        Example(("Chest CT showed @problem$ , given @treatment$ .",), "trap"),
    ]
    (folder / "concept/a.con").write_text('c="ct" 2:1 2:1||t="test"\nc="chest ct" 2:0 2:1||t="problem"\n')
    with pytest.raises(InputError, match="does not join two concepts"):
        read_split(tmp_path, "relations", "train")
    (folder / "rel/a.rel").write_text("")
    assert read_split(tmp_path, "relations", "train")[0].texts == (
        "@problem-test$ showed pneumonia , given Levaquin .",
    )


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


I2B2_TEST = {
    "test_data/0001.txt": "Admitted .\n CT showed pneumonia .\n",
    "reference_standard_for_test_data/ast/0001.ast": "",
    "reference_standard_for_test_data/concepts/0001.con": 'c="ct" 2:1 2:1||t="test"\n'
    'c="pneumonia" 2:3 2:3||t="problem"\n',
    "reference_standard_for_test_data/rel/0001.rel": 'c="ct" 2:1 2:1||r="TeRP"||c="pneumonia" 2:3 2:3\n',
}


@pytest.mark.parametrize(
    "besides",
    [
        {},
        {"reference_standard_for_test_data/txt/0001.txt": I2B2_TEST["test_data/0001.txt"]},
        {"test_data/unannotated/0002.txt": "Well .", "reference_standard_for_test_data/rel/._0001.rel": "\0"},
    ],
)
def test_the_i2b2_test_set_as_it_is_distributed(tmp_path, besides):
    write_files(tmp_path, I2B2_TEST | besides)
    assert read_split(tmp_path, "relations", "test") == [Example(("@test$ showed @problem$ .",), "terp")]


@pytest.mark.parametrize(
    ("besides", "cause"),
    [
        ({"more_tests/0001.txt": "Another ."}, "2 different files named 0001.txt"),
        ({"reference_standard_for_test_data/concepts/0002.con": ""}, "no file named 0002.txt"),
    ],
)
def test_i2b2_annotations_need_exactly_one_report(tmp_path, besides, cause):
    write_files(tmp_path, I2B2_TEST | besides)
    with pytest.raises(InputError, match=cause):
        read_split(tmp_path, "relations", "test")


def test_a_share_report_with_no_annotations_is_skipped_and_counted(tmp_path, capsys):
    write_files(tmp_path, {"test/reports/1.txt": "Cough.", "test/reports/2.txt": "Fever."})
    with pytest.raises(InputError, match=r"No report in .* has annotations"):
        read_split(tmp_path, "entities", "test")
    write_files(tmp_path, {"test/gold/1.txt": "1.txt||Disease_Disorder||CUI-less||0||5\n"})
    assert read_split(tmp_path, "entities", "test") == [Example(("Cough", "."), ("B", "O"))]
    assert "Skipped 1 of 2 reports" in capsys.readouterr().err
    (tmp_path / "test/reports/1.txt").unlink()
    with pytest.raises(InputError, match="1 needs one report"):
        read_split(tmp_path, "entities", "test")


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("inference", "i,a,b,label\n1,secret,b,neutral\n", "separated by tabs"),
        ("inference", "1\ta\tb\tneutral\n2\tsecret\tb\tmaybe\n", "Line 2 .* a label other than"),
        ("similarity", "a\tb\tscore\nsecret\tb\tnan\n", "Line 2 .* score"),
        ("relations", "i\tsentence\tlabel\n1\tsecret @a$\n", "Line 2 .* 2 cells"),
        ("relations", "i\ta\tb\tnote\n1\tsecret @a$\tTrAP\tok\n", "Line 2 .* marks its pair"),
        ("similarity", "a\tb\tscore\nsecret\tb\t1\n\t\t1\n", "Line 3 .* empty cell"),
        ("entities", "secret B\n", "Line 1 .* a tag"),
    ],
)
def test_a_bad_file_is_named_and_never_quoted(tmp_path, kind, content, cause):
    with pytest.raises(InputError, match=cause) as error:
        read(tmp_path, kind, "train.tsv", content)
    assert "secret" not in str(error.value)
