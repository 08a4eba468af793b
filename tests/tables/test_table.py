import csv
import gzip
import io
import json
import zipfile
from datetime import datetime
from decimal import Decimal
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from clinexplore.errors import InputError
from clinexplore.files import GZIP
from clinexplore.limits import Limits
from clinexplore.tables import workbook as xlsx
from clinexplore.tables.reading import load_table, open_table
from clinexplore.tables.table import Layout, padded
from clinexplore.tables.workbook import NO_VALUE, AmbiguousSheet

HEADER = ["id", "text"]
ROWS = [["007", 'Fever 39 °C, "rigors";\n\nno\trash'], ["NA", "Cough, 3 days"], ["-5", "Well"]]
SECRET = "Mrs Quimby has a cough"


def separated(rows, separator=",", end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def workbook(*sheets, change=lambda book: None):
    book, file = Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(file)
    return file.getvalue()


def edited(book, before, after):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(file, "w") as new:
        assert before in old.read("xl/worksheets/sheet1.xml")
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(before, after))
    return file.getvalue()


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


def opened(tmp_path, name, data, **options):
    (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return (load_table if options else open_table)(tmp_path / name, **options)


def cells(table):
    return [row.problem or padded(row.cells, len(table.columns)) for row in table.rows()]


CLEAN = separated([HEADER, *ROWS])
LINES = "\n\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS)
SAVED = {
    "clean.csv": CLEAN,
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "semicolons.csv": separated([HEADER, *ROWS], ";", "\r\n").encode("cp1252"),
    "hint.csv": "sep=;\n" + separated([HEADER, *ROWS], ";"),
    "quoted.csv": separated([HEADER, *ROWS], quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "pipes.csv": separated([HEADER, *ROWS], "|"),
    "unicode.txt": separated([HEADER, *ROWS], "\t", "\r\n").encode("utf-16"),
    "title.csv": separated([["Notes"], ["Patient", "all"], [], HEADER, ["", ""], *ROWS, [" ", ""]]),
    "lines.jsonl": LINES,
    "lines.JSONL.gz": gzip.compress(LINES.replace('"id": "NA"', '"ID": "NA"').encode("utf-16")),
    "book.xlsx": workbook([HEADER, *ROWS]),
    "sheets.xlsx": workbook([["Notes"], ["Exported in May"]], [["Ward 4"], [], HEADER, [], *ROWS], []),
    "book-by-another-name.csv": workbook([HEADER, *ROWS]),
    "columns.parquet": parquet(id=[row[0] for row in ROWS] + [None], text=[row[1] for row in ROWS] + [None]),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name):
    table = opened(tmp_path, name, SAVED[name], limits=Limits())
    assert (list(table.columns), cells(table), table.count) == (HEADER, ROWS, 3)
    assert "rigors" not in repr(table) + repr(list(table.rows()))


@given(st.lists(st.text('a,;\t|" \n', max_size=12), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_note_comes_back_as_it_was_written(tmp_path_factory, notes, separator):
    rows = [[str(number), note] for number, note in enumerate(notes)]
    assert cells(opened(tmp_path_factory.getbasetemp(), "any.csv", separated([HEADER, *rows], separator))) == rows


@pytest.mark.parametrize(
    ("text", "columns", "first"),
    [
        ("case;body\n1;a, b, c\n2;d, e, f\n", ("case", "body"), ["1", "a, b, c"]),
        ("Notes\ncase,body\n1,a\n2,b\n", ("case", "body"), ["1", "a"]),
        ("Admissions, May;;\nno;body;days\n1;a;1,5\n2;b;2,5\n", ("no", "body", "days"), ["1", "a", "1,5"]),
        ("Audit,2025;;\nno;body;days\n1;a;1,5\n2;b;2,5\n", ("no", "body", "days"), ["1", "a", "1,5"]),
        ("Audit,,May\nno,body,days\n1,a,2\n", ("no", "body", "days"), ["1", "a", "2"]),
        ("Audit,,,,May\na,b,c,d,2024\n1,2,3,4,5\n", ("a", "b", "c", "d", "2024"), ["1", "2", "3", "4", "5"]),
        (",body\n0,a\n1,b\n", ("Column 1", "body"), ["0", "a"]),
        ("Notes\ntext,age\na,1\n", ("text", "age"), ["a", "1"]),
        ("case,body,result\n1,a,died\n", ("case", "body", "result"), ["1", "a", "died"]),
        ("text\nfever, cough\nrash, itch\n", ("text",), ["fever, cough"]),
        (
            "no,body,kind,from\n1,a,ED note,son\n2,b,Admission note,patient\n",
            ("no", "body", "kind", "from"),
            ["1", "a", "ED note", "son"],
        ),
        ("text\nfever\nWBC 12,000\nplt 150,000\n", ("text",), ["fever"]),
        ('id\ttext\tdied\n1\t"I fell\t0\n2\twell\t0\n3\t5 ft 6"\t1\n', ("id", "text", "died"), ["1", '"I fell', "0"]),
        (",text,text,\n0,a,b,\n", ("Column 1", "text (column 2)", "text (column 3)"), ["0", "a", "b"]),
        ('id\ttext\n1\t"I feel bad" he said\n', ("id", "text"), ["1", '"I feel bad" he said']),
    ],
)
def test_the_header_is_found(tmp_path, text, columns, first):
    table = opened(tmp_path, "t.csv", text)
    assert (table.columns, cells(table)[0]) == (columns, first)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("2,fever, cough", "3 cells where the header has 2"),
        ("2", "1 cells where the header has 2"),
        ('2,"fever', "unclosed quote"),
        ('2,"he said "no" twice"', "not doubled"),
        ('2,"he said "no"\nfever, cough\nand so on"', "taken as part of it: 2"),
    ],
)
@pytest.mark.parametrize("last", ["d", '"d"'])
def test_a_malformed_row_has_its_problem_and_the_rest_go_on(tmp_path, bad, cause, last):
    table = opened(tmp_path, "t.csv", f"id,text\n1,a\n{bad}\n3,c\n4,{last}\n")
    first, problem, *rest = cells(table)
    assert [first, *rest] == [["1", "a"], ["3", "c"], ["4", "d"]]
    assert cause in problem
    assert [(row.number, row.cells[0]) for row in table.rows()] == [(2, "1"), (3, "2"), (4, "3"), (5, "4")]


def test_a_comma_that_pushes_an_empty_cell_off_the_end_is_noticed(tmp_path):
    pushed, spare = cells(opened(tmp_path, "t.csv", "id,text,died\n1,fever, cough,\n2,well,0,,\n"))
    assert "4 cells" in pushed and spare == ["2", "well", "0"]


@pytest.mark.parametrize(
    "note",
    [
        "Fever\nNote, he fell.\n",
        "Note, 3 May\nFever, cough\n",
        "Text\nwell",
        "BP\t90\nHe fell.",
        "Note:\tfever\nHPI:\tcough\n",
    ],
)
def test_a_note_is_not_taken_for_a_table(tmp_path, note):
    assert cells(opened(tmp_path, "7.txt", note)) == [["7", note]]


def test_json_keys_may_come_late_and_bad_lines_go_by(tmp_path):
    table = opened(tmp_path, "t.jsonl", '{"text": "a"}\n{"text": "b\n{}\n{"id": 1.50, "text": ["c"], "died": false}')
    assert table.columns == ("text", "id", "died")
    assert cells(table) == [["a", "", ""], "is not a JSON object on one line.", ["", "1.50", "false"]]
    assert list(table.rows())[-1].nested == [0]


def test_typed_cells_read_as_they_are_shown(tmp_path):
    def pad(book):
        book.active["A2"].number_format = "000"

    ids = [7, 123456789012, 8.0, datetime(2021, 3, 4), True]
    table = opened(tmp_path, "t.xlsx", workbook([HEADER, *([key, "a_x000D_\nb"] for key in ids)], change=pad))
    assert cells(table) == [[key, "a\r\nb"] for key in ("007", "123456789012", "8", "2021-03-04", "true")]
    table = opened(tmp_path, "t.parquet", parquet(id=[2**60 + 1, None], died=[1.0, float("nan")], text=[b"a", b"b"]))
    assert cells(table) == [[str(2**60 + 1), "1", "a"], ["", "", "b"]]


def excel(*cells):
    """With shared texts, as Excel saves them. Each cell is a place, a value and a number format."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for place, value, shown in cells:
            sheet.write(place, value, book.add_format({"num_format": shown}))
    return file.getvalue()


def test_both_readers_of_xlsx_give_the_same_text(tmp_path, monkeypatch):
    values = [7, 0.1, -2.0, 123456789012345, True, " a\r\nb\x0c ", "<r>&amp;</r>", "🤒"]
    typed = [*((value, "General") for value in values), (44259, "yyyy-mm-dd"), (44259.5, "d/m/yy h:mm"), (0.5, "h:mm")]
    data = excel(("B2", "text", "General"), *((f"B{row}", *cell) for row, cell in enumerate(typed, 4)))
    expected = [
        "7",
        "0.1",
        "-2",
        "123456789012345",
        "true",
        *values[5:],
        "2021-03-04",
        "2021-03-04 12:00:00",
        "12:00:00",
    ]
    for unused in ("_openpyxl_sheets", "_calamine_sheets"):
        with monkeypatch.context() as patch:
            patch.delattr(xlsx, unused)
            if unused == "_calamine_sheets":
                patch.setattr(xlsx, "_suits_calamine", lambda parts: False)
            assert opened(tmp_path, "t.xlsx", data).frame["text"].to_dict() == dict(enumerate(expected, 4))


@pytest.mark.parametrize("name", ["title.csv", "sheets.xlsx"])
def test_an_upload_is_reread_with_any_header_row_once_its_file_is_gone(tmp_path, name):
    table = opened(tmp_path, name, SAVED[name], limits=Limits())
    (tmp_path / name).unlink()
    first = next(table.rows()).number
    assert table.top[table.layout.header_row - 1][:2] == HEADER
    assert cells(table.reread(table.layout._replace(header_row=first))) == ROWS[1:]
    headless = table.reread(table.layout._replace(header_row=0))
    assert (headless.columns, cells(headless)[-4:]) == (("Column 1", "Column 2"), [HEADER, *ROWS])


def test_a_codebook_is_never_taken_for_the_notes(tmp_path):
    codebook, story = [["Variable", "Notes"], ["RIP", "1 is death"]], "A man of 70 with three days of cough"
    named = opened(tmp_path, "t.xlsx", workbook(codebook, [["mrn", "text"], ["1", "cough"]]))
    assert (named.layout, named.sheets) == (Layout("Sheet1", 1), ("Sheet", "Sheet1"))
    with pytest.raises(AmbiguousSheet, match="'Sheet1', 'Sheet'") as doubt:
        opened(tmp_path, "t.xlsx", workbook(codebook, [["No", "Story"], ["1", story]]))
    assert cells(doubt.value.likeliest) == cells(open_table(tmp_path / "t.xlsx", ["story"])) == [["1", story]]
    with pytest.raises(InputError, match="It has 'Sheet', 'Sheet1'"):
        open_table(tmp_path / "t.xlsx", layout=Layout("Data"))


def test_a_formula_gives_its_saved_value_or_says_that_it_has_none(tmp_path):
    def calculated(*values):
        file = io.BytesIO()
        with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["text", "died"])
            for row, value in enumerate(values, 1):
                sheet.write(row, 0, "cough")
                sheet.write_formula(row, 1, "=C1", None, value)
        return file.getvalue()

    saved = opened(tmp_path, "t.xlsx", edited(calculated(1, 0, "x"), b"<v>x</v>", b"<v></v>"))
    assert (saved.frame["died"].tolist(), saved.remarks) == (["1", "0", ""], ())
    for data in (calculated(0, 0), workbook([["text", "died"], ["cough", "=C1"], ["cough", "=C2"]])):
        table = opened(tmp_path, "t.xlsx", data)
        assert cells(table) == [["cough", NO_VALUE]] * 2 and "no saved value" in table.remarks[0]


def test_an_error_keeps_its_row_and_a_long_id_its_last_digit(tmp_path):
    assert cells(opened(tmp_path, "t.xlsx", workbook([["text"], ["#NAME?"]]))) == [["#NAME?"]]
    long_id = edited(workbook([["id"], [7]]), b"<v>7<", b"<v>9007199254740993<")
    assert cells(opened(tmp_path, "t.xlsx", long_id)) == [["9007199254740993"]]


def test_an_impossible_date_does_not_stop_the_reading(tmp_path):
    assert opened(tmp_path, "t.xlsx", excel(("A1", "text", "General"), ("A2", -1e15, "yyyy-mm-dd"))).count == 1


def test_a_small_workbook_is_never_laid_out_as_a_huge_one(tmp_path, monkeypatch):
    monkeypatch.delattr(xlsx, "_calamine_sheets")
    far_off = excel(("A1", "text", "General"), ("A2", "cough", "General"), ("XFD9000", " ", "General"))
    assert cells(opened(tmp_path, "t.xlsx", far_off)) == [["cough"]]
    repeated = excel(("A1", "text", "General"), *((f"A{row}", "a" * 30_000, "General") for row in range(2, 4000)))
    with pytest.raises(InputError, match="limit of 2 MB"):
        opened(tmp_path, "t.xlsx", repeated, limits=Limits(unpacked_mb=2))


@pytest.mark.parametrize("name", ["clean.csv", "lines.jsonl", "book.xlsx", "columns.parquet"])
def test_a_loaded_table_needs_its_file_no_more(tmp_path, name):
    table = opened(tmp_path, name, SAVED[name], limits=None)
    (tmp_path / name).unlink()
    assert cells(table) == table.frame.to_numpy().tolist() == ROWS


def test_the_frame_takes_any_text_and_leaves_a_shifted_row_empty(tmp_path):
    assert opened(tmp_path, "t.csv", "id,text\n1,a, b\n\n2,c\n").frame["id"].to_dict() == {2: "", 4: "2"}
    assert opened(tmp_path, "t.jsonl", r'{"\ud800": "\ud800"}').frame["\ud800"].tolist() == ["\ud800"]


def test_whole_decimals_lose_their_zeros(tmp_path):
    died = pa.array([Decimal(0), Decimal(1)], pa.decimal128(38, 10))
    assert cells(opened(tmp_path, "t.parquet", parquet(text=["a", "b"], died=died))) == [["a", "0"], ["b", "1"]]


def test_a_full_row_above_the_header_is_remarked_on_and_a_title_is_not(tmp_path):
    assert "Row 2 is taken for the header" in opened(tmp_path, "t.csv", "Number,Story\n" + CLEAN).remarks[0]
    assert not opened(tmp_path, "t.csv", "Ward 4,\n" + CLEAN).remarks


def test_a_sheet_that_understates_its_size_is_read_whole(tmp_path):
    assert cells(opened(tmp_path, "t.xlsx", edited(SAVED["book.xlsx"], b'ref="A1:B4"', b'ref="A1:B2"'))) == ROWS


def test_text_files_are_rows_with_their_names_as_ids(tmp_path):
    (tmp_path / "ward").mkdir()
    files = {"007.txt": "Fever 39 °C".encode("utf-16"), "ward/b.TXT": b"Note\nwell", "c.txt": b"\0\1\2", "d.png": b""}
    for name, data in (files | {".hidden.txt": b"a"}).items():
        (tmp_path / name).write_bytes(data)
    folder = open_table(tmp_path)
    assert [row.cells[0] for row in folder.rows()] == ["007", "c", "ward/b"]
    assert "binary" in cells(folder)[1]
    assert folder.remarks == ("Files that are neither .txt nor documents, passed over: 1.",)
    chosen = [tmp_path / "ward/b.TXT", tmp_path / "007.txt"]
    assert cells(open_table(chosen)) == [["b", "Note\nwell"], ["007", "Fever 39 °C"]]
    assert cells(open_table(chosen[0])) == [["b", "Note\nwell"]]
    (tmp_path / "t.csv").write_text(CLEAN, encoding="utf-8")
    with pytest.raises(InputError, match="one table at a time"):
        open_table([*chosen, tmp_path / "t.csv"])


BAD = {
    "empty.csv": (b"\n\n", "is empty"),
    "picture.csv": (b"\x89PNG\0\0\0" + SECRET.encode(), "is not text"),
    "column.csv": (f'text\n"{SECRET}\nb\n', "Row 2 .* unclosed quote"),
    "array.json": (json.dumps([{"text": SECRET}]), "not JSON Lines"),
    "lines-of-an-array.json": (f'[\n{{"text": "a"}},\n{{"text": "{SECRET}"}}\n]', "one JSON list"),
    "cut.xlsx": (SAVED["book.xlsx"][:900], "damaged"),
    "cut.parquet": (SAVED["columns.parquet"][:-9], "damaged"),
    "old.xls": (b"\xd0\xcf\x11\xe0\xa1\xb1", "old Office file"),
    "two.xlsx": (workbook([HEADER, ["1", SECRET]], [HEADER, ["2", SECRET]]), "2 sheets that could hold the notes"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_by_its_cause_and_never_quoted(tmp_path, name):
    with pytest.raises(InputError, match=BAD[name][1]) as caught:
        cells(opened(tmp_path, name, BAD[name][0]))
    assert "Quimby" not in str(caught.value) and "\n" not in str(caught.value)


def read_or_refused(tmp_path, name, data):
    """The rows that pass for sound. Anything that is said instead is one line, with nothing of a note in it."""
    try:
        rows = list(opened(tmp_path, name, data, limits=Limits()).rows())
        said = [row.problem for row in rows if row.problem]
    except InputError as error:
        rows, said = [], [str(error)]
    assert not [line for line in said if "\n" in line or "rigors" in line]
    return [list(row.cells) for row in rows if not row.problem]


def saved_bytes(name):
    return SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]


@pytest.mark.parametrize("name", ["packed.csv.gz", "quoted.csv", "lines.jsonl", "book.xlsx", "columns.parquet"])
def test_a_truncated_copy_gives_whole_rows_or_one_line(tmp_path, name):
    data = saved_bytes(name)
    for size in range(0, len(data), len(data) // 150 + 1):
        rows = [row for row in read_or_refused(tmp_path, name, data[:size]) if row[-1]]
        assert rows == ROWS[: len(rows)] or data[size - 1 : size + 1] == b'""'  # which leaves a sound file


@pytest.mark.parametrize("name", SAVED)
def test_a_damaged_copy_is_read_or_gets_one_line(tmp_path, name):
    data, random = saved_bytes(name), Random(0)
    has_checksum = data.startswith((b"PK", GZIP))
    for _ in range(40):
        at, junk = random.randrange(len(data)), random.choice([random.randbytes(1), random.randbytes(8), bytes(8)])
        rows = read_or_refused(tmp_path, name, data[:at] + junk + data[at + len(junk) :])
        assert rows in (ROWS, []) or not has_checksum


@pytest.mark.parametrize("name", ["clean.csv", "lines.jsonl", "book.xlsx", "columns.parquet"])
def test_the_limit_on_rows(tmp_path, name):
    assert opened(tmp_path, name, SAVED[name], limits=Limits(rows=4)).count == 3
    with pytest.raises(InputError, match="more rows than the limit of 2"):
        opened(tmp_path, name, SAVED[name], limits=Limits(rows=2))


def test_the_limits_on_size(tmp_path):
    rows, limits = [["text"], *[["a" * 30_000]] * 80], Limits(upload_mb=1, unpacked_mb=2)
    plain = separated(rows).encode()
    with pytest.raises(InputError, match=r"upload .* limit of 1 MB"):
        opened(tmp_path, "t.csv", plain, limits=limits)
    in_parts = gzip.compress(plain) + gzip.compress(b"b\n")
    for packed in (gzip.compress(plain), in_parts, workbook(rows), parquet(text=[row[0] for row in rows[1:]])):
        with pytest.raises(InputError, match=r"unpack.* limit of 2 MB"):
            opened(tmp_path, "t", packed, limits=limits)
        assert open_table(tmp_path / "t").count >= 80
