"""Results as escaped HTML, figures and plain text. Nothing here imports gradio or torch.

Each tab has a folder, with its style sheet. There, `terminal.py` is what the command prints and `report.py` the file
that a user saves.
"""
