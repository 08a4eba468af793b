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

_VALUED = r"""[\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++)"""
_FLAG = r"(?:checked|selected|hidden|disabled|readonly|required|multiple|nowrap|noshade|border|compact|open|async|defer"
_FLAG += r"|(?:data|aria|ng)-[\w-]++)(?![\w-])"
_QUOTED = r"""(?=[^<>"'=]*+=["'])(?:\s*+(?:""" + _VALUED + r"|[\w:.-]++))*+"  # which no typed text has
_BRACKET = re.compile(
    r"<!--.*?(?:-->|(?P<unended>\Z))|<(?:!doctype|!\[(?:end)?if|\?xml)[^<>]*+>|</(?P<closed>[a-z][\w:-]*+)\s*+>"
    rf"|<(?P<opened>[a-z][\w:-]*+)(?:(?:\s*+(?:{_VALUED}|{_FLAG}))*+|{_QUOTED})\s*+/?>|<",
    re.I | re.S,
)
_SWALLOWING = _UNSEEN | {"select", "textarea", "iframe"}  # if it is never closed, it takes the rest with it
_ALSO_PLACEHOLDERS = ("title", "select", "template")

# What a line end in the source stands for. The last is settled once the lines around it are known.
_KEPT, _SPACE, _IN_DOUBT = "\n", " ", "\0"
_WRAPS_ITS_SOURCE = re.compile(r"<meta\b[^<>]{0,80}(?:office|microsoft word|pandoc|tidy)", re.I)
_WRAPPED_HEADING = re.compile(r"[^:\n]{1,40}\n[^:\n]{1,40}:?\s*")
_TYPED_LINES = re.compile(r"\0(?:\0|[^\0:.,]{1,60}:(?!\d\d\b))|(?:^|\0)(?:[A-Z][A-Za-z /&-]{2,40}|[^\0]{1,60}:)\0")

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
    if not line_end_tags(markup) and not re.search(r"(?i)<(?:p|div|td)\b", markup):
        return laid_out(root, _KEPT)
    return laid_out(root, _SPACE if _WRAPS_ITS_SOURCE.search(markup) else _IN_DOUBT)


def _stray_brackets_escaped(markup: str) -> str:
    """Exports often leave "Hb <LLN, Na >130" or "<Title> <Name>" as typed, which would pass for tags and be lost."""
    from lxml.html.defs import tags

    known = tags | {name.lower() for name in re.findall(r"</([\w:-]+)", markup)} | {"wbr"}
    stray, unclosed = set[int](), {name: list[int]() for name in _SWALLOWING}
    for found in _BRACKET.finditer(markup):
        opened, closed = (found["opened"] or "").lower(), (found["closed"] or "").lower()
        if found["unended"] is not None:
            raise InputError("The HTML document is cut short or damaged: a comment is never closed. Export it again.")
        if found[0] == "<" or (opened and opened not in known):
            stray.add(found.start())
        elif opened in unclosed and not found[0].endswith("/>"):
            unclosed[opened].append(found.start())
        elif unclosed.get(closed):
            unclosed[closed].pop()
    for name, places in sorted(unclosed.items()):
        if places and name not in _ALSO_PLACEHOLDERS:
            raise InputError(f"The HTML has an unclosed <{name}> that would hide what follows. Give the note as text.")
        stray.update(places)
    return re.sub("<", lambda found: "&lt;" if found.start() in stray else "<", markup)


def laid_out(element: Element, line_end: str = _IN_DOUBT) -> str:
    """A table's row is one line, with tabs between its cells."""
    parts, due = list[str](), 0
    for piece in _element(element, line_end):
        if isinstance(piece, int):
            due = max(due, piece)
            continue
        if line_end != _KEPT and (not parts or due or parts[-1].endswith((" ", "\n", _IN_DOUBT))):
            piece = piece.removeprefix(" ")
        if not parts or due or parts[-1].endswith(("\n", _IN_DOUBT)) or parts[-1] == "- ":
            piece = piece.lstrip(_IN_DOUBT)
        if piece:
            if parts and due and parts[-1] != "- ":
                parts.append("\n" * (due - parts[-1].endswith("\n")))
            parts.append(piece)
            due = 0
    return "\n".join(map(_settled, "".join(parts).split("\n"))).strip()


def _settled(line: str) -> str:
    """Line ends beside a heading or an empty line were typed, and so were those near them. Others only wrap."""
    line = line.rstrip(_IN_DOUBT).replace(f" {_IN_DOUBT}", _IN_DOUBT)
    return line.replace(_IN_DOUBT, _KEPT if _TYPED_LINES.search(line) else _SPACE)


def _content(element: Element, line_end: str) -> Pieces:
    def space(run: re.Match[str]) -> str:
        return (line_end == _IN_DOUBT and _IN_DOUBT * min(2, run[0].count("\n"))) or " "

    def spaced(text: str | None) -> str:
        return (text or "") if line_end == _KEPT else re.sub(r"[ \t\r\n]+", space, text or "")

    yield spaced(element.text)
    for child in element:
        yield from _element(child, line_end)
        yield spaced(child.tail)


def _element(element: Element, line_end: str) -> Pieces:
    tag, style = element.tag, element.get("style", "")
    if tag in _UNSEEN or "hidden" in element.attrib or _HIDDEN.search(style):
        return
    ends = [_LINE_ENDS[tag]] if tag in _LINE_ENDS else []
    yield from ends
    if tag == "br":
        yield "\n"
    elif tag == "tr":
        cells = [laid_out(cell, line_end) for cell in element]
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
        if tag in ("pre", "textarea") or _PREFORMATTED.search(style):
            line_end = _KEPT
        elif line_end == _IN_DOUBT and re.fullmatch(r"h\d|b|strong", tag):
            line_end = _SPACE if _WRAPPED_HEADING.fullmatch((element.text or "").strip()) else line_end
        yield from _content(element, line_end)
    yield from ends


def _answer(field: Element) -> str:
    kind = field.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "[x] " if "checked" in field.attrib else "[ ] "
    return "" if kind in ("hidden", "password", "submit", "button", "reset") else field.get("value", "")
