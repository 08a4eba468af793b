"""The CPU time of `clinexplore train` beside that of `clinexplore score`, on the same table.

python -m benchmarks.train TABLE COLUMN [--ensemble open]
"""

import argparse
import os
import subprocess
import sys
from tempfile import TemporaryDirectory


def cost(*command: str) -> tuple[float, float]:
    """CPU seconds, and peak memory in MB."""
    process = subprocess.Popen([sys.executable, "-m", "clinexplore", *command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("column")
    parser.add_argument("--ensemble", default="open")
    options = parser.parse_args()
    table, models = options.table, options.ensemble
    with TemporaryDirectory() as folder:
        scoring = cost("score", table, "--ensemble", models, "--output", f"{folder}/scores.csv")
        training = cost("train", table, "--from", models, "--outcome", options.column, "--output", f"{folder}/mine")
    for name, (seconds, peak) in (("score", scoring), ("train", training)):
        print(f"{name}: {seconds:.1f} CPU seconds, {seconds / scoring[0]:.2f} times scoring; peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
