import doctest
import json

import pytest

from clinexplore.documents import reading
from clinexplore.documents.reading import open_document, read_document
from clinexplore.notes.note import read_note
from tests.samples import CONTROL, attachment, bundle, cda, encoded, hl7, pdf, printed, reference, sample, word

CONTROLS = {
    "libreoffice.docx": "Word",
    "libreoffice.pdf": "PDF",
    "libreoffice.rtf": "RTF",
    "note.html": "HTML",
    "ccda.xml": "C-CDA",
    "document-reference.json": "FHIR",
    "mdm.hl7": "HL7 v2",
}


def sections(text):
    note = read_note(text)
    return [(s.kind, text[s.body : s.end].split(), s in note.read_sections) for s in note.sections]


@pytest.mark.parametrize("name", CONTROLS)
def test_each_format_gives_the_controls_sections_whatever_the_file_is_called(tmp_path, name):
    (tmp_path / "note.txt").write_bytes(sample(name))
    document = open_document(tmp_path / "note.txt")
    assert (document.format, sections(document.text)) == (CONTROLS[name], sections(CONTROL))
    assert read_document(encoded(sample(name))).text == document.text
    assert read_document(document.text).format is None  # so the page's box is not read anew


@pytest.mark.parametrize("name", list(CONTROLS)[2:])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_markup_reads_alike_pasted_or_saved(name, encoding):
    pasted = "\n" + "\r\n".join(sample(name).decode().splitlines())
    assert read_document(pasted.encode(encoding)) == read_document(pasted) == read_document(sample(name))


def test_the_docstrings_example_runs():
    assert doctest.testmod(reading) == (0, 2)


def test_an_annotated_record_gives_its_text_alone():
    text = read_document(sample("annotated.xml")).text
    assert text.startswith("HPI: 44-year-old") and text.endswith("no heart failure.")


@pytest.mark.parametrize(
    "text",
    [
        "K <3.5 and Na >150 | {pending}\r\n\r\n\r\n  Hb <LLN\xa0",
        "<NAME> is a 70M, seen on <DATE>.",
        "<HPI>cough</HPI>\n<PMH>none</PMH>",
        "<DATE>1/2/20</DATE> HPI: cough & fever, seen <DATE>1/3/20</DATE>",
        "<NAME><FIRST>A</FIRST></NAME> saw <NAME>B</NAME>",
        "<CENTER> sent him here.",
        "<3 days of cough>",
        "<p 0.05> in the trial",
        "He typed <br> and <b>help</b>.",
        "{name} is a 70M.",
        '{"BP": 120/80} and well',
        '{"HR": 80} and well',
        "[**2148-10-1**] cough",
        "MSH|normal|TSH|low",
        "| HR | BP |\n|---|---|\n| 80 | 120/80 |",
        "HTN/DM2/CKD3/HFrEF/COPD/pAfib/OSA/GERD/HLD/CAD/NSTEMI",
        "Fever\nCough\nDyspnoea\nMyalgia\nHeadache\nNausea\nRigors\nRash",
        "a" * 100,
    ],
)
def test_plain_text_is_untouched(text):
    document = read_document(text)
    assert (document.text, document.remark) == (text, None)


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def narrative(text):
    return {"div": f'<div xmlns="http://www.w3.org/1999/xhtml">{text}</div>'}


