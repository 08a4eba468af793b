"""Put the tabs together, and hand them to the server with the theme, the styles and the scripts."""

import json
from contextlib import AbstractContextManager

import gradio as gr

from clinexplore.server.exposure import Exposure
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.launch import launched
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.browser import FOLDER, script
from clinexplore.ui.cohort.tab import CohortTab
from clinexplore.ui.models.tab import models_tab
from clinexplore.ui.note.tab import NoteTab
from clinexplore.ui.similarity.tab import SimilarityTab
from clinexplore.ui.theme import theme
from clinexplore.views import messages
from clinexplore.views.charts import CHARTS_JS, PLOTLY_JS
from clinexplore.views.document import STYLE_SHEETS


def running(
    pool: ModelPool, exposure: Exposure | None = None, port: int | None = None, inbrowser: bool = False
) -> AbstractContextManager[ForgetfulBlocks]:
    """The app, served for the length of a `with` block. By default only this computer can reach it."""
    exposure = exposure or Exposure.of(None)
    return launched(
        lambda page: _add_tabs(page, pool, exposure),
        pool,
        exposure,
        port,
        inbrowser=inbrowser,
        theme=theme(),
        css_paths=STYLE_SHEETS,
        head=f"<script>{script('browser.js')}{_figure_script()}</script>",
        favicon_path=FOLDER / "favicon.svg",
        allowed_paths=[PLOTLY_JS.as_posix()],
    )


def _figure_script() -> str:
    """Draws and saves the figures of every tab."""
    address = json.dumps(f"gradio_api/file={PLOTLY_JS.as_posix()}")
    return f"const PLOTLY_URL = {address};\n{script('figures.js')}{CHARTS_JS.read_text(encoding='utf-8')}"


def _add_tabs(page: ForgetfulBlocks, pool: ModelPool, exposure: Exposure) -> None:
    gr.HTML(messages.masthead())
    with gr.Tabs() as tabs:
        with gr.Tab("Note", id="note"):
            note = NoteTab(pool, exposure.privacy_notice)
        with gr.Tab("Similarity", render_children=True) as tab:
            SimilarityTab(tab, pool, note.form.text, exposure.privacy_notice)
        with gr.Tab("Cohort", id="cohort", render_children=True):
            CohortTab(page, tabs, pool, note, exposure)
        with gr.Tab("Models"):
            models_tab(pool)
