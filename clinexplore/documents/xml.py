"""The narrative of a C-CDA document's sections, and the text of an annotated record, as i2b2 and n2c2 publish them."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from clinexplore.documents.html import laid_out
from clinexplore.errors import InputError

_AS_HTML = {"paragraph": "p", "list": "ul", "item": "li", "footnote": "div"}


def parse_xml(markup: str | bytes) -> Element:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        return ElementTree.fromstring(markup)
    except DefusedXmlException:
        raise InputError("The document declares XML entities, which are never resolved. Export it again.") from None


def _without_namespaces(root: Element) -> Element:
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def xml_text(markup: str) -> str:
    root = _without_namespaces(parse_xml(markup))
    texts = list(root.iter("TEXT"))
    if (count := max(len(texts), len(list(root.iter("ClinicalDocument"))))) > 1:
        raise InputError(f"The XML holds {count:,} notes. Give one at a time, or a table of them to `score`.")
    if not texts:
        raise InputError(
            "This is XML that is not C-CDA and has no TEXT element. Give the note as text, or FHIR as JSON."
        )
    return "".join(texts[0].itertext())


def cda_text(markup: str, read_base64: Callable[[str], str]) -> str:
    root = _without_namespaces(parse_xml(markup))
    if (body := root.find("component/nonXMLBody/text")) is None:
        return "\n\n".join(map(_section_text, root.iter("section")))
    content = "".join(body.itertext())
    if not content.strip() and body.find("reference") is not None:
        raise InputError("The C-CDA document only links to its note, and a link is never fetched.")
    return read_base64(content) if body.get("representation") == "B64" else content


def _section_text(section: Element) -> str:
    """Its own title and narrative, and not those of the sections inside it."""
    title = next((" ".join("".join(title.itertext()).split()) for title in section.iterfind("title")), "")
    title = title or next((code.get("displayName", "") for code in section.iterfind("code")), "")
    narrative = section.find("text")
    for element in () if narrative is None else narrative.iter():
        element.tag = "del" if element.get("revised") == "delete" else _AS_HTML.get(element.tag, element.tag)
    return f"{title}\n{'' if narrative is None else laid_out(narrative)}"