COMPOSITION = {
    "resourceType": "Composition",
    "section": [{"title": "HPI", "text": narrative("cough"), "section": [{"title": "PMH", "text": narrative("none")}]}],
}
REPORT = {"resourceType": "DiagnosticReport"}
LINK = r'{\field{\*\fldinst{HYPERLINK "https://example.org"}}{\fldrslt{\ul %s}}}'
CODED = {"resourceType": "Composition", "section": [{"title": "Medications", "entry": [{"reference": "List/1"}]}]}
TYPED = "HPI: sprain\nafter a fall\n\nHospital Course\nDied"
READINGS = {
    "html table": ("<table><tr><th>HR<th>BP<tr><td><p>80</p><td>120/80</table>", "HR\tBP\n80\t120/80"),
    "html layout": ("<table><tr><td>HPI<br>cough<td>PMH<br>none</table>", "HPI\ncough\nPMH\nnone"),
    "html list": ("<ul>\n<li><p>a</p></li><li>b\n c</li></ul>", "- a\n\n- b c"),
    "html fragment": (
        "HPI: Hb <LLN, Na >130<br>\nPMH: none<br><br>x10<sup>9</sup>",
        "HPI: Hb <LLN, Na >130\nPMH: none\n\nx10^9",
    ),
    "html with typed lines": ("<b>HPI:</b> cough\n\n<b>PMH:</b> none", "HPI: cough\n\nPMH: none"),
    "html placeholders": ("by <Title> <Name>.<br>Shock.<br>PMH", "by <Title> <Name>.\nShock.\nPMH"),
    "html placeholder and title": ("<html><title>x</title><p>by <Title> A</p></html>", "by <Title> A"),
    "html words like a tag": ("<p>lesion <a dime, shock.</p>", "lesion <a dime, shock."),
    "html signs": ("<p>K </= 3, <b cells and Na >130 <? why</p>", "K </= 3, <b cells and Na >130 <? why"),
    "html attributes": ("<p lang=en title='a > b'><![if x]><a itemscope href=\"?a<b\">c</a><![endif]></p>", "c"),
    "html typed and tagged lines": (
        "<b>HPI:</b> sprain<br>\nPMH: none\nHOSPITAL COURSE:\nDied",
        "HPI: sprain\nPMH: none\nHOSPITAL COURSE:\nDied",
    ),
    "html around a plain note": (f"<div>\n{TYPED}\n</div>", TYPED),
    "html typed bold headings": ("<div><b>HPI:</b> a\n<b>Course:</b> b</div>", "HPI: a\nCourse: b"),
    "html wrapped": (
        "<h2>HOSPITAL\nCOURSE</h2><p>He fell, and\nthen died.</p>",
        "HOSPITAL COURSE\n\nHe fell, and then died.",
    ),
    "html wrapped by its writer": (
        '<meta name="generator" content="LibreOffice"><p>HOSPITAL\nCOURSE: died</p>',
        "HOSPITAL COURSE: died",
    ),
    "html centred": ("<center>Note</center>\n  <p>\n  a\n  </p>", "Note\n\na"),
    "html indented": ("Note\n  <h2>\n  HPI\n  </h2>\n  <p>\n  a\n  b\n  </p>", "Note\n\nHPI\n\na b"),
    "html unseen": ("<style>p{}</style><p>a<!-- b --><del>c</del><i style='display: none'>d</i> e</p>", "a e"),
    "html form": ("<p><input type=checkbox checked>DNR <input type=checkbox>DNI</p>", "[x] DNR [ ] DNI"),
    "html after its end": ("<html><body><p>39&nbsp;&deg;C</p></body></html>addendum", "39 °C\n\naddendum"),
    "html escaped": ("&lt;p&gt;cough&lt;/p&gt;", "cough"),
    "rtf characters": (
        r"{\rtf1\ansi 39 \'b0C \u8805? 10{\super 9} \{a\\v\} \u-10179?\u-8638?}",
        "39 °C ≥ 10^9 {a\\v} 🙂",
    ),
    "rtf code page": (r"{\rtf1{\fonttbl{\f0 A;}{\f1\fnil\fcharset161 B;}}\f0\'ec\f1\'ec g}", "ìμ g"),
    "rtf table": (r"{\rtf1\trowd HR\cell BP\cell\row 80\cell 120/80\cell\row}", "HR\tBP\n80\t120/80"),
    "rtf unseen": (r"{\rtf1 is {\deleted\b dead}\v id 7\v0 well}", "is well"),
    "rtf struck": (r"{\rtf1 a {\striked1 x {\b x} x}\striked1 x\striked0 b {\strike x{\strike0 c}}}", "a b c"),
    "rtf links": (rf"{{\rtf1 {LINK % 'a'} and {LINK % 'b'}}}", "a and b"),
    "rtf text box": (r"{\rtf1 a{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt b\par}}{\shprslt b}}c}", "a\nb\nc"),
    "word changes": (word(f"<p><del>{run('ill')}</del><ins>{run('well')}</ins>{run('x', '<vanish/>')}</p>"), "well"),
    "word table": (word(f"<tbl><tr><tc><p>{run('HR')}</p></tc><tc><p>{run('80')}</p></tc></tr></tbl>"), "HR\t80"),
    "word lines": (
        word(f"<p>{run('a')}</p><p>{run('b')}<r><tab/></r>{run('c')}</p><p/><p>{run('d')}</p>"),
        "a\nb\tc\n\nd",
    ),
    "word text box": (
        word(f"<p>{run('a')}<r><drawing><txbxContent><p>{run('b')}</p></txbxContent></drawing></r></p>"),
        "a\nb",
    ),
    "pdf pages": (pdf(printed("one", "two", "", "three"), "", printed("four")), "one\ntwo\n\nthree\n\nfour"),
    "pdf landscape": (pdf("0 1 -1 0 800 0 cm " + printed("a cough", "no fever")), "a cough\nno fever"),
    "pdf form": (pdf(printed("HPI", "Complaint:", "Course"), answer="cough"), "HPI\nComplaint: cough\nCourse"),
    "cda narrative": (
        cda(
            '<code displayName="HPI"/><text><paragraph>a<content revised="delete">b</content></paragraph>'
            "<list><item>c</item></list></text><entry><act><text>coded</text></act></entry>",
            "<title>Vitals</title><text><table><tbody><tr><td>HR</td><td>80</td></tr></tbody></table></text>",
        ),
        "HPI\na\n\n- c\n\nVitals\nHR\t80",
    ),
    "cda attachment": (
        cda(body=f'<nonXMLBody><text representation="B64">{encoded(pdf(printed("a")))}</text></nonXMLBody>'),
        "a",
    ),
    "hl7 escapes": (hl7(r"OBX|1|FT|||A\T\O\.br\\H\n\N\\v\d~b & 10^9||||||F"), "A&O\nn\\v\\d\nb & 10^9"),
    "hl7 framed": ("\x0b" + hl7("OBX|1|TX|||a\nb||||||F", "NTE|1||c", end="\r\n") + "\x1c\r", "a\nb\nc"),
    "hl7 headings": (hl7("OBX|1|TX|1^HPI||a", "OBX|2|TX|1^HPI||b", "OBX|3|TX|2^Course||c"), "HPI:\na\nb\n\nCourse:\nc"),
    "hl7 values": (hl7("OBX|1|NM|1^Lactate||6.1|mmol/L", "OBX|2|CE|2^Rhythm||7^AF"), "Lactate: 6.1 mmol/L\nRhythm: AF"),
    "hl7 attachment": (hl7("OBX|1|ED|||^TEXT^^Base64^Y291", "OBX|2|ED|||^TEXT^^Base64^Z2g="), "cough"),
    "hl7 withdrawn": (
        hl7("OBX|1|TX|||a||||||F", "OBX|2|TX|||x||||||W", "NTE|1||x", "OBX|3|TX|||x||||||D", "OBR|2", "NTE|1||b"),
        "a\nb",
    ),
    "hl7 rtf": (hl7(r"OBX|1|FT|||{\E\rtf1 a\E\par b}||||||F"), "a\nb"),
    "fhir forms": (json.dumps(reference(attachment(b"\0", "image/png"), {"url": "x"}, attachment("a"))), "a"),
    "fhir cover note": (
        json.dumps(reference(attachment("See attached note."), attachment("<p>Shock</p>", "text/html"))),
        "See attached note.\n\nShock",
    ),
    "fhir fuller form": (json.dumps(reference(attachment("a"), attachment("<p>a b</p>", "text/html"))), "a b"),
    "fhir own narrative": (json.dumps(CODED | {"text": narrative("Shock")}), "Shock\n\nMedications"),
    "fhir generated heading": (
        json.dumps(COMPOSITION | {"text": narrative("id 7") | {"status": "generated"}}),
        "HPI\ncough\n\nPMH\nnone",
    ),
    "fhir parts": (json.dumps(reference(attachment("a"), attachment("b"))), "a\n\nb"),
    "fhir binary": (
        bundle(
            {"resourceType": "Patient"},
            reference({"url": "Binary/1"}),
            {"resourceType": "Binary", "id": "1"} | attachment("a"),
        ),
        "a",
    ),
    "fhir report": (json.dumps(REPORT | {"presentedForm": [attachment("<p>a</p>", "text/html")]}), "a"),
    "fhir conclusion": (json.dumps(REPORT | {"text": narrative("a"), "conclusion": "b"}), "a\n\nb"),
    "fhir document": (bundle(COMPOSITION, REPORT | {"conclusion": "b"}, type="document"), "HPI\ncough\n\nPMH\nnone"),
}


@pytest.mark.parametrize("name", READINGS)
def test_what_is_taken(name, caplog):
    content, text = READINGS[name]
    assert read_document(content).text == text
    assert not caplog.records


def test_a_form_that_only_repeats_the_note_is_not_named():
    document = read_document(json.dumps(reference(attachment("<p>a</p>", "text/html"), attachment("a"))))
    assert (document.text, document.format) == ("a", "FHIR")


def test_the_remark_names_each_format_and_what_it_leaves_out():
    document = read_document(json.dumps(reference(attachment(pdf(printed("a")), "application/pdf"))))
    assert document.remark.startswith("Read as PDF in FHIR. Left out, if it has any: pictures;")
