"""Stream a text file of any size, gzipped or not. Messages never quote it."""

import gzip
import io
import zlib
from collections.abc import Generator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from clinexplore.errors import InputError, quoted
from clinexplore.files import encoding_of

_SAMPLE = 1 << 22  # the bytes from which the encoding is told
_LINES_AN_UPDATE = 4096


def text_lines(path: Path, progress: bool = False) -> Generator[str, None, None]:
    """Every line end becomes "\\n"."""
    name, number = quoted(path), 0
    try:
        with (
            open(path, "rb") as file,
            _as_text(file, name) as lines,
            tqdm(desc=path.name, total=path.stat().st_size, unit="B", unit_scale=True, disable=not progress) as bar,
        ):
            for number, line in enumerate(lines, 1):
                if number % _LINES_AN_UPDATE == 0:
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


def _as_text(file: io.BufferedReader, name: str) -> io.TextIOWrapper:
    stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    sample = stream.read(_SAMPLE)
    stream.seek(0)
    if len(sample) == _SAMPLE:
        sample = sample.rstrip(bytes(range(0x80, 0x100)))  # the cut may fall inside a character
    encoding = encoding_of(sample)
    if encoding is None or "\0" in sample.decode(encoding)[:1000]:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV or text in UTF-8.")
    return io.TextIOWrapper(stream, encoding)
