"""How large a document may be. Both limits grow with that on a note's length."""

from clinexplore.errors import InputError
from clinexplore.files import most_text_bytes


def most_file_bytes() -> int:
    """Of a Word or PDF file, whose pictures cost no time."""
    return 20 * most_text_bytes()


def most_markup_bytes() -> int:
    """Of all that is parsed."""
    return 5 * most_text_bytes()


def check_markup(size: int) -> None:
    if size > (most := most_markup_bytes()):
        raise InputError(f"The document's text and markup, unpacked, are larger than the limit of {most:,} bytes.")
