"""Drafts of a note, probes of its age and sex, and what each change does to a prediction."""
