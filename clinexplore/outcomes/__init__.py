"""Tasks, ensemble files, chunking and aggregation: from a note to a `Prediction`."""
