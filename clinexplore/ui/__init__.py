"""The page: a folder for each tab, with its scripts. Its event routes are internal."""

from clinexplore.privacy import switch_off_telemetry

switch_off_telemetry()  # before any module of this package imports gradio
