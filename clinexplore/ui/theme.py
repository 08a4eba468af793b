"""Gradio's own controls, in the page's colours. The fonts are the system's, so nothing is fetched."""

import gradio as gr


def theme() -> gr.themes.Base:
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
