"""Hand a file to the visitor's browser. It travels as an event's result, so it has no address and touches no disk."""

import json
from base64 import b64encode
from uuid import uuid4

import gradio as gr

from clinexplore.ui.scripts import script


def saver() -> gr.HTML:
    """An unseen component that saves whatever `download` makes its value."""
    return gr.HTML(html_template="", js_on_load=script("download.js"), elem_classes="saver")


def download(name: str, content: str | bytes) -> str:
    data = content.encode() if isinstance(content, str) else content
    # The serial number makes a second download of the same file a change of value.
    return json.dumps({"name": name, "serial": uuid4().hex, "base64": b64encode(data).decode()})
