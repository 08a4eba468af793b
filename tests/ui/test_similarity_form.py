from clinexplore.documents.reading import read_document
from clinexplore.ui.similarity.form import FormValues

RTF = r"{\rtf1 Mild cough.}"


def test_each_note_in_view_says_what_it_was_read_as():
    form, remark = FormValues("note", 0, 1, RTF, RTF, "No fever.", f"{RTF}\nFever."), read_document(RTF).remark
    assert remark.startswith("Read as RTF.")
    assert form.formats == [remark]
    assert form._replace(mode="notes").formats == [f"Earlier note: {remark}"]
    assert form._replace(mode="pairs").formats == form._replace(note="Mild cough.").formats == []
