"""Score random Prolog programs, and compare each count and verdict with SWI-Prolog on all states of a small game.

python benchmarks/ilp_random_prolog.py [PROGRAMS [FIRST_SEED]]
"""

import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import common

sys.path.append(str(Path(__file__).parents[1]))
from tests.ilp.random_prolog import Bench, draw_program

BATCH = 100


def main(programs=2000, first=0):
    swipl = shutil.which("swipl") or sys.exit("SWI-Prolog is not installed")
    bench, outcomes, start = Bench(), Counter(), common.cpu_seconds()
    for batch in range(first, first + programs, BATCH):
        drawn = {seed: draw_program(seed) for seed in range(batch, min(batch + BATCH, first + programs))}
        with tempfile.TemporaryDirectory() as folder:
            references = bench.references(list(drawn.values()), swipl, Path(folder))
        for (seed, program), reference in zip(drawn.items(), references, strict=True):
            outcome = bench.judge(program, reference)
            if outcome.startswith("WRONG"):
                print(f"seed {seed}, {reference.how}: {outcome}\n{program.text()}", flush=True)
                outcome = "WRONG"
            kind = re.sub(r"\b[A-Z_] | among .*", "", outcome)
            outcomes[kind if kind.startswith(("refused", "no ")) else f"{kind} ({reference.how})"] += 1
    for outcome, count in outcomes.most_common():
        print(f"{count:6}  {outcome}")
    print(f"{common.cpu_seconds() - start:.0f} CPU seconds")
    return any(outcome.startswith("WRONG") for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
