"""The server: launching, the gate, the API and the model pool. It is handed its page, and knows no tab."""

from clinexplore.privacy import switch_off_telemetry

switch_off_telemetry()  # before any module of this package imports gradio
