"""Read a text file, whole or a line at a time, and write one whole. Messages never quote it."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Generator
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes
from tqdm import tqdm

from clinexplore.errors import InputError, quoted
from clinexplore.limits import limits

GZIP = b"\x1f\x8b"  # how such a file starts
MAX_BYTES = 1_000_000  # more where the host allows longer notes
# The strictest first: almost any bytes pass for the last. Each has the codec that drops its byte-order mark.
_CODECS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
_SAMPLE = 1 << 22  # the bytes from which the encoding is told
_LINES_PER_UPDATE = 4096


def most_text_bytes() -> int:
    return max(MAX_BYTES, 5 * limits().characters)


def read_text(path: Path | None) -> str:
    """The text of a file, or of standard input for None, with its own line ends and no byte-order mark."""
    return decode_text(read_bytes(path, most_text_bytes()))


def read_bytes(path: Path | None, most: int) -> bytes:
    try:
        with open(path or sys.stdin.fileno(), "rb", closefd=path is not None) as stream:
            data = stream.read(most + 1)
    except OSError as error:
        raise InputError(f"Cannot read {quoted(path) if path else 'standard input'}: {error.strerror}.") from None
    check_file_size(len(data), most)
    return data


def check_file_size(size: int, most: int) -> None:
    if size > most:
        raise InputError(f"The file is larger than the limit of {most:,} bytes.")


def decode_text(data: bytes) -> str:
    encoding = _encoding(data)
    if encoding is None or "\0" in (text := data.decode(encoding)):
        raise InputError("The file is binary, not text. Save it as plain text (.txt) first.")
    return text


def _encoding(data: bytes) -> str | None:
    # The library's own best guess takes some UTF-8 notes with one symbol for Windows-1252.
    # Its test for messy text is relaxed: tables, symbols and placeholders are ordinary in a note.
    found = {match.encoding for match in from_bytes(data, cp_isolation=list(_CODECS), threshold=10.0)}
    return next((codec for name, codec in _CODECS.items() if name in found), None)


def write_whole(path: Path, text: str) -> None:
    """A kill leaves the old file or the new one, never a part."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def text_lines(path: Path, progress: bool = False, held: bytes | None = None) -> Generator[str, None, None]:
    """Stream a file of any size, gzipped or not, or the bytes `held` of it. Every line end becomes "\\n"."""
    name, number = quoted(path), 0
    try:
        size = path.stat().st_size if held is None else len(held)
        with (
            open(path, "rb") if held is None else io.BufferedReader(io.BytesIO(held)) as file,
            _as_text(file, name) as lines,
            tqdm(desc=path.name, total=size, unit="B", unit_scale=True, disable=not progress) as bar,
        ):
            for number, line in enumerate(lines, 1):
                if number % _LINES_PER_UPDATE == 0:
                    bar.update(file.tell() - bar.n)
                yield line
            bar.update(file.tell() - bar.n)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"The gzip file {name} is cut short or damaged{_after(number)}. Fetch it again.") from None
    except UnicodeError:
        raise InputError(f"The text of {name} changes its encoding{_after(number)}. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None


def _after(number: int) -> str:
    return f" after line {number:,}" if number else ""


def _as_text(file: "io.BufferedReader[Any]", name: str) -> io.TextIOWrapper:
    stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP) else file
    sample = stream.read(_SAMPLE)
    stream.seek(0)
    if len(sample) == _SAMPLE:
        sample = sample.rstrip(bytes(range(0x80, 0x100)))  # the cut may fall inside a character
    encoding = _encoding(sample)
    if encoding is None or "\0" in sample.decode(encoding)[:1000]:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV or text in UTF-8.")
    return io.TextIOWrapper(stream, encoding)
