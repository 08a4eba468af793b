"""What `clinexplore similarity` prints."""

from typing import TYPE_CHECKING

from clinexplore.views import wording

if TYPE_CHECKING:
    from clinexplore.similarity.similarity import Similarity


def similarity_text(similarity: "Similarity") -> str:
    texts = similarity.sentences.texts
    lines = [f"Encoder: {similarity.encoder}. {wording.count(len(texts), 'sentence')}; --json gives every cosine."]
    lines += [
        f"Sentence {i + 1} is longer than the encoder reads; only its start counts." for i in similarity.truncated
    ]
    for first, second, cosine in similarity.closest_pairs(10):
        lines += ["", f"{cosine:5.2f}  {first + 1:>3}. {texts[first]}", f"{'':5}  {second + 1:>3}. {texts[second]}"]
    return "\n".join(map(wording.printable, lines))
