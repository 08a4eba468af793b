"""What a model relies on over a cohort: the attributions of many notes, added up by phrase, value and section."""
