"""The headings of a matrix's CSV file. The browser adds the values, so that no file lies on the server."""

from clinexplore.similarity.subject import Subject
from clinexplore.tables.writing import no_formula


def csv_headings(subject: Subject, side: int) -> list[str]:
    """Quoted cells. Each starts with the sentence's label, and so is never a formula."""
    texts = (f"[{subject.label(place)}] {subject.text(place)}" for place in subject.places(side))
    return ['"' + no_formula(text).replace('"', '""') + '"' for text in texts]
