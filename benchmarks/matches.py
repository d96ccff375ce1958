"""Datasets from recorded matches and from a player: CPU seconds on one core, for an input and one ten times as large.

python benchmarks/matches.py
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from common import python, timed

import iggp

GAME = "connect_four"


def random_matches(count):
    game, random = iggp.game(GAME), np.random.default_rng(0)
    for _ in range(count):
        walk = list(game.reasoner.random_walk(game.initial, random, 100))
        yield iggp.MatchRecord(
            game=GAME,
            roles=game.roles,
            states=[state for state, _ in walk],
            moves=[tuple(joint.values()) for _, joint in walk[:-1]],
            goals=list(game.goals(walk[-1][0]).values()),
            finished=True,
        )


def measure(folder, title, games, options):
    _, seconds = timed(partial(iggp.generate, games, folder / f"{title} call", workers=1, **options))
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    command = python("-m", "iggp", "generate", *games, *flags, "--out", folder / title, "--jobs", 1)
    states = iggp.Dataset(folder / title).manifest[GAME].states
    print(f"{title}: {states:,} states; {seconds:.2f} s from Python, {command.seconds:.2f} s as a command")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        iggp.generate(GAME, folder / "warm", episodes=1, player="mcts:simulations=2", workers=1)
        for count in 200, 2000:
            iggp.write_matches(random_matches(count), path := folder / f"{count}.jsonl")
            measure(folder, f"{count} matches with rules", [GAME], {"matches": path})
            measure(folder, f"{count} matches without", [], {"matches": path})
        for count in 20, 200:
            options = {"player": "mcts:simulations=100", "episodes": count, "sampler": "uniform"}
            measure(folder, f"{count} episodes of tree search", [GAME], options)
