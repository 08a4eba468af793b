"""The arithmetic of overlapping windows, apart from any tokenizer."""

from dataclasses import dataclass, replace

from clinexplore.errors import InputError

PAPER_WINDOW = 510
PAPER_OVERLAP = 50
MAX_CHUNKS = 2000  # per member and note; an overlap close to the window would multiply the work without bound


@dataclass(frozen=True)
class Windows:
    size: int = PAPER_WINDOW  # tokens, without [CLS] and [SEP]
    overlap: int = PAPER_OVERLAP
    first_only: bool = False  # the paper's baseline, which stops after one window

    def __post_init__(self) -> None:
        if self.size < 1:
            raise InputError(f"The window must be at least 1 token, not {self.size}.")
        if not 0 <= self.overlap < self.size:
            raise InputError(
                f"The overlap ({self.overlap}) must be at least 0 and smaller than the window ({self.size})."
            )

    def changed(self, size: int | None, overlap: int | None) -> "Windows":
        return replace(
            self, size=self.size if size is None else size, overlap=self.overlap if overlap is None else overlap
        )

    def cut(self, tokens: int) -> list[range]:
        """The fewest windows that hold every token. Each has at least one token that the one before lacks."""
        starts = range(0, max(tokens - self.overlap, 1), self.size - self.overlap) if tokens else range(0)
        if self.first_only:
            starts = starts[:1]
        if len(starts) > MAX_CHUNKS:
            raise InputError(
                f"This window and overlap cut the note into {len(starts):,} chunks; the limit is {MAX_CHUNKS:,}. "
                "Use a longer window or a shorter overlap."
            )
        return [range(start, min(start + self.size, tokens)) for start in starts]
