"""Names for the checkpoints that come with clinexplore, which hold wherever it is installed."""

from hashlib import sha256
from pathlib import Path

from clinexplore.assets import asset
from clinexplore.outcomes.description import DESCRIPTION_FILE

PREFIX = "shipped:"


def shipped_members() -> dict[str, str]:
    """Each one's folder, under a name such as shipped:open/minilm."""
    folders = sorted(path.parent for path in asset("ensembles").glob(f"*/*/{DESCRIPTION_FILE}"))
    return {f"{PREFIX}{folder.parent.name}/{folder.name}": str(folder.resolve()) for folder in folders}


def revision_of(folder: str) -> str:
    """Any retraining changes the heads."""
    return sha256(Path(folder, "heads.safetensors").read_bytes()).hexdigest()[:12]
