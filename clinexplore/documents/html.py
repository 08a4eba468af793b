"""HTML's text, laid out as a browser would. Word's paragraphs and C-CDA's narrative come through here too."""

import re
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, TreeBuilder

from clinexplore.documents.formats import line_end_tags
from clinexplore.errors import InputError

_PARAGRAPHS = "p h1 h2 h3 h4 h5 h6 section article blockquote pre hr".split()
_LINES = "div li ul ol dl dt dd table tr caption header footer main nav aside address center form fieldset legend "
_LINES += "details summary figure figcaption textarea"
_LINE_ENDS = dict.fromkeys(_LINES.split(), 1) | dict.fromkeys(_PARAGRAPHS, 2)  # before and after such an element
_UNSEEN = frozenset("title script style template noscript svg xml del s strike".split())
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.I)
_PREFORMATTED = re.compile(r"white-space\s*:\s*(?:pre|break)", re.I)

Pieces = Iterator[str | int]  # text, and how many line ends there must at least be at that place


class _Tree(TreeBuilder):
    """lxml's own takes quadratic time over a tag's attributes."""

    def start(self, tag: str, attrs: Mapping[str, str], /) -> Element:
        return super().start(tag, dict(attrs))


def html_text(markup: str) -> str:
    from lxml import etree

    if re.search(r"<(?:html|body)\b", markup, re.I) and not re.search(r"</(?:html|body)\s*>", markup, re.I):
        raise InputError("The HTML document is cut short: it has no </body> or </html>. Export it again.")
    if len(re.findall(r"<body\b", markup, re.I)) > 1:
        raise InputError("There are several HTML documents here. Give one note at a time.")
    # A browser shows what follows the closing tags, where the parser would drop it.
    markup = re.sub(r"(?i)</(?:html|body)\s*>", "", _stray_brackets_escaped(markup))
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, target=_Tree())
    root = etree.fromstring(markup.encode(), parser)
    if parser.error_log.filter_from_fatals():
        raise ValueError("the parser stopped before the end")
    return laid_out(root, preformatted=not line_end_tags(markup) and not re.search(r"(?i)<(?:p|div|td)\b", markup))


def _stray_brackets_escaped(markup: str) -> str:
    """Exports often leave "Hb <LLN, Na >130" as typed, which would pass for a tag and be lost."""
    from lxml.html.defs import tags

    known = tags | {name.lower() for name in re.findall(r"</([\w:-]+)", markup)} | {"wbr"}
    return re.sub(r"<([A-Za-z][\w:-]*)", lambda m: m[0] if m[1].lower() in known else f"&lt;{m[1]}", markup)


def laid_out(element: Element, preformatted: bool = False) -> str:
    """A table's row is one line, with tabs between its cells."""
    parts, due = list[str](), 0
    for piece in _element(element, preformatted):
        if isinstance(piece, int):
            due = max(due, piece)
            continue
        if not preformatted and (not parts or due or parts[-1].endswith((" ", "\n"))):
            piece = piece.removeprefix(" ")
        if piece:
            if parts and due and parts[-1] != "- ":
                parts.append("\n" * (due - parts[-1].endswith("\n")))
            parts.append(piece)
            due = 0
    return "".join(parts).strip()


def _content(element: Element, preformatted: bool) -> Pieces:
    def spaced(text: str | None) -> str:
        return (text or "") if preformatted else re.sub(r"[ \t\r\n]+", " ", text or "")

    yield spaced(element.text)
    for child in element:
        yield from _element(child, preformatted)
        yield spaced(child.tail)


def _element(element: Element, preformatted: bool) -> Pieces:
    tag, style = element.tag, element.get("style", "")
    if tag in _UNSEEN or "hidden" in element.attrib or _HIDDEN.search(style):
        return
    ends = [_LINE_ENDS[tag]] if tag in _LINE_ENDS else []
    yield from ends
    if tag == "br":
        yield "\n"
    elif tag == "tr":
        cells = [laid_out(cell, preformatted) for cell in element]
        # Where cells hold paragraphs, the table is the page's layout, and a heading must keep its own line.
        yield ("\n" if any("\n" in cell for cell in cells) else "\t").join(cells)
    elif tag == "input":
        yield _answer(element)
    elif tag == "select":
        options = element.findall(".//option")
        yield ", ".join(o.text or "" for o in [o for o in options if "selected" in o.attrib] or options[:1])
    else:
        if tag == "li":
            yield "- "
        if tag == "sup" and "".join(element.itertext())[:1].isdigit():  # or 10^9 would become 109
            yield "^"
        yield from _content(element, preformatted or tag in ("pre", "textarea") or bool(_PREFORMATTED.search(style)))
    yield from ends


def _answer(field: Element) -> str:
    kind = field.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "[x] " if "checked" in field.attrib else "[ ] "
    return "" if kind in ("hidden", "password", "submit", "button", "reset") else field.get("value", "")
