import csv
import io
from dataclasses import replace

import pytest

from clinexplore.cohort.export import xlsx_bytes
from clinexplore.cohort.scoring import ScoredRow, note_rows
from clinexplore.documents.reading import read_document
from clinexplore.tables.columns import find_columns
from clinexplore.tables.joining import repeated_ids, whole_notes
from clinexplore.tables.reading import open_table


def joined(tmp_path, data, **picked):
    (tmp_path / "t").write_bytes(data.encode() if isinstance(data, str) else data)
    columns = find_columns(table := open_table(tmp_path / "t"), **picked)
    table = whole_notes(table, columns)
    return table, list(note_rows(table, columns))


def test_scattered_lines_are_joined_by_number_where_the_first_stands(tmp_path):
    rows = "a,10,ten,\nb,1,alone,0\n,1,no id,0\nc,,no line,0\na,9.0,nine,1\n,2,nor here,0\na,10,ten,\na,11,NULL,\n"
    table, notes = joined(tmp_path, "id,line,text,died\n" + rows)
    texts = {2: "nine\nten\n", 3: "alone", 4: "no id", 5: "no line", 7: "nor here"}
    assert [(note.number, note.text) for note in notes] == list(texts.items())
    assert table.frame["died"][2] == "1"
    assert "4 rows that share an id are joined into 1 note" in table.remarks[0] and "skip a line" in table.remarks[1]


def test_a_note_that_was_cut_at_a_fields_width_is_joined_in_mid_word(tmp_path):
    note = "a" * 1995 + " Hospital Course: well"
    _, [whole] = joined(tmp_path, f"id,line,text\n1,1,{note[:2000]}\n1,2,{note[2000:]}\n")
    assert whole.text == note


@pytest.mark.parametrize(
    ("rows", "cause"), [("1,1,a\n1,1,b", "shares its id and line"), ("1,1,a\n1,2,b, c", "4 cells")]
)
def test_a_note_with_a_doubtful_line_is_not_scored(tmp_path, rows, cause):
    _, [note] = joined(tmp_path, "id,line,text\n" + rows)
    assert cause in note.problem


def test_lines_that_disagree_on_the_outcome_give_neither(tmp_path):
    table, _ = joined(tmp_path, "id,line,text,died\n1,1,a,0\n1,2,b,1\n")
    assert table.frame["died"].tolist() == ["0 / 1"]


def test_rows_that_are_not_joined_get_a_remark(tmp_path):
    _, notes = joined(tmp_path, "id,line,text\n1,1,a\n1,2,b\n,1,c\n,1,d\n", line="")
    assert "repeat an earlier row's id: 1." in repeated_ids(note.id for note in notes)[0]
    table, notes = joined(tmp_path, "key,line,text\n1,1,a\n1,2,b\n")
    assert len(notes) == 2 and "no id" in table.remarks[0]


def test_a_note_is_given_as_soon_as_it_is_whole(tmp_path):
    (tmp_path / "t.csv").write_text("id,line,text\n" + "".join(f"{row // 2},{row % 2},a\n" for row in range(100)))
    table, read = open_table(tmp_path / "t.csv"), []
    watched = replace(table, rows=lambda: (read.append(row) or row for row in table.rows()))
    notes = whole_notes(watched, find_columns(table))
    read.clear()
    assert (next(notes.rows()).cells[2], len(read)) == ("a\na", 2)


def test_our_own_overflow_is_joined_and_another_column_of_that_name_is_not(tmp_path):
    texts = ["fever " * 12_000, "fever 🤒" * 9000, "well"]
    _, notes = joined(tmp_path, xlsx_bytes([ScoredRow(str(i), "ok", 1) for i in range(3)], texts))
    assert [(note.text, note.problem) for note in notes] == [(text, None) for text in texts]
    assert joined(tmp_path, "text,text_2\ncough,discharged\n")[1][0].text == "cough"


def test_a_note_that_excel_cut_is_not_scored(tmp_path):
    _, notes = joined(tmp_path, "\n".join(["text", "a" * 32_767, "🤒" + "a" * 32_765, "a" * 32_768]))
    assert ["where Excel cuts" in (note.problem or "") for note in notes] == [True, True, False]


def in_rows(pieces):
    csv.writer(file := io.StringIO()).writerows([("id", "line", "text"), *(("a", *own) for own in enumerate(pieces))])
    return file.getvalue()


@pytest.mark.parametrize("width", [777, 1024, 2000])
@pytest.mark.parametrize("line_end", ["\r", "\r\n", "\n"])
@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("<p>", "HOSP|ITAL COURSE:</p><p>Died.</p>"),
        ("<p>{}", "HOSP|ITAL COURSE:</p><p>Died.</p>"),
        (r"{\rtf1\ansi {}", r"\p|ar HOSPITAL COURSE:\par Died.}"),
        ("MSH|^~\\&|a{}OBX|1|TX|||", "HOSP|ITAL COURSE||||||F\r"),
    ],
)
def test_markup_that_was_cut_in_mid_token_is_joined_as_it_was(tmp_path, width, line_end, start, end):
    before, after = end.split("|", 1)
    pieces = [(start.replace("{}", line_end) + "well " * 500)[: width - len(before)] + before, after]
    _, [note] = joined(tmp_path, in_rows(pieces))
    assert (note.text, note.problem) == (read_document("".join(pieces)).text, None)


@pytest.mark.parametrize(
    "lines",
    [
        ["MSH|^~\\&|".ljust(250, "a"), "OBX|1|TX|||cough".ljust(243, "h") + "||||||F", "OBX|2|TX|||fever||||||F"],
        ["<p>" + "well " * 60 + "septic", "shock", "today</p>"],
        [r"{\rtf1\ansi cough\par", "fever}"],
    ],
)
def test_markup_with_a_line_to_a_row_keeps_its_line_ends(tmp_path, lines):
    _, [note] = joined(tmp_path, in_rows(lines))
    assert (note.text, note.problem) == (read_document("\n".join(lines)).text, None)


@pytest.mark.parametrize("length", [16_383, 17_600, 40_000])
def test_only_a_cell_that_our_export_would_have_filled_overflows(tmp_path, length):
    assert joined(tmp_path, f"text,text_2\n{'a' * length},died\n")[1][0].text == "a" * length


def test_overflow_with_line_ends_is_joined(tmp_path):
    texts = ["fever\r\nand\rcough\n" * 5000 + "died", "a" * 20_000 + "🤒"]
    _, notes = joined(tmp_path, xlsx_bytes([ScoredRow(str(i), "ok", 1) for i in range(2)], texts))
    assert [note.text.split() for note in notes] == [text.split() for text in texts]


@pytest.mark.parametrize("pieces", [["a" * 32_767, "end"], ["start", "🤒" + "a" * 32_765]])
def test_a_note_with_a_part_that_excel_cut_is_not_scored(tmp_path, pieces):
    assert "where Excel cuts" in joined(tmp_path, in_rows(pieces))[1][0].problem


@pytest.mark.parametrize(("lines", "gap"), [("02", True), ("113", True), ("2", True), ("01", False), ("12", False)])
def test_a_gap_gets_a_remark_wherever_the_numbers_start(tmp_path, lines, gap):
    table, _ = joined(tmp_path, "id,line,text\n" + "".join(f"a,{line},b\n" for line in lines))
    assert any("skip a line" in remark for remark in table.remarks) == gap
