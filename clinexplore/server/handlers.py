"""What the page's events and the API share: their queues, and one line in place of a traceback."""

import logging
from typing import Any

from clinexplore.errors import InputError, error_location, shortage

# `ModelPool.lock` gives the models to one handler at a time; this bounds how many may wait for it.
EVENT: dict[str, Any] = {
    "concurrency_id": "models",
    "concurrency_limit": 16,
    "show_progress": "hidden",
    "api_visibility": "private",
}
# For a job of minutes. These have slots and places in the queue of their own, so they cannot crowd out single notes.
LONG_EVENT: dict[str, Any] = EVENT | {"concurrency_id": "long jobs", "concurrency_limit": 4}


def reported(error: Exception) -> str:
    """The line that a visitor is told. If the fault is not in their input, its type and place are logged."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger("clinexplore").error("A request failed: %s", error_location(error))
    if lacking := shortage(error):
        return f"This could not be done: {lacking} The app is still running."
    return f"Something went wrong ({type(error).__name__}). The app is still running."
