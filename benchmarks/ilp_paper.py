"""Score the IGGP paper's programs on the published test split, and compare with an independent scorer.

    IGGP_REFERENCE_DATA=... python benchmarks/ilp_paper.py [ilasp|metagol|aleph|baselines ...]

The time is CPU time for all 200 tasks, with reading the files and with clingo's process.
"""

import csv
import re
import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import common

import iggp
from iggp.dataset.layout import TaskFile, types_path
from iggp.dataset.sets import AtomTable
from iggp.dataset.typing.typ import read_types

BASELINES = ["true", "inertia", "mean", "knn1", "knn5"]


def ordinary_prolog(text):
    """Undo the conventions of the paper's Prolog, where even a static predicate has an id."""
    text = re.sub(r"(?m)^\w+\([0-9].*\)\.$", "", text)  # Aleph's memorised training examples
    text = re.sub(r"my_(?=succ|input|between|true|number|index)", "", text)
    text = re.sub(r"\bnot_", r" \\+ ", re.sub(r"\(A,|\(A(?=\))", "(", text))
    return re.sub(r":-(?=[^.]*\bA\b)", ":- true_example(A),", text)


def with_numbers(task):
    """Give each example its number as a fact. The paper's ids are numbers, and some rules compute with them."""
    facts = task.backgrounds.spellings
    numbers = [f"true_example({number + 1})" for number in range(len(task))]
    rows = [[*task.backgrounds.row(number), len(facts) + number] for number in range(len(task))]
    return replace(task, backgrounds=AtomTable.from_rows([*facts, *numbers], rows))


def merged_types(types):
    """The paper gave ILASP each type as facts, which add to a static predicate of the same name."""
    clashes = [name for name in types.types if (name, 1) in types.relations]
    return "".join(f"{name}({term}).\n" for name in clashes for term in types.terms(name))


def score_task(reference, system, game, target):
    task = iggp.read(reference / "published" / TaskFile(game, target, "test").path)
    types = read_types(reference / "published" / types_path(game))
    paths = sorted((reference / "paper/programs" / system / game).glob("*.pl"))
    texts = [path.read_text() for path in paths if path.stem.partition("_")[0] == target]
    texts = [*texts, merged_types(types)] if system == "ilasp" else list(map(ordinary_prolog, texts))
    if any("true_example" in text for text in texts):
        task = with_numbers(task)
    result = iggp.score(list(map(iggp.parse_program, texts)), task, types=types, mistakes=0)
    return result.tp, result.fn, result.tn, result.fp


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


def expected_counts(reference):
    with (reference / "paper/rescored.csv").open() as file:
        return {tuple(row[:3]): tuple(map(int, row[3:])) for row in list(csv.reader(file))[1:]}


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
