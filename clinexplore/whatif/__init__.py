"""Drafts of a note, probes and sweeps of it, and what each change does to a prediction."""
