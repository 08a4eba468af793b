"""Tie a run to the corpora that it started on, so that what its card says of them stays true."""

import json
from collections.abc import Mapping
from pathlib import Path

from clinexplore.errors import InputError
from clinexplore.files import write_whole
from training.crpt.corpus.splitting import Corpus

_FILE = "corpora.json"


def record_corpora(run: Path, corpora: Mapping[str, Corpus]) -> None:
    write_whole(run / _FILE, json.dumps({stage: corpus.digest for stage, corpus in corpora.items()}) + "\n")


def check_corpora(run: Path, corpora: Mapping[str, Corpus]) -> None:
    recorded = json.loads((run / _FILE).read_bytes()) if (run / _FILE).exists() else {}
    if any(recorded.get(stage, corpus.digest) != corpus.digest for stage, corpus in corpora.items()):
        raise InputError(
            f"The notes, exclusions or concepts have changed since {run} was started, so held-out notes may have been "
            "trained on. Restore them, or train in a new output folder."
        )
