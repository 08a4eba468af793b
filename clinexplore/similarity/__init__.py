"""Sentence encoders, the cosines between sentences, and what changed between two notes."""
