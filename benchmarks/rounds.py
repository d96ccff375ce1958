"""The built-in learner on the fresh suite, with one round and with five. The dataset and the run are kept under OUT.

python benchmarks/rounds.py OUT [SECONDS]

SECONDS is the limit for each task in each round.
"""

import sys
import warnings
from pathlib import Path

import pandas as pd

import iggp

ROUNDS = 5

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    out, seconds = Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 1
    dataset = iggp.generate(iggp.suite("fresh"), out / "dataset", workers=1)
    plan = iggp.Plan(timeout=seconds, rounds=ROUNDS)
    table = iggp.evaluate(dataset, "builtin", out / f"rounds-{seconds:g}", plan, workers=1)
    first = table.verified_round.fillna(ROUNDS + 1)
    verified = pd.DataFrame({f"round {number}": first <= number for number in range(1, ROUNDS + 1)})
    print(f"Verified, of {len(table)} tasks:", verified.sum().to_dict())
    print(verified.groupby(table.level).sum())
    print(pd.crosstab(table.level, table.standing, margins=True))
