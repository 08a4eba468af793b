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
from clinexplore.ui.models.audit import App
from clinexplore.ui.models.tab import ModelsTab
from clinexplore.ui.note.tab import NoteTab
from clinexplore.ui.similarity.tab import SimilarityTab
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
        theme=_theme(),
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
    gr.HTML(messages.masthead(f"{exposure.root_path}/logout" if exposure.login else None))
    with gr.Tabs() as tabs:
        with gr.Tab("Note", id="note"):
            note = NoteTab(pool, exposure.privacy_notice)
        with gr.Tab("Similarity", render_children=True) as tab:
            SimilarityTab(tab, pool, note.form.text, exposure.privacy_notice)
        with gr.Tab("Cohort", id="cohort", render_children=True):
            cohort = CohortTab(page, tabs, pool, note, exposure)
        with gr.Tab("Models", id="models", render_children=True) as tab:
            ModelsTab(tab, App(page, tabs, pool, note, cohort))


def _theme() -> gr.themes.Base:
    """Gradio's own controls, in the page's colours. The fonts are the system's, so nothing is fetched."""
    return gr.themes.Base(
        primary_hue="violet",
        neutral_hue="slate",
        radius_size="md",
        font=["Inter", "system-ui", "-apple-system", "Segoe UI", "sans-serif"],
        font_mono=["ui-monospace", "Consolas", "monospace"],
    ).set(
        body_background_fill="#f7f7fa",
        body_background_fill_dark="#10131c",
        block_background_fill="#ffffff",
        block_background_fill_dark="#191e2b",
        block_radius="12px",
        body_text_color_subdued="#586174",
        body_text_color_subdued_dark="#a3adc2",
        block_title_text_color="*body_text_color",
        block_title_text_color_dark="*body_text_color",
        block_title_text_weight="600",
        input_background_fill="#f7f7fa",
        input_background_fill_dark="#10131c",
        input_border_width="1px",
        input_placeholder_color="*body_text_color_subdued",
        input_placeholder_color_dark="*body_text_color_subdued",
        button_border_width="1px",
        button_primary_background_fill="*primary_700",
        button_primary_background_fill_hover="*primary_800",
        button_primary_border_color="*primary_700",
        button_secondary_background_fill="*block_background_fill",
        button_secondary_background_fill_dark="*block_background_fill",
        button_secondary_border_color="*neutral_300",
        button_secondary_border_color_dark="*neutral_600",
        button_secondary_text_color="*body_text_color",
    )
