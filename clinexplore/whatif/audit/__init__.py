"""Behavioural checks: controlled edits of many notes, and whether a model answers each as it should."""
