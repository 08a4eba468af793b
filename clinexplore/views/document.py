"""The page's views as one HTML file that opens offline, makes no request and prints well."""

import re
from base64 import b64encode
from collections.abc import Sequence
from datetime import date
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from clinexplore.outcomes.card import MemberCard, read_card
from clinexplore.outcomes.description import Description
from clinexplore.outcomes.ensemble_file import EnsembleFile, revision_of
from clinexplore.version import __version__
from clinexplore.views.markup import Content, Html, join, tag
from clinexplore.views.models.card_tables import ADDITIVE, tuning
from clinexplore.views.wording import NOTICE, without_path

_FOLDER = Path(__file__).parent
_SHEETS = (
    "page",
    "note/result",
    "note/values",
    "note/comparison",
    "similarity/similarity",
    "similarity/changes",
    "whatif/whatif",
    "cohort/cohort",
    "models/audit",
)
STYLE_SHEETS = [_FOLDER / f"{name}.css" for name in _SHEETS]  # the page's, in cascade order
_LIBRARIES = ("torch", "transformers", "tokenizers", "peft", "numpy", "scikit-learn")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"


def document(title: str, *contents: Content, subtitle: str | None = None, scripts: Sequence[str] = ()) -> Html:
    """A report: the title, the research notice and the date, then the contents, then the software's versions."""
    dated = f"Made on {date.today().isoformat()} with clinexplore {__version__}."
    masthead = tag(
        "header.masthead",
        tag("div", tag("h1", title), tag("p", subtitle and f"{subtitle} ", dated)),
        tag("p.notice", NOTICE),
    )
    software = ", ".join(f"{name} {number}" for name, number in versions().items())
    return bare_document(title, masthead, contents, tag("p.aside", f"Software: {software}."), scripts=scripts)


def bare_document(title: str, *contents: Content, scripts: Sequence[str] = ()) -> Html:
    """The browser is told to run no script but `scripts`, which it knows by their hashes."""
    hashes = " ".join(f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'" for code in scripts)
    policy = f"{_POLICY}; script-src {hashes}" if scripts else _POLICY
    meta = Html(
        '<meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
    )
    head = tag("head", meta, tag("title", title), tag("style", Html(_styles())))
    body = tag("body", tag("main", _without_buttons(join(contents))), (tag("script", Html(code)) for code in scripts))
    return join(Html("<!doctype html>\n"), tag("html", head, body, lang="en"))


def versions() -> dict[str, str]:
    return {"clinexplore": __version__} | {library: version(library) for library in _LIBRARIES}


def model_facts(file: EnsembleFile) -> list[tuple[str, str]]:
    """The ensemble and each member's model and revision, for `fact_list`. A folder is named without its path."""
    members = [(member.entry.title, _identity(member)) for member in read_card(file).members]
    return [("Ensemble", without_path(file.name or "ensemble")), *members]


def _identity(member: MemberCard) -> str:
    entry, own = member.entry, member.description
    if own is None:
        return _pinned(entry.model, entry.revision)
    model = f"{_pinned(own.base, own.revision)}, {tuning(own)}" if isinstance(own, Description) else ADDITIVE
    return f"{model}; checkpoint {revision_of(entry.model)}"


def _pinned(model: str, revision: str | None) -> str:
    return without_path(model) + (f" at revision {revision}" if revision else "")


def _styles() -> str:
    """The page's own sheets. Gradio marks the dark theme with a class; a document asks the browser instead."""
    sheets = [*STYLE_SHEETS, _FOLDER / "document.css"]
    rules = "\n".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    return re.sub(r"(?m)^\.dark\b(.*\})$", r"@media screen and (prefers-color-scheme: dark) { :root\1 }", rules)


def _without_buttons(markup: Html) -> Html:
    """Buttons that only act are dropped, and those that also show something become plain text.

    Patterns are safe here: `tag` escapes every < > and " that is not markup.
    """

    def plain(button: re.Match[str]) -> str:
        kept = re.findall(r' (?:class|style|title|aria-checked)="[^"]*"', button[1])
        role = ' role="checkbox" aria-disabled="true"' if ' aria-checked="' in button[1] else ""
        return f"<span{''.join(kept)}{role}>{button[2]}</span>"

    acting = r'(?s)<button(?= class="link"|[^>]* data-save=")[^>]*>.*?</button>'
    return Html(re.sub(r"(?s)<button([^>]*)>(.*?)</button>", plain, re.sub(acting, "", markup)))
