"""Split a stage's sources into sentences, once. Runs that ask for the same corpus share it."""

import json
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from random import Random

from filelock import FileLock
from pydantic import BaseModel, TypeAdapter
from tqdm import tqdm

from clinexplore import __version__
from clinexplore.errors import InputError
from clinexplore.files import write_whole
from clinexplore.notes.note import check_text
from clinexplore.notes.sections import split_sections
from clinexplore.notes.sentences import split_sentences
from clinexplore.similarity.description import Exclusion
from training.crpt.corpus.arrays import Placed, Sentence, Split, SplitWriter
from training.crpt.corpus.exclusions import ExclusionList
from training.crpt.corpus.terse import terse
from training.crpt.recipe import CorpusRecipe, Splitting
from training.data.concepts import Concepts, read_concepts
from training.data.documents import READERS, Document
from training.data.tables import plain_number
from training.digests import digest_of

SPLITS = ("train", "val", "test")
_TALLIES_FILE = "sources.json"
_DIGEST_FILE = "digest"
_CORPORA_FILE = "corpora.json"


class Tally(BaseModel):
    """What became of one source."""

    notes: dict[str, int]  # by split
    sentences: dict[str, int]
    anchors: dict[str, tuple[int, int]]
    unusable: int  # empty, flagged as wrong, binary or past the length limit
    no_patient: int
    exclusions: list[Exclusion]


_TALLIES = TypeAdapter(list[Tally])


@dataclass(frozen=True)
class Corpus:
    tallies: list[Tally]
    splits: dict[str, Split]
    digest: str  # of its sentences and how they are split


def open_corpus(sources: Sequence[CorpusRecipe], settings: Splitting, data: Path, corpora: Path) -> Corpus:
    """Of several processes, one splits the notes and the rest wait, before any of them has joined a process group."""
    folder = corpora / _fingerprint(sources, settings, data)
    try:
        corpora.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                print(f"Splitting the notes into {folder}, which will hold their text.", file=sys.stderr)
                partial = folder.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                try:
                    _write(sources, settings, data, partial)
                    partial.rename(folder)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        raise InputError(f"Cannot write the corpus to {corpora}: {error.strerror}.") from None
    tallies = _TALLIES.validate_json((folder / _TALLIES_FILE).read_bytes())
    splits = {name: Split(folder / name, [tally.anchors[name] for tally in tallies]) for name in SPLITS}
    return Corpus(tallies, splits, (folder / _DIGEST_FILE).read_text(encoding="ascii"))


def _fingerprint(sources: Sequence[CorpusRecipe], settings: Splitting, data: Path) -> str:
    names = [name for source in sources for name in (source.path, *(exclude.file for exclude in source.exclude))]
    no_bearing = {"title", "licence", "credit", "share", "rehearsal"}
    digest = blake2b(digest_size=8)
    digest.update(
        json.dumps([__version__, settings.model_dump(), [s.model_dump(exclude=no_bearing) for s in sources]]).encode()
    )
    for path in (data / name for name in [*names, *filter(None, [settings.concepts])]):
        if not path.exists():
            raise InputError(f"The recipe names {path}, which does not exist. Its paths start from --data.")
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            digest.update(ascii((file.name, file.stat().st_size, file.stat().st_mtime_ns)).encode())
    return digest.hexdigest()


