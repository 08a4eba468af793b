"""The errors that a user can act on. Their messages are one line and never quote a note."""

import errno
import re
import traceback
from pathlib import Path

from pydantic import ValidationError

_NO_MEMORY = re.compile(r"out of memory|not enough memory|can(?:no|')t allocate memory|bad_alloc", re.I)
_ROOTED = re.compile(r"(?:[A-Za-z]:|~|\.{1,2})?[\\/][^:]*")


class InputError(ValueError):
    """A note, a setting or a file cannot be used."""


class ModelError(InputError):
    """A model cannot be fetched or loaded, or is not fit to predict."""


def quoted(name: object) -> str:
    """A name or path for a message. A note passed in its place by mistake is withheld."""
    text = str(name)
    parts = re.split(r"[\\/]", text)
    if _ROOTED.fullmatch(text):  # plainly a path, in which each folder may have a name of several words
        is_brief = all(part.count(" ") <= 6 for part in parts)
    else:
        is_brief = text.count(" ") <= (4 if len(parts) > 1 else 1)
    looks_like_a_name = is_brief and len(text) <= 260 and text.isprintable() and ": " not in text
    return repr(text).replace("\\\\", "\\") if looks_like_a_name else "the value given"


def first_line(error: BaseException) -> str:
    """A library's account of a failure, cut to one line. Only for errors that never saw a note."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)[:300]


def shortage(error: BaseException) -> str | None:
    """What the computer ran out of, if that is why something failed. Native libraries say it only in words."""
    number, words = getattr(error, "errno", None), "" if isinstance(error, ValueError | LookupError) else str(error)
    if number in (errno.ENOSPC, errno.EDQUOT) or "No space left on device" in words:
        return "the disk is full. Free some space, then try again."
    if isinstance(error, MemoryError) or number == errno.ENOMEM or _NO_MEMORY.search(words):
        return "the computer ran out of memory. Close other programs, or try less text or smaller models."
    return shortage(error.__cause__) if error.__cause__ else None


def error_location(error: BaseException) -> str:
    """An unforeseen error's type and place. Its message is withheld, since it may quote the note."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
    return f"{place}: {cause}" if (cause := shortage(error)) else place


def invalid_fields(error: ValidationError) -> str:
    """What pydantic found wrong with a file, on one line, with list items counted from 1."""
    problems = []
    for problem in error.errors():
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            message = "unknown setting"
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)
