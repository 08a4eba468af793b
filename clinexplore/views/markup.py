"""HTML in which a plain string is always text. Only `tag` makes markup, so nothing can be left unescaped by mistake."""

import html
from collections.abc import Iterable, Sequence

# Beyond HTML's own, the signs that Gradio's templates give a meaning to.
_TEMPLATE_SIGNS = {ord(sign): f"&#{ord(sign)};" for sign in "${}`@"}


class Html(str):
    """Markup that is safe as it stands."""


Content = str | None | Iterable["Content"]
Rows = list[list[str]]  # of a table; the first is the header


def join(*contents: Content) -> Html:
    return Html("".join(_render(content) for content in contents))


def tag(selector: str, *contents: Content, **attributes: object) -> Html:
    """`tag("p.note", text, aria_label="x")` is <p class="note" aria-label="x">text</p>. None leaves a thing out."""
    name, *classes = selector.split(".")
    settings = {"class": " ".join(classes) or None} | {k.replace("_", "-"): v for k, v in attributes.items()}
    written = "".join(f' {key}="{_render(str(value))}"' for key, value in settings.items() if value is not None)
    return Html(f"<{name}{written}>{join(*contents)}</{name}>")


def action(selector: str, name: str, *contents: Content, **attributes: object) -> Html:
    """A button whose `data-` attributes reach the server when it is pressed."""
    return tag(f"button{selector}", *contents, type="button", data_action=name, **attributes)


def save_buttons(title: str) -> Html:
    """The page's script saves the picture of the <figure> that holds these."""
    buttons = (
        tag("button", kind.upper(), type="button", data_save=kind, aria_label=f"Save {title} as {kind.upper()}")
        for kind in ("png", "svg")
    )
    return tag("span.save", buttons)


def card(title: Content, *contents: Content, selector: str = "", **attributes: object) -> Html:
    return tag(f"section.card{selector}", tag("h2", title), contents, **attributes)


def first_few(items: Sequence[Content], most: int, separator: str = ", ") -> Content:
    """The first items, and how many more there are."""
    listed = [(separator if i else None, item) for i, item in enumerate(items[:most])]
    return listed, f" and {len(items) - most:,} more" if len(items) > most else None


def fact_list(facts: Iterable[tuple[str, str]], wide: bool = True) -> Html:
    rows = ((tag("dt", name), tag("dd", fact)) for name, fact in facts)
    return tag("dl.facts.wide" if wide else "dl.facts", rows)


def table(heads: Iterable[str], rows: Content, caption: Content = None, selector: str = "") -> Html:
    """A heading is a column's name, or a whole <th>."""
    head = tag("thead", tag("tr", (one if isinstance(one, Html) else tag("th", one, scope="col") for one in heads)))
    whole = tag("table", caption and tag("caption", caption), head, tag("tbody", rows))
    return tag(f"div.table{selector}", whole, tabindex=0)


def text_table(rows: Rows) -> Html:
    """On a narrow screen each row becomes a list, in which a cell stands beside the name of its column."""
    heads, *body = rows
    cells = ((tag("td", cell, data_column=name) for name, cell in zip(heads, row, strict=True)) for row in body)
    return table(heads, (tag("tr", row) for row in cells), selector=".stacked")


def _render(content: Content) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return html.escape(content).translate(_TEMPLATE_SIGNS)
    return "" if content is None else join(*content)
