"""Run the TREC topics and a seeded sample of MTSamples through `predict`; count warnings, refusals and time.

python -m benchmarks.real_notes TEXT_DATA [--ensemble open]
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np

from clinexplore import InputError, load_ensemble
from clinexplore.outcomes.tasks import MORTALITY
from training.data.cases import read_json_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ensemble", default="open")
    options = parser.parse_args()
    ensemble = load_ensemble(options.ensemble)
    topics = (options.data / "trec_clinical_trials" / "topics.jsonl").read_text(encoding="utf-8").splitlines()
    samples = list(read_json_lines(options.data / "mtsamples" / "notes.jsonl.gz", {"id", "text"}))
    for name, notes in {"TREC": list(map(json.loads, topics)), "MTSamples": Random(0).sample(samples, 200)}.items():
        warned: Counter[str] = Counter()
        seconds, risks = [], []
        for note in notes:
            start = time.perf_counter()
            try:
                prediction = ensemble.predict(note["text"])
            except InputError as error:
                print(f"{note['id']} was refused: {error}")
                continue
            json.dumps(prediction.to_dict(), allow_nan=False)
            seconds.append(time.perf_counter() - start)
            risks.append(prediction.tasks[MORTALITY].probabilities[1])
            warned.update({warning.code for warning in prediction.warnings})
        print(
            f"{name}: {len(seconds)} of {len(notes)} predicted, median {np.median(seconds):.2f} s; "
            f"mortality at the 5th, 50th and 95th percentile {np.percentile(risks, [5, 50, 95]).round(3)}; "
            f"notes with a warning {dict(warned)}"
        )


if __name__ == "__main__":
    main()
