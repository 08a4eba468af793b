"""The headings of a matrix's CSV file. The browser adds the values, so that no file lies on the server."""

import re

from clinexplore.similarity.subject import Subject

# Where the list separator is the semicolon, a spreadsheet starts a new cell at each one, even inside these quotes.
_FORMULA_AFTER_SEMICOLON = re.compile(r'(?<=;)(?=[ "]*[=+\-@])')


def csv_headings(subject: Subject, side: int) -> list[str]:
    """Quoted cells. Each starts with the sentence's label, and so is never a formula."""
    texts = (f"[{subject.label(place)}] {subject.text(place)}" for place in subject.places(side))
    return ['"' + _FORMULA_AFTER_SEMICOLON.sub("'", text).replace('"', '""') + '"' for text in texts]
