"""What runs in the visitor's browser: the tabs' scripts, saving a file, and marking a result that is out of date."""

import json
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import gradio as gr

from clinexplore.views.markup import tag

FOLDER = Path(__file__).parent
# For a box that holds a note: the browser must neither remember its text nor send it to a spelling service.
PRIVATE_TEXT = gr.InputHTMLAttributes(autocomplete="off", autocorrect="off", spellcheck=False)


def script(*names: str) -> str:
    return "\n".join((FOLDER / name).read_text(encoding="utf-8") for name in names)


def saver() -> gr.HTML:
    """An unseen component that saves whatever `download` makes its value."""
    save = 'watch("value", () => saveDownload(JSON.parse(props.value), element));'
    return gr.HTML(html_template="", js_on_load=save, elem_classes="unseen")


def download(name: str, content: str | bytes) -> str:
    """The file travels as an event's result, so it has no address and touches no disk."""
    return new_value(name=name, base64=b64encode(content.encode() if isinstance(content, str) else content).decode())


class StaleNotice:
    """Marks the results that follow it in its column, and their downloads, while the form differs from their inputs.

    The browser does the comparing, so typing sends nothing to the server.
    """

    def __init__(self, button: str, texts: Sequence[Any], settings: Sequence[Any] = ()) -> None:
        def notice(kind: str, words: str) -> str:
            message = f"These results are for {words}. Press {button} to bring them up to date."
            return tag("p.warning", message, role="status", data_stale=kind)

        self._notices = dict.fromkeys(texts, notice("text", "an earlier text"))
        self._notices |= dict.fromkeys(settings, notice("settings", "earlier settings"))
        self.inputs = gr.HTML(html_template="", js_on_load=None, elem_classes="unseen")
        shown, watched = gr.HTML(js_on_load=None, elem_classes="stale-notice"), [self.inputs, *self._notices]
        compare = "(inputs, ...now) => staleNotice(inputs, now)"
        gr.on([part.change for part in watched], None, watched, shown, js=compare, api_visibility="private")

    def made_from(self, values: dict[Any, Any]) -> dict[Any, str]:
        """The update that goes with a new result, given the value of each component that it depends on."""
        parts = enumerate(self._notices.items())
        used = [{"at": at, "value": values[part], "notice": words} for at, (part, words) in parts if part in values]
        return {self.inputs: new_value(used=used)}


def new_value(**fields: object) -> str:
    """The serial number makes the same content, sent again, a change of value."""
    return json.dumps({"serial": uuid4().hex, **fields})
