"""What the members made of the chunks that one visitor has already sent, so that an edit costs only what it changed."""

from array import array
from collections.abc import Hashable, Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from clinexplore.outcomes.tasks import Task

if TYPE_CHECKING:
    import torch

    from clinexplore.outcomes.chunking import Chunk
    from clinexplore.outcomes.member import Member

_MOST_ENTRIES = 10_000


class ChunkMemory:
    """A visitor's is never shared: how fast an answer came would tell one visitor what another had sent."""

    def __init__(self, public: "ChunkMemory | None" = None) -> None:
        """`public` holds chunks that are no secret. It is read, and never written to."""
        self._entries: dict[Hashable, Any] = {}
        self._public = public

    def __deepcopy__(self, memo: object) -> "ChunkMemory":
        """Gradio makes each visitor's state by copying a first one."""
        return ChunkMemory(self._public)

    def get(self, member: "Member", chunk: "Chunk", what: Hashable) -> Any:
        key = _key(member, chunk, what)
        return self._entries.get(key) or (self._public._entries.get(key) if self._public else None)

    def put(self, member: "Member", chunk: "Chunk", what: Hashable, value: Any) -> None:
        self._entries[_key(member, chunk, what)] = value
        if len(self._entries) > _MOST_ENTRIES:
            del self._entries[next(iter(self._entries))]

    def logits(self, member: "Member", chunks: Sequence["Chunk"]) -> dict[Task, "torch.Tensor"]:
        """As `Member.logits`, which is asked only for the chunks that are new."""
        import torch

        rows = [self.get(member, chunk, "logits") for chunk in chunks]
        if new := [i for i, row in enumerate(rows) if row is None]:
            logits = member.logits([chunks[i] for i in new])
            for at, i in enumerate(new):
                rows[i] = {task: values[at].tolist() for task, values in logits.items()}
                self.put(member, chunks[i], "logits", rows[i])
        return {task: torch.tensor([row[task] for row in rows], dtype=torch.float64) for task in member.tasks}


def _key(member: "Member", chunk: "Chunk", what: Hashable) -> Hashable:
    return member, blake2b(array("q", chunk.ids), digest_size=16).digest(), what
