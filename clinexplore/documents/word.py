"""A .docx file's text, by way of mammoth's HTML, which knows tracked changes, text boxes, symbols and tick boxes."""

import io
import zipfile
from typing import Any
from xml.etree.ElementTree import Element, tostring

from clinexplore.documents.html import html_text
from clinexplore.documents.sizes import check_markup
from clinexplore.documents.xml import parse_xml
from clinexplore.errors import InputError


def word_text(data: bytes) -> str:
    import mammoth

    html = mammoth.convert_to_html(
        _checked_parts(data),
        style_map="p.Line => div:fresh",
        transform_document=_as_typed,
        convert_image=lambda _: [],
        include_embedded_style_map=False,
    )
    return html_text(f"<pre>{html.value}</pre>")


def _checked_parts(data: bytes) -> io.BytesIO:
    """A copy with only the XML. mammoth would unpack parts of any size, and resolve their entities."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(copy, "w") as checked:
        if not any(name.startswith("word/") for name in archive.namelist()):
            raise InputError("This is a zip archive, a workbook or an OpenDocument file, and not Word's .docx.")
        parts = {part.filename: part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))}
        check_markup(sum(part.file_size for part in parts.values()))
        for name, part in parts.items():
            with archive.open(part) as stream:
                markup = stream.read(part.file_size)
            checked.writestr(name, markup and tostring(_prepared(parse_xml(markup))))
    return copy


def _prepared(element: Element) -> Element:
    """mammoth would read hidden text, and pass over an embedded document or a text box of the newer kind."""
    namespace, brace, name = element.tag.rpartition("}")
    if name == "altChunk":
        raise InputError("The Word document has another embedded in it. Open it in Word and save it again.")
    if name in ("vanish", "dstrike"):
        element.tag = f"{namespace}{brace}strike"
    # Alternate content has the same box in both kinds.
    if name in ("AlternateContent", "drawing") and len(element) and (boxes := _text_boxes(element[0])):
        element.tag, element[:] = boxes[0].tag.replace("txbxContent", "pict"), boxes
    for child in element:
        _prepared(child)
    return element


def _text_boxes(element: Element) -> list[Element]:
    return [element] if element.tag.endswith("}txbxContent") else [box for own in element for box in _text_boxes(own)]


def _as_typed(document: Any) -> Any:
    """A paragraph is a line and an empty one an empty line, as when Word saves text. Footnotes are left out."""
    from mammoth import documents, transforms

    def line(paragraph: Any) -> Any:
        if paragraph.numbering or (paragraph.style_name or "").lower().startswith("heading"):
            return paragraph
        return paragraph.copy(style_id="Line", children=[*paragraph.children, documents.line_break])

    unnoted = transforms.element_of_type(documents.NoteReference, lambda _: documents.text(""))
    return transforms.paragraph(line)(unnoted(document))
