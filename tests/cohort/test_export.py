import csv
import io
import tempfile

import pytest
from openpyxl import load_workbook

from clinexplore.cohort.export import HEADER, csv_bytes, xlsx_bytes
from clinexplore.cohort.scoring import ScoredRow, TaskScore
from clinexplore.errors import InputError
from clinexplore.tables.reading import open_table

DEATH = {"mortality": TaskScore((0.75, 0.25), (0.5, 0.5), (0.5, 0.5), {}, calibrated=True)}
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "a;=1", 'a;"=1', "a\n=1", "a\r-cmd|x", "a\n+SUM(A1)"]


def rows_with(ids):
    return [ScoredRow(key, "ok", 5, ("care_limited", "out_of_scope"), DEATH) for key in ids]


def read_csv(data, separator=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator))


def test_the_columns():
    assert csv_bytes([*rows_with(["007"]), ScoredRow("8", "Empty, so.", 0)]).decode().splitlines() == [
        "\ufeffid,status,p_died,p_stay_0,p_stay_1,p_stay_2,p_stay_3,warnings,calibrated",
        "007,ok,0.25,,,,,care_limited out_of_scope,mortality",
        '8,"Empty, so.",,,,,,,',
    ]


def test_harmless_text_stays_as_typed():
    typed = ["007", "NA", "-5", "+1.5", "A-1", "é", 'a,"b"\rc', "Plan:\n- aspirin (81 mg)\n+ fever"]
    assert [(row[0], row[-1]) for row in read_csv(csv_bytes(rows_with(typed), typed))[1:]] == [(t, t) for t in typed]


@pytest.mark.parametrize("separator", ",;")
def test_no_csv_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(separator):
    cells = [cell for row in read_csv(csv_bytes(rows_with(FORMULAS), FORMULAS), separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert any("'=1+1" in cell for cell in cells)


def test_xlsx_keeps_every_id_and_note_as_typed_in_text_cells(tmp_path, monkeypatch):
    typed = [*FORMULAS, "007", "#N/A", "{=1+1}", "<r>&</r>", "http://a.b", "_x0041_", "page\x0cbreak\x00", " a\r\nb "]
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(tmp_path / "none"))  # a temporary file would fail
        (tmp_path / "t.xlsx").write_bytes(xlsx_bytes(rows_with(typed), typed))
    sheet = load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for cell in (*sheet["A"], *sheet["J"])} == {"s"}
    assert (sheet["C2"].value, sheet["A2"].quotePrefix, sheet["C2"].quotePrefix) == (0.25, True, False)
    read = [(row.cells[0], row.cells[-1]) for row in open_table(tmp_path / "t.xlsx").rows()]
    assert read == [(text, text) for text in typed]


def test_a_note_longer_than_a_cell_goes_on_in_the_next(tmp_path):
    note = "fever 🤒\x0c" * 9000
    (tmp_path / "t.xlsx").write_bytes(xlsx_bytes(rows_with("1"), [note]))
    (row,) = open_table(tmp_path / "t.xlsx").rows()
    pieces = row.cells[len(HEADER) :]
    assert "".join(pieces) == note
    assert max(len(piece.encode("utf-16-le")) // 2 for piece in pieces) <= 32_767
    with pytest.raises(InputError, match="Export CSV"):
        xlsx_bytes(rows_with([note]))


def test_text_is_there_only_on_request():
    assert "text" not in [cell.value for cell in load_workbook(io.BytesIO(xlsx_bytes(rows_with("1")))).active[1]]
    assert read_csv(csv_bytes(rows_with("1"), ["broken \ud800"]))[1][-1] == r"broken \ud800"
