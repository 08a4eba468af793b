"""The page's scripts, each of which lies beside the module that uses it."""

from pathlib import Path

FOLDER = Path(__file__).parent


def script(*names: str) -> str:
    return "\n".join((FOLDER / name).read_text(encoding="utf-8") for name in names)
