"""Load the member that an entry of an ensemble file names, of whichever kind it is."""

from clinexplore.errors import ModelError
from clinexplore.loading.hub import fetch
from clinexplore.loading.precision import use_bf16
from clinexplore.loading.pretrained import best_device, loading
from clinexplore.outcomes.description import DESCRIPTION_FILE, AdditiveDescription, read_description
from clinexplore.outcomes.ensemble_file import MemberEntry
from clinexplore.outcomes.members.additive import load_additive
from clinexplore.outcomes.members.interface import Member
from clinexplore.outcomes.members.transformer import load_transformer


def load_member(entry: MemberEntry) -> Member:
    bf16 = use_bf16(best_device())
    folder = fetch(entry.model, entry.revision)
    with loading(entry.title):
        description = read_description(folder) if (folder / DESCRIPTION_FILE).is_file() else None
        if description and (entry.died is not None or entry.stay is not None):
            raise ModelError("this checkpoint names its own labels, so `died` and `stay` do not apply.")
        if isinstance(description, AdditiveDescription):
            return load_additive(folder, description, entry)
        return load_transformer(folder, description, entry, bf16)
