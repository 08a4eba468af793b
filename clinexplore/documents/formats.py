"""Tell a document's format from its content, since pasted text and a table's cell have no file name.

Whatever is not clearly in some format is plain text, however many <, { or | it has.
"""

import json
import re
from typing import NamedTuple


class Format(NamedTuple):
    name: str
    left_out: str = ""  # what such a document may hold that is not read


WORD = Format("Word", "page headers and footers, footnotes, comments, pictures, and deleted or hidden text")
PDF = Format("PDF", "pictures")
RTF = Format("RTF", WORD.left_out)
HTML = Format("HTML", "pictures, and deleted or hidden text")
CDA = Format("C-CDA", "its header, coded entries and deleted text")
XML = Format("XML", "all but the TEXT element")
FHIR = Format("FHIR", "the patient's details and coded entries")
HL7 = Format("HL7 v2", "links, withdrawn observations, and all segments but OBX and NTE")
BASE64 = Format("base64")
# Those that are known only so that they can be refused by name.
OLD_OFFICE = Format("an old Office file (.doc), or one with a password")
JSON = Format("JSON that is not FHIR")
MIME = Format("an email or a web archive (MIME)")
HEXADECIMAL = Format("hexadecimal data")

PADDING = " \t\r\n\ufeff\x0b\x1c"  # the last two frame an HL7 message on the wire
SUFFIXES = (".docx", ".pdf", ".rtf", ".html", ".htm", ".xhtml", ".xml", ".json", ".hl7")

_SIGNATURES = {WORD: rb"PK\x03\x04", PDF: rb"(?:\xef\xbb\xbf)?\s*%PDF-", OLD_OFFICE: rb"\xd0\xcf\x11\xe0"}
_PROLOG = r"(?:<\?[^>]*+>\s*+|<!--.*?-->\s*+)*+"
_HTML_TAG = r"(?:head|body|meta|style|div|p|span|font|pre|table|h[1-6]|[uo]l|br|[biu]|strong|em|section|article)"
_HTML_PAIR = r"<(center|blockquote|main|header|footer|nav|aside|form|dl|tr|td|small|big|tt|a)\b[^<>]*+>.*</\1>"
# One element holds it all, unlike a note that starts and ends with a tag such as <DATE>.
_XML_ROOT = r"<([A-Za-z][\w:.-]*+)(?:\s[^<>]*+)?>(?>.*?(?=</?\1[\s>]))(?:<\1.*|(?=</TEXT>).+)?</\1>\Z"
_STARTS = {
    RTF: r"\{\\rtf",
    HL7: r"(?:MSH|FHS|BHS)([^\w\s])(?!\1)[^\w\s]{3,5}\1",
    HTML: rf"(?i){_PROLOG}(?:<!doctype\s+html|{_HTML_PAIR}"
    rf"|(?:<|&lt;)(?:html\b|{_HTML_TAG}(?:\s+[\w:-]+\s*=|\s*/?(?:>|&gt;))))",
    CDA: rf"{_PROLOG}(?:<!DOCTYPE\s+|<(?:\w+:)?)ClinicalDocument\b",
    XML: rf"<\?xml|{_PROLOG}(?:<!DOCTYPE|<[\w:.-]+\s[^<>]*\bxmlns\b|{_XML_ROOT})",
    MIME: r"(?i)(?:[\w-]+:[^\n]*+\n(?:[ \t][^\n]*+\n)*+){0,50}MIME-Version:",
    HEXADECIMAL: r"(?:0x|\\x)?(?=[a-fA-F]*+\d)(?=\d*+[a-fA-F])[0-9a-fA-F]{64,}+\Z",
}
# No note has these, so where one follows other text, such as a title or a code fence, neither can be trusted.
_MARKS = {RTF: "{\\rtf1\\", HL7: "MSH|^~\\&", CDA: "</ClinicalDocument>", FHIR: '"resourceType":', HTML: "</html>"}
_BLOCK_END = re.compile(r"</(?:p|div|li|tr|h[1-6])>", re.I)
_LINE_END_TAG = re.compile(rf"<br\s*/?>|{_BLOCK_END.pattern}", re.I)
_JSON_START = re.compile(r'[\[\s]*+\{\s*+"[^"\n]*+"\s*+:')
_BASE64_RUN = re.compile(r"[A-Za-z0-9+/]{40,}")


def binary_format(data: bytes) -> Format | None:
    return next((format for format, signature in _SIGNATURES.items() if re.match(signature, data)), None)


def text_format(text: str) -> Format | None:
    """None for plain text."""
    text = text.strip(PADDING)
    if found := next((format for format, start in _STARTS.items() if re.match(start, text, re.S)), None):
        return found
    if _JSON_START.match(text) and (found := FHIR if '"resourceType"' in text else JSON if _is_json(text) else None):
        return found
    if found := next((format for format, mark in _MARKS.items() if mark in text), None):
        return Format(f"other text with {found.name} inside it")
    # A fragment, which has blocks, or whose lines are ended by tags.
    if len(_BLOCK_END.findall(text)) >= 2 or line_end_tags(text) >= max(2, text.count("\n") / 2):
        return HTML
    return BASE64 if 2 * sum(map(len, filter(_is_base64, _BASE64_RUN.findall(text)))) > len(text) else None


def line_end_tags(text: str) -> int:
    return len(_LINE_END_TAG.findall(text))


def _is_json(text: str) -> bool:
    """Whole, or cut short. A note that only opens with something like JSON is neither."""
    try:
        rest = text[json.JSONDecoder(strict=False, parse_int=str).raw_decode(text)[1] :].lstrip()
    except json.JSONDecodeError as error:
        return error.pos == len(text) or error.msg.startswith("Unterminated")
    except RecursionError:
        return True
    return not rest or bool(_JSON_START.match(rest))


def _is_base64(run: str) -> bool:
    """Unlike HTN/DM2/CKD3/Afib, it goes on for long with no break, and keeps changing case."""
    return any(len(part) >= 24 and len(re.findall("[a-z][A-Z]", part)) >= 2 for part in re.split("[+/]", run))
