"""Peak memory and time of splitting ever more notes into a corpus: python -m benchmarks.corpus TABLE."""

import argparse
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from training.crpt.corpus.splitting import open_corpus
from training.crpt.recipe import CorpusRecipe, Splitting

_RSS_BYTES = 1 if sys.platform == "darwin" else 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--notes", type=int, nargs="+", default=[2_000, 20_000])
    options = parser.parse_args()
    for count in sorted(options.notes):  # a process's peak never falls, so the smallest goes first
        source = CorpusRecipe(title="Notes", path=options.table.name, max_notes=count)
        with TemporaryDirectory() as folder:
            start = time.process_time()
            (tally,) = open_corpus([source], Splitting(), options.table.parent, Path(folder)).tallies
            seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_BYTES / 1e6
        notes, sentences = sum(tally.notes.values()), sum(tally.sentences.values())
        print(f"{notes:,} notes, {sentences:,} sentences: {seconds:.0f} s, peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
