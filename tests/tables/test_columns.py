import pytest

from clinexplore.tables.columns import ColumnError, Columns, find_columns
from clinexplore.tables.reading import open_table


def found(tmp_path, text, /, **picked):
    (tmp_path / "t.csv").write_text(text)
    return find_columns(open_table(tmp_path / "t.csv", picked.values()), **picked)


@pytest.mark.parametrize(
    ("header", "picked", "columns"),
    [
        ("Note Text", {}, Columns("Note Text")),
        (
            "SUBJECT_ID,HADM_ID,TEXT,death,Hospital Expire Flag,LOS (days)",
            {},
            Columns("TEXT", "HADM_ID", "SUBJECT_ID", "Hospital Expire Flag", "LOS (days)"),
        ),
        ("Patient ID,note,Alive", {}, Columns("note", "Patient ID", "Patient ID", "Alive", died_means="survived")),
        ("text,label", {}, Columns("text", died="label", died_means="outcome")),
        ("text,label", {"died": "LABEL"}, Columns("text", died="label")),
        ("text,survival", {"died": "survival"}, Columns("text", died="survival", died_means="survived")),
        ("text,left_alive", {"died": "left_alive"}, Columns("text", died="left_alive", died_means="survived")),
        ("text,non-survivor", {"died": "non-survivor"}, Columns("text", died="non-survivor")),
        ("text,Alive or dead", {"died": "alive or dead"}, Columns("text", died="Alive or dead", died_means="outcome")),
        ("text,HPI,Died (Y/N),LOS (h)", {}, Columns("text", died="Died (Y/N)", stay="LOS (h)")),
        ("HPI,Mortality (1 year),LOS (ICU)", {}, Columns("HPI")),
        (
            "note_id,person_id,visit_occurrence_id,note_title,note_text",
            {},
            Columns("note_text", "note_id", "person_id"),
        ),
        ("PAT_ID,PAT_ENC_CSN_ID,LINE,NOTE_TEXT", {}, Columns("NOTE_TEXT", "PAT_ENC_CSN_ID", "PAT_ID", line="LINE")),
        ("ENCOUNTER_NUM,PATIENT_NUM,OBSERVATION_BLOB", {}, Columns("OBSERVATION_BLOB", "ENCOUNTER_NUM", "PATIENT_NUM")),
        ("record_id,redcap_repeat_instance,note", {}, Columns("note", "record_id", "record_id")),
        ("Ward 4,May\nCase,Body", {"text": "body", "id": "case"}, Columns("Body", "Case")),
        ("id,text,text,died", {"text": "text (column 3)", "id": "", "died": ""}, Columns("text (column 3)")),
    ],
)
def test_columns_are_found_or_picked(tmp_path, header, picked, columns):
    assert vars(found(tmp_path, header, **picked)) == vars(columns)


@pytest.mark.parametrize(
    ("text", "picked", "role", "cause"),
    [
        ("1,Mrs Quimby has a cough\n2,well", {}, "text", "no column named text.* no header"),
        ("1,Quimby", {"text": "body"}, "text", "no column named 'body'"),
        ("text,Quimby,TEXT", {}, "text", "columns 1 and 3. Rename"),
        ("id,notes,admission_note", {}, "text", "columns 2 and 3. Pick"),
        ("body,body", {"text": "body"}, "text", "more than one column for text"),
        ("id,text,ID", {}, "id", "more than one column for id"),
        ("id,text", {"text": "text", "id": "text"}, "id", "must be different"),
    ],
)
def test_none_or_several_fit(tmp_path, text, picked, role, cause):
    with pytest.raises(ColumnError, match=cause) as caught:
        found(tmp_path, text, **picked)
    assert caught.value.role == role
    assert "Quimby" not in str(caught.value)
