"""Settings that the libraries read once, at import, so the programs make them first."""

import os


def switch_off_telemetry() -> None:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
