"""The page's masthead, and its one-line messages."""

from clinexplore.views.markup import Html, tag
from clinexplore.views.wording import NOTICE, count


def masthead(sign_out: str | None = None) -> Html:
    """`sign_out` is the address that does so, if there is a login."""
    return tag(
        "header.masthead",
        tag(
            "div",
            tag("h1", "clin", tag("span", "explore")),
            tag("p", "What a model makes of an admission note, and why."),
        ),
        tag("p.notice", NOTICE),
        sign_out and tag("a", "Sign out", href=sign_out),
    )


def problem(message: str) -> Html:
    return tag("p.problem", message, role="alert")


def working(message: str, done: int | None = None, total: int | None = None) -> Html:
    return tag("p.working", tag("progress", value=done, max=total, aria_label=message), message, role="status")


def reading(done: int, total: int) -> Html:
    return working(f"Reading the note: {done} of {count(total, 'chunk')} done, over all models", done, total)


def progress(done: int, total: int, stopped: bool = False) -> Html:
    chunks = f"{done} of {count(total, 'chunk')}"
    if stopped:
        return tag("p.aside.stopped", f"Stopped after {chunks}: the colours are incomplete.", role="status")
    return working(f"Explaining: {chunks} done, over all models", done, total)


def aside(message: str) -> Html:
    return tag("p.aside", message)
