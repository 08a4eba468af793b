import gzip

import pytest

from clinexplore import files
from clinexplore.errors import InputError
from training.data.tables import numbered_rows, read_rows

COLUMNS = {"id": ("id", "hadm_id"), "text": ("text", "note"), "label": ("label",)}
CLEAN = 'id,text\n007,"Fever 39 °C, ""rigors"";\n\nno\trash"\n8,NA\n'
ROWS = [
    {"id": "007", "text": 'Fever 39 °C, "rigors";\n\nno\trash', "label": ""},
    {"id": "8", "text": "NA", "label": ""},
]
LINES = '{"ID": "007", "text": "Fever 39 °C, \\"rigors\\";\\n\\nno\\trash", "label": null}\n\n{"id": 8, "note": "NA"}\n'


def separated(separator):
    return CLEAN.replace("id,", f"id{separator}").replace("7,", f"7{separator}").replace("8,", f"8{separator}")


SAVED = {
    "clean.csv": CLEAN.encode(),
    "packed.CSV.GZ": gzip.compress(CLEAN.encode()),
    "unpacked-by-the-browser.csv.gz": CLEAN.encode(),
    "semicolons.csv": separated(";").encode(),
    "spaced.csv": separated(", ").encode(),
    "tabs.tsv": separated("\t").encode(),
    "unicode.txt": separated("\t").replace("\n", "\r\n").encode("utf-16"),
    "mark.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "title.csv": f'Export of "notes, 2150\nNote\n,\n{CLEAN}'.encode(),
    "empty-rows.csv": CLEAN.replace("8,NA\n", ",\n\n  \n8,NA,,\n,\n").encode(),
    "names.csv": CLEAN.replace("id,text", " HADM_ID , Note ,").encode(),
    "no-last-line-end.csv": CLEAN.strip().encode(),
    "lines.jsonl": LINES.encode(),
    "lines.jsonl.gz": gzip.compress(LINES.encode("utf-8-sig")),
}


def read(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    return list(read_rows(tmp_path / name, COLUMNS, {"text"}))


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name):
    assert read(tmp_path, name, SAVED[name]) == ROWS


def test_the_preferred_name_wins_wherever_it_stands(tmp_path):
    assert read(tmp_path, "t.csv", b"note,hadm_id,text,id\na,b,c,d\n") == [{"id": "d", "text": "c", "label": ""}]


def test_spaces_around_a_cell_stay(tmp_path):
    assert read(tmp_path, "t.csv", b"id,text\n1, a \n")[0]["text"] == " a "


def test_json_values_stay_as_typed(tmp_path):
    rows = read(tmp_path, "t.jsonl", b'{"id": 1.50, "text": "", "label": false}\n{"id": 0, "text": null}')
    assert rows == [{"id": "1.50", "text": "", "label": "false"}, {"id": "0", "text": "", "label": ""}]


def test_a_header_alone_is_a_table_of_no_rows(tmp_path):
    assert read(tmp_path, "t.csv", b"id,text\n") == []


def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path):
    (tmp_path / "t.csv").write_text('Title\nid,text\n1,"a\nb"\n\n2,c\n')
    assert [number for number, _ in numbered_rows(tmp_path / "t.csv", COLUMNS, ())] == [3, 5]


@pytest.mark.parametrize("padding", ["", "x"])
def test_a_long_cell_is_whole_wherever_the_sample_of_the_encoding_ends(tmp_path, monkeypatch, padding):
    monkeypatch.setattr(files, "_SAMPLE", 1000)
    text = padding + "é " * 331 + "é" * 200_000
    assert read(tmp_path, "t.csv", f"text\n{text}\n".encode())[0]["text"] == text


def test_rows_come_before_the_end_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SAMPLE", 1000)
    (tmp_path / "t.csv").write_bytes(b"id,text\n" + b"1,plain\n" * 50_000 + b"2,39 \xb0C\n")
    rows = read_rows(tmp_path / "t.csv", COLUMNS, {"text"})
    assert next(rows)["text"] == "plain"
    with pytest.raises(InputError, match=r"changes its encoding after line .* Save it as UTF-8"):
        list(rows)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("t.csv", b"id,body\n1,secret\n", "has no column named text or note"),
        ("t.csv", b"1,secret\n2,secret\n", "has no column named text or note"),
        ("t.csv", b"text,Text\nsecret,secret\n", "more than one column for text"),
        ("t.csv", b"id,text\n1,a\n2,secret, b\n", "Row 3 .* 3 cells where the header has 2"),
        ("t.csv", b'id,text\n1,"a\nb"\nsecret\n', "Row 3 .* 1 cells where the header has 2"),
        ("t.csv", b'id,text\n1,a\n2,"secret\n3,b\n', "Row 3 .* unclosed quote"),
        ("t.csv", b'id,text\n1,"secret\n2,"b"\n', "Row 2 .* unclosed quote"),
        ("t.csv.gz", gzip.compress(b"id,text\n" + b"1,secret\n" * 99)[:-12], "cut short or damaged"),
        ("t.csv", b"", "is empty"),
        ("t.xlsx", b"PK\x03\x04\x14\0\0\0secret", "is damaged"),
        ("t.jsonl", b'{"text": "a"}\n{"text": "secret\n', "Row 2 .* not a JSON object"),
        ("t.jsonl", b'["secret"]\n', "Row 1 .* not a JSON object"),
        ("t.jsonl", b'{"text": "a"}\n{"id": "secret"}\n', "Row 2 .* no column named text or note"),
        ("t.jsonl", b'{"text": ["secret"]}\n', "Row 1 .* a list or an object for text"),
    ],
)
def test_a_bad_file_is_refused_by_its_cause_and_never_quoted(tmp_path, name, data, message):
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path, name, data)
    assert "secret" not in str(caught.value) and "\n" not in str(caught.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*none\.csv.*No such file"):
        list(read_rows(tmp_path / "none.csv", COLUMNS, ()))
