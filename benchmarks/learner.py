"""The built-in learner's figures. Every run is an `iggp.evaluate` on the test split, kept under OUT.

python benchmarks/learner.py OUT published [SECONDS]   all 200 tasks
python benchmarks/learner.py OUT survivors [SECONDS]   that run's solved programs against the true rules
python benchmarks/learner.py OUT renamed [SECONDS]     the suite regenerated, with and without --rename
python benchmarks/learner.py OUT popper [SECONDS]      20 tasks beside Popper, which IGGP_POPPER locates

SECONDS is the limit for each sub-target.
"""

import hashlib
import sys
import warnings
from collections import Counter
from pathlib import Path

import common

import iggp

POPPER_TASKS = 20


def shuffled(names):
    """An order that nobody chose."""
    return sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())


def run(dataset, out, seconds, learners=("builtin",), **more):
    plan = iggp.Plan(timeout=seconds, per_sub_target=True, compare=False, **more)
    table = iggp.evaluate(dataset, learners, out, plan, workers=1)
    summarise(out.name, table)
    return table


def summarise(title, table):
    for learner, rows in table.groupby("learner"):
        solved = rows[rows.solved.eq(True)]
        # A task with no score counts as a guess.
        accuracy = rows.balanced_accuracy.fillna(0.5).mean()
        print(
            f"{title}: {learner} solves {len(solved)} of {len(rows)}, balanced accuracy {accuracy:.1%},",
            f"{rows.cpu_seconds.sum():.0f} CPU seconds;",
            ", ".join(f"{target} {count}" for target, count in sorted(Counter(solved.target).items())),
        )


def published(out, seconds):
    return run(common.reference() / "published", out / f"published-{seconds:g}", seconds)


def survivors(out, seconds):
    table, dataset = published(out, seconds), iggp.Dataset(common.reference() / "published")
    outcomes = Counter()
    for name, rows in table[table.solved.eq(True)].groupby("game"):
        game = dataset.source(name).load()
        for target in rows.target:
            (program,) = (out / f"published-{seconds:g}").glob(f"**/{name}_{target}/**/program.pl")
            verdict = iggp.score(program, dataset.path(name, target, "test"), game=game, mistakes=0).verdict
            outcomes[str(verdict.outcome)] += 1
            print(name, target, verdict.outcome, file=sys.stderr, flush=True)
    print("against the true rules:", dict(outcomes))


def renamed(out, seconds):
    for name, rename in (("regenerated", False), ("renamed", True)):
        dataset = iggp.generate(
            iggp.suite("published"), out / f"{name}-data", rename=rename, workers=1, **common.PAPER_PROTOCOL
        )
        run(dataset.folder, out / f"{name}-{seconds:g}", seconds)


def popper(out, seconds):
    dataset = iggp.Dataset(common.reference() / "published")
    names = [f"{file.game}_{file.target}" for file in dataset.files if file.split == "train"]
    tasks = shuffled(names)[:POPPER_TASKS]
    run(dataset.folder, out / f"popper-{seconds:g}", seconds, ("builtin", "popper"), tasks=tasks)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {each.__name__: each for each in (published, survivors, renamed, popper)}
    if len(sys.argv) < 3 or sys.argv[2] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[2]](Path(sys.argv[1]), float(sys.argv[3]) if sys.argv[3:] else 10)
