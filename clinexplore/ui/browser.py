"""What runs in the visitor's browser: the tabs' scripts, and saving a file."""

import json
from base64 import b64encode
from pathlib import Path
from uuid import uuid4

import gradio as gr

FOLDER = Path(__file__).parent


def script(*names: str) -> str:
    return "\n".join((FOLDER / name).read_text(encoding="utf-8") for name in names)


def saver() -> gr.HTML:
    """An unseen component that saves whatever `download` makes its value."""
    return gr.HTML(html_template="", js_on_load=script("download.js"), elem_classes="saver")


def download(name: str, content: str | bytes) -> str:
    """The file travels as an event's result, so it has no address and touches no disk."""
    data = content.encode() if isinstance(content, str) else content
    # The serial number makes a second download of the same file a change of value.
    return json.dumps({"name": name, "serial": uuid4().hex, "base64": b64encode(data).decode()})
