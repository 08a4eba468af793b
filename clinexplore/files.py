"""Read a text file that a user named or uploaded."""

import sys
from pathlib import Path

from charset_normalizer import from_bytes

from clinexplore.errors import InputError, quoted

MAX_BYTES = 1_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the strictest first: almost any bytes pass for the last


def read_text(path: Path | None) -> str:
    """The text of a file, or of standard input for None, with its own line ends and no byte-order mark."""
    try:
        with open(path or sys.stdin.fileno(), "rb", closefd=path is not None) as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {quoted(path) if path else 'standard input'}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"The file is larger than the limit of {MAX_BYTES:,} bytes.")
    if data.startswith((b"%PDF-", b"{\\rtf")):  # these can be all ASCII
        raise InputError("The file is a PDF or RTF document, not plain text. Paste its text, or save it as .txt.")
    # The library's test for messy text is relaxed: tables, symbols and placeholders are ordinary in a note.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10.0)
    decoded = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if decoded is None or "\0" in str(decoded):
        raise InputError("The file is binary, not text. Save it as plain text (.txt) first.")
    return str(decoded)
