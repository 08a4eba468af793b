"""Time predictions and explanations beside the stock ways of making them, in alternation. Memory needs Linux.

python -m benchmarks.speed open|bert-base [--tokens 300 1500 15000] [--captum]

Each ratio is to our prediction's time, which an explanation's includes. ONNX Runtime is timed where it is installed:
pip install onnx onnxruntime. The peak memory then includes its copy of the models.
"""

import argparse
import re
import time
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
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
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.prediction import Prediction
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY

BERT_BASE = "google-bert/bert-base-uncased"
_SECONDS_PER_NOTE = 25  # rounds are repeated, up to five, until this is spent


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


def variants_of(ensemble: ExplainableEnsemble) -> dict[str, ExplainableEnsemble]:
    """The other ways in which this computer can run the same models."""
    changes: dict[str, Callable[[TransformerMember], TransformerMember]] = {}
    if find_spec("onnxruntime") and find_spec("onnx"):
        from benchmarks.onnx_runtime import through_onnx_runtime

        changes["onnx"] = through_onnx_runtime
    if has_bf16(best_device()):
        changes["bf16"] = partial(replace, bf16=True)
    variants = {name: copy(ensemble) for name in changes}
    for name, change in changes.items():
        variants[name].members = ensemble.members | {own.name: change(own) for own in transformers_of(ensemble)}
    return variants


def probabilities(prediction: Prediction) -> torch.Tensor:
    """The note's, and every chunk's."""
    results = prediction.tasks.values()
    chunks = [chunk for result in results for member in result.members for chunk in member.chunks]
    rows = [result.probabilities for result in results] + [chunk.probabilities for chunk in chunks]
    return torch.tensor([probability for row in rows for probability in row])


def explain_death(ensemble: ExplainableEnsemble, text: str) -> None:
    """As the page does."""
    memory = ChunkMemory().keeping()
    prediction = ensemble.predict_note(read_note(text, "all"), memory=memory)
    Explainer(ensemble, prediction, memory=memory).explain(Target(MORTALITY, 1))


def compare(ensemble: ExplainableEnsemble, variants: dict[str, ExplainableEnsemble], text: str) -> str:
    predictions: dict[str, Prediction] = {}

    def predict(name: str, models: ExplainableEnsemble) -> None:
        predictions[name] = models.predict(text, "all")

    contenders: dict[str, Callable[[], object]] = {
        "stock": lambda: [stock_logits(*pair) for pair in chunks_of(ensemble, text)],
        **{name: partial(predict, name, models) for name, models in (variants | {"ours": ensemble}).items()},
        "death": partial(explain_death, ensemble, text),
        "both": partial(ensemble.predict, text, "all", explain=True),
    }
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    rounds: list[list[float]] = []
    while len(rounds) < 5 and sum(map(sum, rounds)) < _SECONDS_PER_NOTE:
        rounds.append([seconds(work) for work in contenders.values()])
    megabytes = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    taken = dict(zip(contenders, map(median, zip(*rounds, strict=True)), strict=True))

    def cell(name: str) -> str:
        if name not in taken:
            return "not run"
        said = f"{taken[name]:.2f} s ({taken[name] / taken['ours']:.2f}x)"
        if name not in variants:
            return said
        return (
            f"{said}, within {(probabilities(predictions[name]) - probabilities(predictions['ours'])).abs().max():.1g}"
        )

    share = sum(operations(*pair) for pair in chunks_of(ensemble, text)) / taken["ours"] / peak_rate()
    others = map(cell, ("stock", "onnx", "bf16", "death", "both"))
    return " | ".join([f"{taken['ours']:.2f} s", f"{share:.0%}", *others, f"{megabytes:,.0f} MB"])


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
    parser.add_argument("--captum", action="store_true", help="also time captum's integrated gradients")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        ensemble = bert_base_pair(Path(folder)) if options.ensemble == "bert-base" else load_ensemble(options.ensemble)
    variants, first = variants_of(ensemble), "A first call warms the libraries."
    for models in (ensemble, *variants.values()):
        models.predict(first, explain=models is ensemble)
    for pair in chunks_of(ensemble, first):
        stock_logits(*pair)
    print(f"{torch.get_num_threads()} threads, with a matrix-multiply peak of {peak_rate() / 1e9:.0f} GFLOPS")
    print("| Tokens | Ours | Of peak | transformers | ONNX Runtime | Ours in bf16 | Death explained | Both | Memory |")
    notes = {tokens: note_of(tokens, transformers_of(ensemble)[0]) for tokens in sorted(options.tokens)}
    for tokens, text in notes.items():
        print(f"| {tokens:,} | {compare(ensemble, variants, text)} |", flush=True)
    if options.captum:
        print(f"Death explained, {min(notes):,} tokens: {compare_explanations(ensemble, notes[min(notes)])}")


if __name__ == "__main__":
    main()
