"""Train a model on a cohort: linear heads on frozen vectors, chosen, calibrated and judged by cross-validation."""
