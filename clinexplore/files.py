"""Read a text file that a user named or uploaded, and write one whole."""

import os
import sys
from pathlib import Path

from charset_normalizer import from_bytes

from clinexplore.errors import InputError, quoted
from clinexplore.limits import limits

MAX_BYTES = 1_000_000  # more where the host allows longer notes
# The strictest first: almost any bytes pass for the last. Each has the codec that drops its byte-order mark.
_CODECS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}


def read_text(path: Path | None) -> str:
    """The text of a file, or of standard input for None, with its own line ends and no byte-order mark."""
    most = max(MAX_BYTES, 5 * limits().characters)
    try:
        with open(path or sys.stdin.fileno(), "rb", closefd=path is not None) as stream:
            data = stream.read(most + 1)
    except OSError as error:
        raise InputError(f"Cannot read {quoted(path) if path else 'standard input'}: {error.strerror}.") from None
    if len(data) > most:
        raise InputError(f"The file is larger than the limit of {most:,} bytes.")
    if data.startswith((b"%PDF-", b"{\\rtf")):  # these can be all ASCII
        raise InputError("The file is a PDF or RTF document, not plain text. Paste its text, or save it as .txt.")
    encoding = encoding_of(data)
    if encoding is None or "\0" in (text := data.decode(encoding)):
        raise InputError("The file is binary, not text. Save it as plain text (.txt) first.")
    return text


def encoding_of(data: bytes) -> str | None:
    # The library's test for messy text is relaxed: tables, symbols and placeholders are ordinary in a note.
    found = {reading.encoding for reading in from_bytes(data, cp_isolation=list(_CODECS), threshold=10.0)}
    return next((codec for name, codec in _CODECS.items() if name in found), None)


def write_whole(path: Path, text: str) -> None:
    """A kill leaves the old file or the new one, never a part."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
