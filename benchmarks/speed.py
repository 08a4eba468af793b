"""Time predictions and explanations beside the stock way of making them, in alternation. Memory needs Linux.

python -m benchmarks.speed open|bert-base [--tokens 300 1500 15000]
"""

import argparse
import re
import time
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import torch

from benchmarks.stock import stock_integrated_gradients, stock_logits, transformers_of
from clinexplore import load_ensemble
from clinexplore.assets import asset
from clinexplore.explain.explainer import ExplainableEnsemble, Explainer
from clinexplore.loading.devices import best_device, has_bf16
from clinexplore.notes.note import read_note
from clinexplore.notes.spans import Span
from clinexplore.outcomes.description import Description
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.inputs.chunking import Chunk, Chunker
from clinexplore.outcomes.inputs.windows import PAPER_OVERLAP, PAPER_WINDOW, Windows
from clinexplore.outcomes.members.checkpoint import load_base, save_checkpoint
from clinexplore.outcomes.members.model import OutcomeModel
from clinexplore.outcomes.members.network import Function
from clinexplore.outcomes.members.onednn import through_onednn
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.outcomes.prediction import Prediction
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY

BERT_BASE = "google-bert/bert-base-uncased"
_SECONDS_PER_NOTE = 60  # rounds are repeated, up to five, until this is spent


def bert_base_pair(folder: Path) -> ExplainableEnsemble:
    """The paper's shape: two [CLS]-pooled members. Their heads are untrained, and their outputs are never shown."""
    encoder, tokenizer = load_base(BERT_BASE, None, None)
    description = Description(
        base=BERT_BASE,
        tasks={task: list(own.labels) for task, own in BUILT_IN.items()},
        window=PAPER_WINDOW,
        overlap=PAPER_OVERLAP,
        pooling="cls",
        adapter=False,
        shorthand=False,
        trained_on="nothing",
    )
    for name in "ab":
        save_checkpoint(folder / name, OutcomeModel(encoder, BUILT_IN.values(), "cls"), Chunker(tokenizer), description)
    (folder / "ensemble.toml").write_text('members = [{ model = "a" }, { model = "b" }]')
    return load_ensemble(folder)


