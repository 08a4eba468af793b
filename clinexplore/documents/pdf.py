"""A PDF's text, with what was typed into its form, and an empty line wherever the page has a gap."""

import re
import threading
import zlib
from contextlib import closing
from itertools import pairwise
from typing import Any, NamedTuple

from clinexplore.documents.sizes import check_markup, most_markup_bytes
from clinexplore.errors import InputError
from clinexplore.limits import limits

_PDFIUM = threading.Lock()  # it is not thread-safe, even between documents
_MOST_PAGES = 1000
_STAMP = 200  # characters: a fax or a record system adds up to so many to a scanned page
_STREAM = re.compile(rb"(?<!end)stream\r?\n")
_NOT_PARSED = re.compile(rb"/Subtype\s*/Image|/Length1|/EmbeddedFile")  # pictures, fonts and attachments


class _Run(NamedTuple):
    """What PDFium takes for a line, with the box and angle of its first character."""

    left: float
    bottom: float
    top: float
    angle: float
    text: str


def pdf_text(data: bytes) -> str:
    import pypdfium2 as pdfium

    if b"%%EOF" not in data.rstrip(b"\0 \r\n")[-1024:]:  # PDFium would read what pages it can find
        raise ValueError("the end is missing")
    _check_streams(data)
    with _PDFIUM:
        try:
            document = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise InputError("The PDF has a password. Save a copy without one, or paste its text.") from None
            raise
        with closing(document):
            return _document_text(document)


def _check_streams(data: bytes) -> None:
    """PDFium unpacks a page of any size, and says nothing if it is damaged."""
    if b"/Encrypt" in data:  # only PDFium can tell what they hold
        return
    size = 0
    for part in data.split(b"endobj"):
        start = _STREAM.search(part)
        head = part[: start.start()] if start else b""
        if start and re.search(rb"/Filter[\s\[]*/FlateDecode", head) and not _NOT_PARSED.search(head):
            size += len(zlib.decompressobj().decompress(part[start.end() :], most_markup_bytes() + 1))
            check_markup(size)


def _document_text(document: Any) -> str:
    import pypdfium2 as pdfium

    if len(document) > _MOST_PAGES:
        raise InputError(f"The PDF has {len(document):,} pages; the limit is {_MOST_PAGES:,}.")
    pages, characters, most = [], 0, limits().characters
    for index in range(len(document)):
        with closing(document[index]) as page:  # what is typed into a form joins the page when it is next loaded
            drawn = page.get_textpage().count_chars()
            pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY)
        with closing(document[index]) as page:
            filled = page.get_textpage()
            pages.append(text := _page_text(filled, by_position=filled.count_chars() > drawn))
            if len(text) < _STAMP and _is_mostly_picture(page):
                raise InputError(f"Page {index + 1} of the PDF is a scan, with no text. Run OCR on it, or type it.")
        if (characters := characters + len(text)) > most:
            raise InputError(f"The PDF has more characters than the limit of {most:,}.")
    return "\n".join(pages)


def _page_text(page: Any, by_position: bool) -> str:
    """The order of drawing keeps columns apart, but a form's answers are drawn after all its questions."""
    import pypdfium2 as pdfium

    text = "".join(chr(pdfium.raw.FPDFText_GetUnicode(page, index)) for index in range(page.count_chars()))
    runs = []
    for found in re.finditer(r"\S[^\r\n]*", text):
        left, bottom, _, top = page.get_charbox(found.start(), loose=True)
        runs.append(_Run(left, bottom, top, pdfium.raw.FPDFText_GetCharAngle(page, found.start()), found[0]))
    lines: list[list[_Run]] = []
    for run in sorted(runs, key=lambda run: -run.bottom) if by_position else runs:
        if lines and not run.angle and lines[-1][0].bottom < (run.bottom + run.top) / 2 < lines[-1][0].top:
            lines[-1].append(run)
        else:
            lines.append([run])
    steps = [above[0].bottom - below[0].bottom for above, below in pairwise(lines)]
    usual = sorted(steps)[len(steps) // 4] if steps else 0  # from line to line within a paragraph
    text = "\n".join(
        "\n" * (step > 1.4 * usual > 0) + " ".join(run.text for run in sorted(line))
        for step, line in zip([0, *steps], lines, strict=False)
    )
    return text.replace("\x02", "-").encode("utf-16", "surrogatepass").decode("utf-16")  # \x02 is a line's last hyphen


def _is_mostly_picture(page: Any) -> bool:
    import pypdfium2 as pdfium

    bounds = (image.get_bounds() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(area > page.get_width() * page.get_height() / 3)