def _write(sources: Sequence[CorpusRecipe], settings: Splitting, data: Path, folder: Path) -> None:
    folder.mkdir()
    exclusions = [[ExclusionList(exclude, data) for exclude in source.exclude] for source in sources]
    concepts = read_concepts(data / settings.concepts, settings.semantic_types) if settings.concepts else Concepts([])
    types: dict[tuple[str, str], int] = {}
    tallies = []
    with ExitStack() as stack:
        writers = {name: stack.enter_context(SplitWriter(folder / name)) for name in SPLITS}
        for source, lists in zip(sources, exclusions, strict=True):
            before = {name: dict(writer.counts) for name, writer in writers.items()}
            unusable = no_patient = 0
            for document, has_anchors in _chosen(source, lists, data):
                patient = _hashed(plain_number(document.owner))
                no_patient += not document.patient
                split = "test" if source.test_only else _split_of(patient, settings)
                random = Random(f"{document.id} {document.owner}")
                rewriting = random if split == "train" and random.random() < source.shorthand else None
                if note := _sentences(document.text, settings.min_words, concepts, rewriting):
                    kind = (document.type.casefold(), "" if document.type else source.path)
                    writers[split].add(note, patient, types.setdefault(kind, len(types)), has_anchors)
                else:
                    unusable += 1
            ranges = {
                array: {name: (before[name][array], writer.counts[array]) for name, writer in writers.items()}
                for array in ("notes", "sentences", "anchors")
            }
            tallies.append(
                Tally(
                    notes={name: end - start for name, (start, end) in ranges["notes"].items()},
                    sentences={name: end - start for name, (start, end) in ranges["sentences"].items()},
                    anchors=ranges["anchors"],
                    unusable=unusable,
                    no_patient=no_patient,
                    exclusions=[exclusion.record(source.title) for exclusion in lists],
                )
            )
        for writer in writers.values():
            writer.finish()
    (folder / _TALLIES_FILE).write_bytes(_TALLIES.dump_json(tallies))
    (folder / _DIGEST_FILE).write_text(digest_of(sorted(folder.glob("*/*"))), encoding="ascii")


def _chosen(source: CorpusRecipe, exclusions: Sequence[ExclusionList], data: Path) -> Iterator[tuple[Document, bool]]:
    """The notes to keep, each with whether it gives anchors."""
    anchor_types = {name.strip().casefold() for name in source.anchor_types}
    random, kept = Random(0), 0
    for document in tqdm(READERS[source.format](data / source.path), source.title, unit="note", mininterval=10):
        has_anchors = not anchor_types or document.type.casefold() in anchor_types
        if not (has_anchors or random.random() < source.other_types):
            continue
        if sum(exclusion.drops(document) for exclusion in exclusions):  # every list counts its own matches
            continue
        yield document, has_anchors
        if (kept := kept + 1) == source.max_notes:
            return


def _hashed(patient: str) -> int:
    return int.from_bytes(blake2b(patient.encode(errors="replace"), digest_size=8).digest())


def _split_of(patient: int, settings: Splitting) -> str:
    """By the patient alone, so that one who is in two sources, or two stages, is held out of both."""
    place = patient / 2**64
    return "test" if place < settings.test else "val" if place < settings.test + settings.validation else "train"


def _sentences(text: str, min_words: int, concepts: Concepts, rewriting: Random | None) -> list[Placed]:
    try:
        sections = split_sections(check_text(text))
    except InputError:
        return []
    note, section = [], 0
    for position, span in enumerate(split_sentences(text, sections)):
        while sections[section].end <= span.start:
            section += 1
        if len((words := span.quote(text)).split()) >= min_words:
            words = terse(words, rewriting) if rewriting else words
            note.append(Placed(Sentence(words, tuple(concepts.find(words))), section, position))
    return note


def record_corpora(run: Path, corpora: Mapping[str, Corpus]) -> None:
    """Ties a run to the corpora that it started on, so that what its card says of them stays true."""
    write_whole(run / _CORPORA_FILE, json.dumps({stage: corpus.digest for stage, corpus in corpora.items()}) + "\n")


def check_corpora(run: Path, corpora: Mapping[str, Corpus]) -> None:
    recorded = json.loads((run / _CORPORA_FILE).read_bytes()) if (run / _CORPORA_FILE).exists() else {}
    if any(recorded.get(stage, corpus.digest) != corpus.digest for stage, corpus in corpora.items()):
        raise InputError(
            f"The notes, exclusions or concepts have changed since {run} was started, so held-out notes may have been "
            "trained on. Restore them, or train in a new output folder."
        )
