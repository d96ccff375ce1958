"""Build, analyse and learn every built-in and published game that can be enumerated.

Prints the tables of docs/mdp-games.md, and leaves the MDPs, the results and the plot in a folder.

Usage: python benchmarks/mdp_games.py FOLDER
"""

import math
import re
import sys
import warnings
from collections import defaultdict
from pathlib import Path

import gdl
import iggp
from iggp.mdp import Effort, MDPFiles, View, save
from iggp.report.bounds import plot_bounds

MAX_STATES = 10_000_000
CYCLIC_HORIZON = 50
EFFORT = Effort(budget=1_000_000, runs=11, max_k=3)
SMALLER = ["connect_four:columns=4,rows=4", "connect_four:columns=5,rows=4", "hex:side=3", "mnk:rows=3,k=3"]
LEARNERS = "gorp", "sqirl", "ucb"


def cell(value):
    if isinstance(value, str):
        return value
    return (
        "-"
        if value == math.inf
        else f"{value:,.0f}"
        if value == int(value) or value > 100
        else f"{value:.3g}"
    )


def row(name, folder):
    graph = iggp.game(name).graph(MAX_STATES)
    mdp, path = View(graph, opponent="seeded").mdp(), folder / f"{re.sub('[/:,=]', '-', name)}.npz"
    save(mdp.replace(horizon=mdp.horizon or CYCLIC_HORIZON), path)
    batch = MDPFiles([path], out=folder, workers=1)
    (summary,) = batch.analyze()
    measured = [result["sample_complexity"] for result in batch.learn(LEARNERS, EFFORT)]
    horizon = mdp.horizon or f"({CYCLIC_HORIZON})"
    figures = [summary[key] for key in ("k_min", "epw", "reward_exploration", "reward_optimal")]
    sizes = len(graph), mdp.num_states, horizon
    return [name, *sizes, mdp.num_actions, f"{summary['effective_horizon']:.2f}", *figures, *measured]


def main(folder):
    warnings.simplefilter("ignore", gdl.GameWarning)
    header = (
        "Game",
        "Game states",
        "S",
        "T",
        "A",
        "H",
        "k_min",
        "EPW",
        "Random",
        "Optimal",
        "GORP",
        "SQIRL",
        "UCB",
    )
    print("|", " | ".join(header), "|\n|---|" + "--:|" * (len(header) - 1))
    refused = defaultdict(list)
    for name in sorted(iggp.suite("builtin") + SMALLER) + iggp.suite("published"):
        try:
            print("|", " | ".join(map(cell, row(name, folder))), "|", flush=True)
        except gdl.LimitError:
            refused["too large"].append(name)
        except gdl.PlayError as error:
            refused[error.message.partition(" in the state")[0]].append(name)
    for reason, names in refused.items():
        print(f"\n{reason}: {', '.join(names)}")
    plot_bounds(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
