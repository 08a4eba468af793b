"""Find the shipped files: inside the package in a wheel, beside it in a clone."""

from pathlib import Path


def asset(*parts: str) -> Path:
    package = Path(__file__).resolve().parent
    installed = package / "_assets"
    return (installed if installed.is_dir() else package.parent / "assets").joinpath(*parts)
