"""Datasets: our reader and generator against the published files, for speed and for content.

    python benchmarks/datasets.py [read] [relabel] [regenerate] [startup] [untyped]

With no argument it runs all five. Times are CPU seconds on one core, child processes included.
"""

import sys
import tempfile
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

from common import fastest, python, reference, split_into_sets

import gdl
import iggp
from iggp.dataset.generate.labelling import statics

unflatten = cache(iggp.unflatten)


def published():
    return iggp.Dataset(reference() / "published")


def paths_of(dataset):
    return [dataset.path(*file) for file in dataset.files]


def read_plainly(paths):
    """The baseline. Nothing is kept between files."""
    for path in paths:
        split_into_sets(path)


def read_into_arrays(paths):
    return sum(len(iggp.read(path)) for path in paths)


def command(*arguments, **environment):
    return python("-m", "iggp", *arguments, **environment)


def mislabelled(game, task):
    """How many of a task's examples have other positives than the game derives."""
    term = cache(lambda atom: game.term(unflatten(atom)))
    facts, wrong = [term(atom) for atom in task.facts], 0
    for example in range(len(task)):
        background = [facts[column] for column in task.backgrounds.row(example).tolist()]
        state = game.state([atom.args[0] for atom in background if atom.name == "true"])
        moves = dict(atom.args for atom in background if atom.name == "does")
        positives = (task.positives.spellings[column] for column in task.positives.row(example).tolist())
        wrong += set(game.derive(task.target, state, moves)) != set(map(term, positives))
    return wrong


def read():
    paths = paths_of(published())
    ours, baseline = fastest(lambda: read_into_arrays(paths)), fastest(lambda: read_plainly(paths))
    print(
        f"{len(paths)} files into arrays: {ours:.2f} s; str.split: {baseline:.2f} s; {baseline / ours:.1f} times"
    )
    with tempfile.TemporaryDirectory() as folder:
        copy, same = Path(folder, "copy.dat"), 0
        for path in paths:
            iggp.write(iggp.read(path), copy)
            same += copy.read_bytes() == path.read_bytes()
    print(f"{same} write back byte for byte")


def relabel():
    dataset, wrong, examples, same_statics, other_atoms = published(), Counter(), 0, 0, []
    for name in dataset.games:
        game = dataset.source(name).load()
        tasks = {file: dataset.read(*file) for file in dataset.files if file.game == name}
        fixed = statics(game)
        same_statics += all(task.statics == fixed for task in tasks.values())
        for file, task in tasks.items():
            examples += len(task)
            wrong[f"{name} {file.target}"] += mislabelled(game, task)
            if task.positives.spellings != dataset.types(name).atoms(file.target):
                other_atoms.append(f"{name} {file.target}")
    other_atoms = sorted(set(other_atoms))
    print(f"{examples:,} examples relabelled; {wrong.total()} differ: {dict(+wrong)}")
    print(f"'statics:' matches in content and order for {same_statics} of {len(dataset.games)} games")
    print(
        f"'atoms:' matches for {len(dataset.tasks) - len(other_atoms)} tasks; not for {', '.join(other_atoms)}"
    )


def regenerate():
    with tempfile.TemporaryDirectory() as folder:
        cache_folder = {"IGGP_CACHE": f"{folder}/cache"}
        command("fetch", "--from", published().folder, **cache_folder)
        command("generate", "tictactoe", "--out", f"{folder}/warm")
        suite = "generate", "--suite", "published", "--sampler", "uniform", "--max-steps", 100, "--out"
        seconds, peak = command(*suite, f"{folder}/one", "--jobs", 1, **cache_folder)
        baseline = fastest(lambda: read_plainly(paths_of(published())))
        dataset = iggp.Dataset(f"{folder}/one")
        size = sum(path.stat().st_size for path in paths_of(dataset)) / 1e6
        print(f"{len(dataset.games)} games, {size:.0f} MB: {seconds:.1f} s and {peak:.0f} MB of memory")
        print(f"str.split: {baseline:.2f} s, so {seconds / baseline:.1f} times that")
        print("engines:", dict(Counter(record.engine for record in dataset.manifest.values())))
        command(*suite, f"{folder}/two", "--jobs", 2, PYTHONHASHSEED="1", **cache_folder)
        print("the same bytes with 2 jobs:", iggp.Dataset(f"{folder}/two").checksum() == dataset.checksum())
        wrong = examples = 0
        for name in dataset.games:
            game = dataset.source(name).load("interpreter")
            for task in (dataset.read(*file)[:3] for file in dataset.files if file.game == name):
                wrong, examples = wrong + mislabelled(game, task), examples + len(task)
        print(
            f"of {examples} examples from {len(dataset.files)} files, the interpreter labels {wrong} otherwise"
        )


def startup():
    with tempfile.TemporaryDirectory() as folder:
        print(f"iggp --help: {min(command('--help').seconds for _ in range(3)):.2f} s")
        for run in "first", "later":
            seconds, _ = command("generate", "tictactoe", "--out", f"{folder}/{run}", NUMBA_CACHE_DIR=folder)
            print(f"iggp generate tictactoe, {run} run: {seconds:.2f} s")
        small = iggp.Dataset(f"{folder}/later").path("tictactoe", "next", "test")
        print(f"iggp triples, {small.stat().st_size // 1000} kB: {command('triples', small).seconds:.2f} s")


def untyped():
    """Generate with inferred types for each public game, and read the files back."""
    games = sorted(reference().glob("playouts/*/rules.kif"))
    valid, uncovered, untrained = 0, [], []
    for rules in games:
        source = iggp.Source(rules.parent.name.replace(".", "_"), gdl.read_text(rules), origin=str(rules))
        with tempfile.TemporaryDirectory() as folder:
            try:
                dataset = iggp.generate(source, folder, episodes=2, max_steps=30, sampler="uniform")
            except gdl.Error as error:
                print(f"{source.name} is refused: {error}", flush=True)
                continue
            types = dataset.types(source.name)
            tasks = [dataset.read(*file) for file in dataset.files]  # a positive outside 'atoms:' is an error
            valid += len(tasks) == 12
            if not all(map(len, tasks[::3])):
                untrained.append(source.name)
            if any(len(task.positives.spellings) != types.count(task.target) for task in tasks):
                uncovered.append(source.name)
    print(f"{valid} of {len(games)} games give a valid dataset; atoms were added for: {', '.join(uncovered)}")
    print(f"{len(untrained)} have a target with no training example: {', '.join(untrained)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", gdl.GameWarning)
    parts = {part.__name__: part for part in (read, relabel, regenerate, startup, untyped)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
