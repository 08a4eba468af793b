"""Write 400 of the synthetic hospital notes as a table, with a made-up outcome that follows their estimated risk.

python make_cohort.py NOTES.jsonl.gz OUT.csv
"""

import sys

import numpy as np
import pandas as pd

notes = pd.read_json(sys.argv[1], lines=True).sample(400, random_state=0)
moved = np.random.default_rng(0).random(len(notes)) < notes["risk"].rank(pct=True) ** 2
notes.assign(icu_transfer=np.where(moved, "yes", "no"))[["id", "text", "icu_transfer"]].to_csv(sys.argv[2], index=False)
