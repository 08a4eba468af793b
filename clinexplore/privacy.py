"""Settings that the libraries read once, at import, so the programs make them first."""

import os


def switch_off_telemetry() -> None:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # Even with monitoring off, the queue would record 10,000 events, and tabulate them all again after each one.
    os.environ["GRADIO_ANALYTICS_MAX_EVENTS"] = "1"
    os.environ["GRADIO_ANALYTICS_CACHE_FREQUENCY"] = str(2**62)
