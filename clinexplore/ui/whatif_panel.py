from typing import Any

import gradio as gr

from clinexplore.ui.shelf import Shelf


class WhatIfPanel:
    def __init__(self, shelf: Shelf, visit: gr.State, renewed: Any) -> None:
        pass
