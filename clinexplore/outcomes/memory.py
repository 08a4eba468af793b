"""What the members made of the chunks that one visitor has already sent, so that an edit costs only what it changed."""

from collections.abc import Hashable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clinexplore.outcomes.inputs.chunking import Chunk
    from clinexplore.outcomes.members.activations import Kept
    from clinexplore.outcomes.members.interface import Member
    from clinexplore.outcomes.members.network import Outputs

_MOST_ENTRIES = 10_000


class ChunkMemory:
    """A visitor's is never shared: how fast an answer came would tell one visitor what another had sent."""

    def __init__(self, public: "ChunkMemory | None" = None) -> None:
        """`public` holds chunks that are no secret. It is read, and never written to."""
        self._entries: dict[Hashable, Any] = {}
        self._public = public
        self._kept: Kept | None = None

    def keeping(self) -> "ChunkMemory":
        """The same memory, for a prediction that will be explained: it keeps activations until they are taken."""
        own = copy(self)
        own._kept = {}
        return own

    def take_kept(self) -> "Kept":
        kept, self._kept = self._kept, None
        return kept or {}

    def get(self, member: "Member", chunk: "Chunk", what: Hashable) -> Any:
        key = (member, chunk.key, what)
        return self._entries.get(key) or (self._public._entries.get(key) if self._public else None)

    def put(self, member: "Member", chunk: "Chunk", what: Hashable, value: Any) -> None:
        self._entries[(member, chunk.key, what)] = value
        if len(self._entries) > _MOST_ENTRIES:
            del self._entries[next(iter(self._entries))]

    def predict(self, member: "Member", chunks: Sequence["Chunk"]) -> "Outputs":
        """As `Member.predict`, which is asked only for the chunks that are new."""
        import torch

        from clinexplore.outcomes.members.network import Outputs

        rows = [self.get(member, chunk, "outputs") for chunk in chunks]
        if new := [i for i, row in enumerate(rows) if row is None]:
            logits, attention = member.predict([chunks[i] for i in new], self._kept)
            for at, i in enumerate(new):
                own = {task: values[at].tolist() for task, values in logits.items()}
                rows[i] = own, None if attention is None else attention[at].item()
                self.put(member, chunks[i], "outputs", rows[i])
        return Outputs(
            {task: torch.tensor([own[task] for own, _ in rows], dtype=torch.float64) for task in member.tasks},
            None if rows[0][1] is None else torch.tensor([mass for _, mass in rows], dtype=torch.float64),
        )
