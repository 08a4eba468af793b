import json
import random

import pytest

from clinexplore.documents.reading import open_document, read_document
from clinexplore.errors import InputError
from tests.samples import attachment, bundle, cda, encoded, hl7, pdf, printed, reference, sample, word, zipped

SCAN = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "
ENTITY = '<!DOCTYPE ClinicalDocument [<!ENTITY e "Quimby">]>'
NOTE = reference(attachment("Quimby"))
REFUSED = {
    "scan": (pdf(SCAN), "Page 1 .* scan"),
    "stamped scan": (pdf(printed("Quimby"), SCAN + printed("Fax, page 2")), "Page 2 .* scan"),
    "blank": (pdf(""), "PDF document has no text"),
    "password": (sample("password.pdf"), "password"),
    "old Word": (b"\xd0\xcf\x11\xe0Quimby", r"\.doc"),
    "OpenDocument": (zipped({"content.xml": "<a>Quimby</a>"}), "OpenDocument"),
    "embedded": (word("<altChunk/>"), "embedded"),
    "other XML": ("<record><name>Quimby</name></record>", "XML that is not C-CDA"),
    "other JSON": ('{"text": "Quimby"}', "JSON that is not FHIR"),
    "email": ("From: Quimby\nMIME-Version: 1.0\n\ncough", "MIME"),
    "hexadecimal": ("0x" + (b"Quimby" * 9).hex(), "hexadecimal"),
    "picture": (encoded(bytes(range(256))), "base64 data is not text"),
    "data URL": ("data:text/plain;base64," + encoded("Quimby has a cough. " * 9), "base64"),
    "stray RTF": (r"Note: {\rtf1\ansi Quimby}", "RTF inside"),
    "fenced": (f"```xml\n{cda('<text>Quimby</text>')}\n```", "C-CDA inside"),
    "HL7 broken segment": (hl7("OBX|1|TX|||a||||||F", "0bx|2|TX|||Quimby||||||F"), "damaged"),
    "entity": (ENTITY + cda("<text>&e;</text>"), "entities"),
    "entity in Word": (word("<p><r><t>&e;</t></r></p>", ENTITY), "entities"),
    "FHIR link": (json.dumps(reference({"url": "Binary/Quimby"})), "never fetched"),
    "CDA link": (cda(body='<nonXMLBody><text><reference value="Quimby.pdf"/></text></nonXMLBody>'), "never fetched"),
    "HL7 link": (hl7("OBX|1|RP|||Quimby.pdf"), "never fetched"),
    "HL7 stray bar": (hl7("OBX|1|TX|||Quimby | cough||||||F"), "separator"),
    "HL7 withdrawn": (hl7("OBX|1|TX|||Quimby||||||W"), "wrong or deleted"),
    "unclosed tag": ("<p>a tablet<s> for Quimby</p>", "unclosed <s>"),
    "unclosed comment": ("<p>a <!-- Quimby</p>", "never closed"),
    "FHIR cover note": (
        json.dumps(reference(attachment("See Quimby's scan."), attachment(pdf(SCAN), "application/pdf"))),
        "may be in an attachment",
    ),
    "FHIR titles": ('{"resourceType": "Composition", "section": [{"title": "Quimby"}]}', "only titles"),
    "no note": ('{"resourceType": "Patient", "name": "Quimby"}', "holds no note"),
    "in error": (json.dumps(NOTE | {"status": "entered-in-error"}), "entered in error"),
    "two in a Bundle": (bundle(NOTE, NOTE), "2 notes"),
    "NDJSON": (f"{json.dumps(NOTE)}\n" * 2, "as a table"),
    "two messages": (hl7("OBX|1|TX|||Quimby") * 2, "2 HL7 v2 messages"),
    "two RTF": (r"{\rtf1 Quimby}" * 2, "several RTF"),
    "two pages": ("<html><body>Quimby</body></html>" * 2, "several HTML"),
    "two records": ("<r><TEXT>Quimby</TEXT><TEXT>b</TEXT></r>", "2 notes"),
    "deep": ("<p>a" + "<font>" * 3000 + "Quimby", "damaged"),
    "Word that unpacks": (word(" " * 5_000_001), "unpacked.* limit"),
    "PDF that unpacks": (pdf(" " * 5_000_001), "unpacked.* limit"),
    "many pages": (pdf(*[""] * 1001), "limit is 1,000"),
    "many parts": (json.dumps(reference(*[attachment("<p>a</p>")] * 21)), "limit of 20"),
    "many fields": (hl7("OBX" + "|" * 200_001), "more fields"),
    "long": (f"<p>{'a' * 200_001}</p>", "limit is 200,000"),
}
SAVED = "libreoffice.docx libreoffice.pdf libreoffice.rtf note.html ccda.xml annotated.xml document-reference.json"


def outcome(content):
    """The text, or the refusal, which is one line and quotes nothing."""
    try:
        return read_document(content).text
    except InputError as error:
        assert not any(part in str(error) for part in ("\n", "Quimby", "abdominal", "asthma"))
        assert error.__cause__ is None
        return error


@pytest.fixture(autouse=True)
def nothing_is_logged(capfd, caplog, recwarn):
    yield
    assert (capfd.readouterr(), caplog.get_records("call")) == (("", ""), [])
    assert not [warning for warning in recwarn if warning.category is not DeprecationWarning]


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_its_cause(name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause):
        read_document(content)
    assert isinstance(outcome(content), InputError)


@pytest.mark.parametrize(("start", "most"), [(b"%PDF-", 20_000_000), (b"<html>", 5_000_000), (b"cough", 1_000_000)])
def test_the_limits_on_a_file(tmp_path, start, most):
    (tmp_path / "note").write_bytes(start.ljust(most + 1))
    with pytest.raises(InputError, match=f"limit of {most:,} bytes"):
        open_document(tmp_path / "note")


@pytest.mark.parametrize("name", SAVED.split())
def test_a_truncated_copy_is_refused(name):
    data = sample(name)
    for length in range(20, len(data) - 20, len(data) // 50):
        assert "cut short" in str(outcome(data[:length])), length


def test_an_hl7_message_cut_within_a_value_is_refused():
    data = sample("mdm.hl7")
    for words in (b"PRESENT", b"nausea", b"septic"):
        assert "cut short" in str(outcome(data[: data.index(words)]))


@pytest.mark.parametrize("name", [*SAVED.split(), "mdm.hl7"])
def test_a_damaged_copy_is_read_or_gets_one_line(name):
    data, chance, refused = sample(name), random.Random(0), 0
    for _ in range(40):
        place = chance.randrange(20, len(data) - 8)
        result = outcome(data[:place] + chance.randbytes(8) + data[place + 8 :])
        refused += isinstance(result, InputError)
        if name.endswith(".docx"):  # which has checksums throughout
            assert isinstance(result, InputError) or result == outcome(data)
    assert refused
