"""Tables for cards and reports."""

import re
from collections.abc import Iterable, Sequence


def markdown_table(rows: Iterable[Sequence[str]]) -> str:
    """The first row is the head. Minus signs become hyphens, which a Windows pipe can carry."""
    head, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body)).replace("−", "-")


def plain_table(rows: Iterable[Sequence[str]]) -> str:
    """For cells that are text, not Markdown."""
    return markdown_table([plain(cell) for cell in row] for row in rows)


def plain(text: str) -> str:
    """A user's text on one line, so that Markdown shows it as typed."""
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))
