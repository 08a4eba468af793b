"""Read one note from a file, or from text that may be a document's markup.

>>> read_document("<h2>HPI</h2><p>79M with <b>fever</b>.</p>").text
'HPI\\n\\n79M with fever.'
>>> read_document("K <3.5 | {pending}").format is None
True
"""

import re
from base64 import b64decode
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clinexplore.documents import formats
from clinexplore.documents.fhir import fhir_text
from clinexplore.documents.formats import PADDING, Format, binary_format, text_format
from clinexplore.documents.hl7 import hl7_text
from clinexplore.documents.html import html_text
from clinexplore.documents.pdf import pdf_text
from clinexplore.documents.rtf import rtf_text
from clinexplore.documents.sizes import check_markup, most_file_bytes, most_markup_bytes
from clinexplore.documents.word import word_text
from clinexplore.documents.xml import cda_text, xml_text
from clinexplore.errors import InputError, shortage
from clinexplore.files import check_file_size, decode_text, most_text_bytes, read_bytes
from clinexplore.limits import limits

_MOST_PARTS = 20  # documents within one document, so that the limits on each bound the whole
_PLAINER = str.maketrans("\xa0\u2011\uf0b7\uf0a7", " -••")  # the last two are Word's bullets, in its symbol fonts
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\xad\u200b\ufeff]")


@dataclass(frozen=True, repr=False)
class Document:
    text: str
    formats: tuple[Format, ...] = ()  # the outermost first; none for plain text, which is left untouched

    @property
    def format(self) -> str | None:
        """Such as "PDF in FHIR"."""
        return " in ".join(format.name for format in reversed(self.formats)) or None

    @property
    def remark(self) -> str | None:
        left_out = "; ".join(format.left_out for format in reversed(self.formats) if format.left_out)
        return self.format and f"Read as {self.format}." + f" Left out, if it has any: {left_out}." * bool(left_out)


def open_document(path: Path | None) -> Document:
    """A file, or standard input for None."""
    data = read_bytes(path, most_file_bytes())
    if binary_format(data):
        return read_document(data)
    check_file_size(len(data), most_markup_bytes())
    document = read_document(decode_text(data))
    if not document.formats:
        check_file_size(len(data), most_text_bytes())
    return document


def read_document(content: str | bytes) -> Document:
    reader = _Reader()
    text = reader.read(content)
    return Document(text, tuple(dict.fromkeys(reader.formats)))


def read_pasted(text: Any) -> Document:
    """What a caller gave as a note. If it is not even a string, the note's own check says so."""
    return read_document(text) if isinstance(text, str) else Document(text)


class _Reader:
    """Formats nest: FHIR holds a PDF, and HL7 holds RTF. So what is taken is read again, until it is plain."""

    def __init__(self) -> None:
        self.formats: list[Format] = []
        self.parts = 0

    def read(self, content: str | bytes) -> str:
        if isinstance(content, bytes) and not binary_format(content):
            content = decode_text(content)
        format = binary_format(content) if isinstance(content, bytes) else text_format(content)
        if format is None:
            return str(content)
        self.formats.append(format)
        self.parts += 1
        if self.parts > _MOST_PARTS:
            raise InputError(f"The document holds more documents than the limit of {_MOST_PARTS}.")
        try:
            taken = self._of_bytes(format, content) if isinstance(content, bytes) else self._of_text(format, content)
        except (InputError, ImportError):
            raise
        except Exception as error:  # the libraries raise all sorts of errors, and may quote the note in them
            if shortage(error):
                raise
            raise InputError(f"The {format.name} document is cut short or damaged. Export it again.") from None
        text = self.read(_tidied(taken))
        if not re.search(r"[^\W_]", text):
            raise InputError(f"The {format.name} document has no text.")
        if len(text) > (most := limits().characters):
            raise InputError(f"The {format.name} document has {len(text):,} characters; the limit is {most:,}.")
        return text

    def read_base64(self, encoded: str) -> str:
        data = b64decode("".join(encoded.split()), validate=True)
        try:
            content = data if binary_format(data) else decode_text(data)
        except InputError:
            raise InputError("The base64 data is not text, Word or PDF. It may be a picture, or compressed.") from None
        return self.read(content)

    def peek_base64(self, encoded: str) -> str:
        """For text that may not be used, so its format is not named."""
        named = len(self.formats)
        try:
            return self.read_base64(encoded)
        finally:
            del self.formats[named:]

    def _of_bytes(self, format: Format, data: bytes) -> str:
        match format:
            case formats.WORD:
                return word_text(data)
            case formats.PDF:
                return pdf_text(data)
        raise _unreadable(format)

    def _of_text(self, format: Format, text: str) -> str:
        check_markup(len(text))
        match format:
            case formats.RTF:
                return rtf_text(text.strip(PADDING))
            case formats.HTML:
                return html_text(text.strip(PADDING))
            case formats.CDA:
                return cda_text(text.strip(PADDING), self.read_base64)
            case formats.XML:
                return xml_text(text.strip(PADDING))
            case formats.FHIR:
                return fhir_text(text.strip(PADDING), self.read_base64, self.peek_base64)
            case formats.HL7:
                return hl7_text(text.lstrip(PADDING), self.read_base64)
            case formats.BASE64:
                return self.read_base64(text.strip(PADDING))
        raise _unreadable(format)


def _unreadable(format: Format) -> InputError:
    return InputError(f"This is {format.name}, which cannot be read. Give the note as plain text or .docx.")


def _tidied(text: str) -> str:
    """With one kind of line end and no run of empty lines, which a browser's text box leaves as it is."""
    lines = _INVISIBLE.sub("", text).translate(_PLAINER).splitlines()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines)).strip()
