"""Score random programs, and compare each count and verdict with SWI-Prolog or clingo on all states of a small game.

python benchmarks/ilp_random_prolog.py [KIND [PROGRAMS [FIRST_SEED]]]

KIND is `answers` for ordinary Prolog and ASP, `plain` for Prolog that tests variables which may be unbound, and `mixed`
for those plain programs with some arithmetic in each clause.
"""

import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import common

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from ilp.random_answers import GAME, draw_answer
from ilp.random_prolog import Bench, draw_program, with_arithmetic

BATCH = 100
KINDS = {
    "answers": (draw_answer, (GAME, "legal")),
    "plain": (draw_program, ()),
    "mixed": (lambda seed: with_arithmetic(draw_program(seed)), ()),
}


def main(kind="answers", programs=2000, first=0):
    swipl = shutil.which("swipl") or sys.exit("SWI-Prolog is not installed")
    draw, task = KINDS[kind]
    bench, outcomes, start = Bench(*task), Counter(), common.cpu_seconds()
    for batch in range(first, first + programs, BATCH):
        drawn = {seed: draw(seed) for seed in range(batch, min(batch + BATCH, first + programs))}
        with tempfile.TemporaryDirectory() as folder:
            references = bench.references(list(drawn.values()), swipl, Path(folder))
        for (seed, program), reference in zip(drawn.items(), references, strict=True):
            outcome = bench.judge(program, reference)
            if outcome.startswith(("WRONG", "no reference")):
                print(f"seed {seed}, {reference.how}: {outcome}\n{program.text()}", flush=True)
            general = re.sub(r"\b[A-Z_] | among .*| in example \d+|(?<=WRONG):.*", "", outcome)
            outcomes[f"{general} ({reference.how})"] += 1
    for outcome, count in outcomes.most_common():
        print(f"{count:6}  {outcome}")
    print(f"{common.cpu_seconds() - start:.0f} CPU seconds")
    return any(outcome.startswith("WRONG") for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2], *map(int, sys.argv[2:])))