def note_of(tokens: int, member: TransformerMember) -> str:
    """Sentences of the long synthetic example, drawn at random, so that no two chunks are alike."""
    example = read_note(asset("examples", "3-long-ICU-note.synthetic.txt").read_text(encoding="utf-8"))
    text = " ".join(span.quote(example.text) for span in Random(0).choices(example.sentences, k=tokens // 4))
    return text[: member.chunker.chunks(text, [Span(0, len(text))], Windows(tokens, 0, True))[0].offsets[-1, 1]]


def chunks_of(ensemble: ExplainableEnsemble, text: str) -> list[tuple[TransformerMember, Chunk]]:
    note = read_note(text, "all")
    return [(member, chunk) for member in transformers_of(ensemble) for chunk in member.chunks(note, member.windows)]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def operations(member: TransformerMember, chunk: Chunk) -> float:
    """Those of the matrix products that a prediction really does."""
    assert member.network
    config, tokens = member.model.encoder.config, len(chunk.ids)
    width, wide, layers = config.hidden_size, config.intermediate_size, config.num_hidden_layers
    rows = (layers - 1) * tokens + (1 if member.network.reads_first_token else tokens)
    return 4 * width * (layers * tokens * width + rows * (width + wide + tokens))


def peak_rate() -> float:
    """In fp32, by the quicker of torch's two libraries."""
    layer, square = torch.nn.Linear(2048, 2048, bias=False).requires_grad_(False), torch.rand(2048, 2048)
    ways: list[Function] = [layer, through_onednn(layer)]
    return 2 * 2048**3 / min(seconds(partial(way, square)) for way in ways * 5)


def in_bf16(ensemble: ExplainableEnsemble) -> ExplainableEnsemble:
    reduced = copy(ensemble)
    reduced.members = ensemble.members | {m.name: replace(m, bf16=True) for m in transformers_of(ensemble)}
    return reduced


def probabilities(prediction: Prediction) -> torch.Tensor:
    """The note's, and every chunk's."""
    results = prediction.tasks.values()
    chunks = [chunk for result in results for member in result.members for chunk in member.chunks]
    rows = [result.probabilities for result in results] + [chunk.probabilities for chunk in chunks]
    return torch.tensor([probability for row in rows for probability in row])


def explain_death(ensemble: ExplainableEnsemble, text: str) -> None:
    Explainer(ensemble, ensemble.predict(text, "all")).explain(Target(MORTALITY, 1))


def compare(ensemble: ExplainableEnsemble, text: str) -> str:
    predictions: dict[str, Prediction] = {}

    def predict(name: str, models: ExplainableEnsemble) -> None:
        predictions[name] = models.predict(text, "all")

    contenders: dict[str, Callable[[], object]] = {
        "stock": lambda: [stock_logits(*pair) for pair in chunks_of(ensemble, text)],
        "fp32": partial(predict, "fp32", ensemble),
        "death": partial(explain_death, ensemble, text),
        "both": partial(ensemble.predict, text, "all", explain=True),
    }
    if has_bf16(best_device()):
        contenders["bf16"] = partial(predict, "bf16", in_bf16(ensemble))
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    rounds: list[list[float]] = []
    while len(rounds) < 5 and sum(map(sum, rounds)) < _SECONDS_PER_NOTE:
        rounds.append([seconds(work) for work in contenders.values()])
    megabytes = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    stock, ours, death, both, *bf16 = map(median, zip(*rounds, strict=True))
    reduced = "not on this CPU"
    if bf16:
        moved = (probabilities(predictions["bf16"]) - probabilities(predictions["fp32"])).abs().max()
        reduced = f"{bf16[0]:.2f} s ({stock / bf16[0]:.1f}x), within {moved:.3f}"
    share = sum(operations(*pair) for pair in chunks_of(ensemble, text)) / ours / peak_rate()
    return (
        f"{stock:.2f} s | {ours:.2f} s ({stock / ours:.1f}x) | {share:.0%} | {reduced} | "
        f"{death:.2f} s ({death / ours:.1f}x) | {both:.2f} s ({both / ours:.1f}x) | {megabytes:,.0f} MB"
    )


def compare_explanations(ensemble: ExplainableEnsemble, text: str) -> str:
    ours = [seconds(partial(explain_death, ensemble, text))]
    pairs = chunks_of(ensemble, text)
    stock = seconds(lambda: [(stock_logits(*pair), stock_integrated_gradients(*pair, MORTALITY)) for pair in pairs])
    ours.append(seconds(partial(explain_death, ensemble, text)))
    return f"stock {stock:.0f} s, ours {median(ours):.2f} s ({stock / median(ours):.0f}x)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ensemble", help="bert-base, or whatever --ensemble takes")
    parser.add_argument("--tokens", type=int, nargs="+", default=[300, 1_500, 15_000])
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        ensemble = bert_base_pair(Path(folder)) if options.ensemble == "bert-base" else load_ensemble(options.ensemble)
    ensemble.predict("A first call warms the libraries.", explain=True)
    print(f"{torch.get_num_threads()} threads, with a matrix-multiply peak of {peak_rate() / 1e9:.0f} GFLOPS")
    print("| Tokens | Stock prediction | Ours | Of peak | In bf16 | With death explained | With both | Peak memory |")
    notes = {tokens: note_of(tokens, transformers_of(ensemble)[0]) for tokens in sorted(options.tokens)}
    for tokens, text in notes.items():
        print(f"| {tokens:,} | {compare(ensemble, text)} |", flush=True)
    print(f"Death explained, {min(notes):,} tokens: {compare_explanations(ensemble, notes[min(notes)])}")


if __name__ == "__main__":
    main()
