"""How true each attribution method is to a model, by deleting the tokens that it ranks highest and lowest.

python -m benchmarks.faithfulness TEXT_DATA [--ensemble open] [--notes 50] [--tokens 128] [--keep FILE] [--member NAME]

The gap is the log-odds once the lowest-ranked 5, 10 or 20% of the tokens are deleted, less the log-odds once the
highest-ranked are, averaged over the three shares.
"""

import argparse
import gzip
import json
import time
from collections.abc import Callable, Iterator
from math import ceil
from pathlib import Path
from random import Random

import numpy as np
import torch
from captum.attr import InputXGradient
from numpy.typing import NDArray
from scipy.stats import t as student

from benchmarks.stock import stock_integrated_gradients, transformers_of
from clinexplore import load_ensemble
from clinexplore.explain import TOLERANCE
from clinexplore.explain.checks import GAP_SHARES
from clinexplore.explain.integrated_gradients import IntegratedGradients
from clinexplore.explain.relevance import Relevance
from clinexplore.notes.note import Note, read_note
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.ensemble_file import EnsembleFile, MemberEntry
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.outcomes.members.interface import Method, TokenScores
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.outcomes.tasks import MORTALITY, Task

# A [CLS]-pooled classifier from elsewhere. Its negative sentiment stands in for death.
SENTIMENT = MemberEntry(model="distilbert/distilbert-base-uncased-finetuned-sst-2-english", died="NEGATIVE")
Scores = NDArray[np.float64]


def log_odds(logits: dict[Task, torch.Tensor]) -> torch.Tensor:
    return logits[MORTALITY].diff()[:, 0]


def without(member: TransformerMember, chunk: Chunk, deletions: list[NDArray[np.bool_]]) -> Scores:
    return log_odds(member.predict([chunk.without(gone) for gone in deletions]).logits).numpy()


def gap(member: TransformerMember, chunk: Chunk, scores: Scores) -> float:
    rank = np.argsort(np.argsort(scores, kind="stable"))
    counts = [ceil(share * chunk.tokens) for share in GAP_SHARES]
    lowest, highest = ([ranks < count for count in counts] for ranks in (rank, chunk.tokens - 1 - rank))
    return float(without(member, chunk, lowest).mean() - without(member, chunk, highest).mean())


def measure(member: TransformerMember, note: Note, tokens: int, seed: int) -> Iterator[dict[str, object]]:
    chunk = member.chunks(note, Windows(tokens, 0, first_only=True))[0]
    integrals: list[TokenScores] = []

    def attribute(method: Method) -> TokenScores:
        *_, found = method.attribute(member, chunk, [log_odds])
        assert found
        return found[0]

    def integrated() -> Scores:
        integrals.append(attribute(IntegratedGradients()))
        return np.array(integrals[0].scores)

    def gradient() -> Scores:
        words = member.model.embed(torch.tensor([chunk.ids], device=member.device)).requires_grad_()
        scores = InputXGradient(lambda x: log_odds(member.from_embeddings(x))).attribute(words)
        return scores[0, chunk.content].sum(-1).detach().cpu().numpy()

    def occlusion() -> Scores:
        """A sentence's effect is shared among its tokens."""
        owners = chunk.owners(*np.array(note.sentences).T)
        sentences = [owners == sentence for sentence in np.unique(owners[owners >= 0])]
        whole, *rest = without(member, chunk, [np.zeros(chunk.tokens, dtype=bool), *sentences])
        return np.sum([own * (whole - left) / own.sum() for own, left in zip(sentences, rest, strict=True)], axis=0)

    methods: dict[str, Callable[[], Scores]] = {
        "Random ranking": lambda: np.random.default_rng(seed).random(chunk.tokens),
        "Gradient x input": gradient,
        "Occlusion by sentence": occlusion,
        "Stock captum: integrated gradients, 50 steps": lambda: stock_integrated_gradients(member, chunk, MORTALITY),
        "Integrated gradients, to 5%": integrated,
        "Relevance propagation": lambda: np.array(attribute(Relevance()).scores),
    }
    for name, method in methods.items():
        start = time.process_time()
        scores = method()
        row = {"method": name, "seconds": time.process_time() - start, "gap": gap(member, chunk, scores)}
        if method is integrated:
            row |= {"steps": integrals[0].steps, "error": abs(scores.sum() / integrals[0].change - 1)}
        yield row


def interval(values: list[float]) -> str:
    mean, reach = np.mean(values), student.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / len(values) ** 0.5
    return f"{mean:.2f} ({mean - reach:.2f} to {mean + reach:.2f})"


def report(results: dict[str, list[list[dict]]]) -> None:
    print(f"| Method | {' | '.join(results)} | CPU seconds a note |\n|" + " --- |" * (len(results) + 2))
    by_method = {name: list(zip(*notes, strict=True)) for name, notes in results.items()}
    for cells in zip(*by_method.values(), strict=True):
        gaps = " | ".join(interval([row["gap"] for row in rows]) for rows in cells)
        seconds = ", ".join(f"{np.mean([row['seconds'] for row in rows]):.2f}" for rows in cells)
        print(f"| {cells[0][0]['method']} | {gaps} | {seconds} |")
    for name, (*_, stock, integrated, relevance) in by_method.items():
        lead = interval([ours["gap"] - theirs["gap"] for ours, theirs in zip(relevance, stock, strict=True)])
        steps, reached = [row["steps"] for row in integrated], sum(row["error"] <= TOLERANCE for row in integrated)
        print(
            f"{name}: relevance leads stock captum by {lead}. Integrated gradients came within {TOLERANCE:.0%} on "
            f"{reached} of {len(steps)} notes, in a median of {np.median(steps):g} steps and at most {max(steps)}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ensemble", default="open")
    parser.add_argument("--notes", type=int, default=50)
    parser.add_argument("--tokens", type=int, default=128, help="each note is cut to this many")
    parser.add_argument("--keep", type=Path, help="a file of finished notes, to carry on from")
    parser.add_argument("--member", help="measure this one only")
    options = parser.parse_args()
    with gzip.open(options.data / "mtsamples" / "notes.jsonl.gz") as lines:
        texts = [row["text"] for row in map(json.loads, lines) if "Consult - History and Phy." in row["specialties"]]
    notes = [read_note(text, "all") for text in Random(0).sample(texts, len(texts))[: options.notes]]
    results = json.loads(options.keep.read_bytes()) if options.keep and options.keep.exists() else {}
    for member in [
        *transformers_of(load_ensemble(options.ensemble)),
        *transformers_of(Ensemble(EnsembleFile(members=[SENTIMENT]))),
    ]:
        if options.member not in (None, member.name):
            continue
        rows = results.setdefault(member.name, [])
        for number in range(len(rows), len(notes)):
            rows.append(list(measure(member, notes[number], options.tokens, number)))
            if options.keep:
                options.keep.write_text(json.dumps(results))
    report(results)


if __name__ == "__main__":
    main()
