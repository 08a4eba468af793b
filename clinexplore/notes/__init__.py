"""A note's text as sections, sentences, measurements and warnings, all of them spans of it. No torch."""
