import gzip
import json

import pytest

from clinexplore.cohort.scoring import format_remarks, note_rows
from clinexplore.notes.note import read_note
from clinexplore.tables.columns import find_columns
from clinexplore.tables.reading import load_table, open_table
from tests.samples import CONTROL, SAMPLES, attachment, bundle, reference, sample

NOTES = [
    reference(attachment("cough"), id="a", subject={"reference": "Patient/007"}),
    reference({"url": "Binary/1"}, id="b", subject={"reference": "Patient/007"}),
    reference(attachment("<p>fever</p>", "text/html"), id="c", subject={"identifier": {"value": "8"}}),
]
LINES = "".join(f"{json.dumps(note)}\n" for note in NOTES).encode()
EXPORTS = {
    "notes.ndjson": LINES,
    "notes.ndjson.gz": gzip.compress(LINES),
    "bundle.json": bundle(*NOTES).encode(),
    "indented.json": json.dumps(json.loads(bundle(*NOTES)), indent=1).encode(),
}


def notes(table):
    return list(note_rows(table, find_columns(table)))


def test_markup_in_cells_is_read_as_the_control():
    def read(text):
        return [(section.kind, text[section.body : section.end].split()) for section in read_note(text).read_sections]

    rows = notes(open_table(SAMPLES / "markup-in-cells.synthetic.csv"))
    assert [read(row.text) for row in rows] == [read(CONTROL)] * 4
    assert rows[0].text == CONTROL


def test_a_cell_that_cannot_be_read_names_its_format(tmp_path):
    (tmp_path / "t.csv").write_text("id,text\n1,{\\rtf1 cough\n2,well")
    cut, plain = notes(open_table(tmp_path / "t.csv"))
    assert "RTF document is cut short" in cut.problem and plain.problem is None


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("opener", [open_table, load_table])
def test_fhir_is_a_table_with_its_subject_as_the_patient(tmp_path, name, opener):
    (tmp_path / name).write_bytes(EXPORTS[name])
    table = opener(tmp_path / name)
    assert list(table.frame[find_columns(table).patient]) == ["007", "007", "8"]
    assert [(row.id, row.text) for row in notes(table)] == [("a", "cough"), ("b", ""), ("c", "fever")]
    assert "never fetched" in notes(table)[1].problem


def test_a_line_with_no_note_keeps_its_row(tmp_path):
    (tmp_path / "t.ndjson").write_bytes(LINES + b'{"resourceType": "Patient"}\n' + LINES[:40])
    *_, patient, cut = notes(open_table(tmp_path / "t.ndjson"))
    assert "holds no note" in patient.problem and "not a FHIR resource" in cut.problem


def test_a_table_flattened_from_fhir_stays_a_plain_table(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"resourceType": "DocumentReference", "text": "cough", "died": 1}')
    assert open_table(tmp_path / "t.jsonl").columns == ("resourceType", "text", "died")


def test_documents_are_rows_in_a_folder_together_or_alone(tmp_path):
    files = {"a.docx": "libreoffice.docx", "a.txt": "control.txt", "b.json": "document-reference.json"}
    for name, source in (files | {"c.PDF": "password.pdf", "~$a.docx": "control.txt"}).items():
        (tmp_path / name).write_bytes(sample(source))
    table = open_table(tmp_path)
    *read, locked = notes(table)
    assert [(row.id, row.text.strip()) for row in read] == [(id, CONTROL.strip()) for id in ("a.docx", "a", "b")]
    assert "password" in locked.problem
    assert format_remarks(table, find_columns(table)) == ["Notes that are not plain text, by format: Word, 1; FHIR, 1."]
    assert notes(load_table([tmp_path / name for name in files])) == read
    assert [row.text for row in notes(load_table(tmp_path / "a.docx"))] == [CONTROL.strip()]
