import gradio as gr

from clinexplore.ui.note_tab import NoteTab
from clinexplore.ui.shelf import Shelf


class CohortTab:
    def __init__(self, tabs: gr.Tabs, shelf: Shelf, note: NoteTab, whereabouts: str) -> None:
        pass
