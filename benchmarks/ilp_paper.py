"""Score the IGGP paper's programs on the published test split, and compare with an independent scorer.

    IGGP_REFERENCE_DATA=... python benchmarks/ilp_paper.py [ilasp|metagol|aleph|baselines ...]

The time is CPU time for all 200 tasks, with reading the files and with clingo's process.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import common

import iggp
from iggp.dataset.layout import TaskFile

sys.path.append(str(Path(__file__).parents[1]))
from tests.ilp.paper import expected_counts, score_task

BASELINES = ["true", "inertia", "mean", "knn1", "knn5"]


def score_baselines(reference):
    """Run `evaluate`. Where a training file is missing, the validate file stands in, as in the reference."""
    with tempfile.TemporaryDirectory() as scratch:
        dataset, published = Path(scratch, "dataset"), reference / "published"
        for path in [*published.glob("data/*/*.dat"), *published.glob("types/*.typ")]:
            link = dataset / path.relative_to(published)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
        for path in dataset.glob("data/validate/*.dat"):
            train = dataset / TaskFile.parse(path)._replace(split="train").path
            if not train.exists():
                train.symlink_to(path)
        table = iggp.evaluate(dataset, BASELINES, Path(scratch, "run"), workers=1)
    return {(r.learner, r.game, r.target): (r.tp, r.fn, r.tn, r.fp) for r in table.itertuples()}


def main(systems):
    reference = common.reference().absolute()
    expected, differences = expected_counts(reference), 0
    warnings.simplefilter("ignore")
    for system in systems:
        start = common.cpu_seconds()
        if system == "baselines":
            found = score_baselines(reference)
        else:
            found = {key: score_task(reference, *key) for key in expected if key[0] == system}
        print(f"{system}: {common.cpu_seconds() - start:.1f} CPU seconds")
        for name in dict.fromkeys(key[0] for key in found):
            scores = {key: iggp.Score(*counts) for key, counts in found.items() if key[0] == name}
            accuracy = sum(each.balanced_accuracy for each in scores.values()) / len(scores)
            solved = sum(each.solved for each in scores.values())
            differing = [key for key in scores if found[key] != expected[key]]
            print(f"  {name}: {accuracy:.1%}, {solved} of {len(scores)} solved, {len(differing)} differ")
            for key in differing:
                print(f"    {key[1]} {key[2]}: tp, fn, tn, fp are {found[key]}, not {expected[key]}")
            differences += len(differing)
    return differences


if __name__ == "__main__":
    sys.exit(bool(main(sys.argv[1:] or ["ilasp", "metagol", "aleph", "baselines"])))
