"""Find, download and load a model's files, safely and on the right device."""
