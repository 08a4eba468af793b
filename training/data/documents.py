"""Unlabelled text to pretrain on: MIMIC notes, PubMed, or any table or folder of notes. Every reader streams."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import ParseError, iterparse

from clinexplore.errors import InputError
from clinexplore.files import text_lines
from training.data.mimic import read_notes
from training.data.tables import read_rows

PATIENT_COLUMNS = ("patient", "patient_id", "subject_id", "mrn")
ID_COLUMNS = ("id", "hadm_id", "note_id", "pmid", "row_id")
_COLUMNS = {
    "text": ("text", "note", "note_text", "abstract", "report", "transcription"),
    "id": ID_COLUMNS,
    "patient": PATIENT_COLUMNS,
    "type": ("type", "note_type", "category", "specialty"),
}


@dataclass(frozen=True, repr=False)
class Document:
    id: str
    patient: str  # "" where the source names none
    type: str
    text: str

    @property
    def owner(self) -> str:
        """With no patient named, each note counts as one."""
        return self.patient or self.id


def _table(path: Path) -> Iterator[Document]:
    for number, row in enumerate(read_rows(path, _COLUMNS, {"text"}), 1):
        yield Document(row["id"].strip() or f"row {number}", row["patient"].strip(), row["type"].strip(), row["text"])


def _folder(path: Path) -> Iterator[Document]:
    """One note a text file. The files under one subfolder are one patient's."""
    for file in _files(path, (".txt",)):
        inside = file.relative_to(path).parts
        yield Document(file.stem, inside[0] if len(inside) > 1 else "", "", "".join(text_lines(file)))


def _mimic(path: Path) -> Iterator[Document]:
    """A note's id is its admission's, as in the outcome benchmark's files. A note flagged as wrong has no text."""
    for note in read_notes(path):
        yield Document(note.admission, note.patient, note.category, "" if note.flagged else note.text)


def _pubmed(path: Path) -> Iterator[Document]:
    """PubMed's XML files, or text with a blank line between abstracts; either may be gzipped."""
    for file in _files(path, (".xml", ".xml.gz", ".txt", ".txt.gz")):
        if ".xml" in file.name.lower():
            yield from _articles(file)
        else:
            blocks = (lines for blank, lines in groupby(text_lines(file), str.isspace) if not blank)
            yield from (Document(f"{file.name}:{n}", "", "", "".join(lines)) for n, lines in enumerate(blocks, 1))


def _articles(file: Path) -> Iterator[Document]:
    try:
        with (gzip.open if file.suffix.lower() == ".gz" else open)(file, "rb") as stream:
            for _, element in iterparse(stream):
                if element.tag == "PubmedArticle":
                    parts = element.iterfind("MedlineCitation/Article/Abstract/AbstractText")
                    text = " ".join("".join(part.itertext()) for part in parts)
                    yield Document(element.findtext("MedlineCitation/PMID", ""), "", "", text)
                    element.clear()
    except (OSError, EOFError, zlib.error, ParseError) as error:
        raise InputError(f"Cannot read {file} as PubMed XML ({type(error).__name__}).") from None


def _files(path: Path, endings: tuple[str, ...]) -> list[Path]:
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    files = [file for file in found if file.is_file() and file.name.lower().endswith(endings) and file.name[0] != "."]
    if not files:
        raise InputError(f"{path} has no file that ends in {' or '.join(endings)}.")
    return files


READERS: dict[str, Callable[[Path], Iterator[Document]]] = {
    "table": _table,
    "folder": _folder,
    "mimic": _mimic,
    "pubmed": _pubmed,
}
