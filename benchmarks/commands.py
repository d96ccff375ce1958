"""Every command and the main functions, on a small input and on one about ten times larger.

    export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
    python benchmarks/commands.py                 # the table of docs/results/timings.md
    python benchmarks/commands.py generate mdp.   # the rows whose names hold any of these texts

It needs the `gym` extra and no outside data. The inputs are in `inputs.py`, and the baselines in `plain.py`.
"""

import gc
import io
import sys
import tempfile
import tracemalloc
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import plain
from common import Cost, python, timed
from inputs import LARGE, SMALL, Inputs

import gdl
import iggp
from iggp import mdp

LOOP_SECONDS = 0.1  # a quick function is called in a loop of about this length


class Command(NamedTuple):
    name: str
    unit: str
    """The attribute of `Inputs` that measures the input, if there is one."""
    arguments: str
    libraries: str = "typer, numba"
    """Its baseline is a Python that only imports these."""

    def cost(self, inputs: Inputs) -> Cost:
        with tempfile.TemporaryDirectory(dir=inputs.folder) as folder:
            words = f"{self.name.removesuffix(' DATASET')} {self.arguments}".split()[1:]
            return python("-m", "iggp", *(word.format(i=inputs, out=Path(folder, "out")) for word in words))

    def measure(self, both: list[Inputs]) -> tuple[list[Cost], str]:
        """The small input is run twice, since the first run may compile."""
        costs = [min(self.cost(both[0]), self.cost(both[0])), *[self.cost(each) for each in both[1:]]]
        return costs, f"`import {self.libraries}`: {rounded(import_seconds(self.libraries))}"


class Function(NamedTuple):
    name: str
    unit: str
    work: Callable[[Inputs], object]
    baseline: str = ""
    plainly: Callable[[Inputs], object] | None = None

    def cost(self, inputs: Inputs) -> Cost:
        """The memory is the most that the call has allocated at once. Tracing is slow, so it has its own run."""
        seconds = call_seconds(partial(self.work, inputs))
        tracemalloc.start()
        self.work(inputs)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return Cost(seconds, peak / 2**20)

    def measure(self, both: list[Inputs]) -> tuple[list[Cost], str]:
        costs = list(map(self.cost, both))
        if not self.plainly:
            return costs, ""
        theirs = call_seconds(partial(self.plainly, both[1]))
        return costs, f"{self.baseline}: {rounded(theirs)} (x{rounded(theirs / costs[1].seconds)})"


TWO_STEPS = iggp.parse_program("two(A, B) :- edge(A, C), edge(C, B).")
NEW = "--out {out} --jobs 1"
ROWS = [
    Command("iggp --help", "", "", "typer"),
    Command("iggp games", "", "", "typer"),
    Command("iggp games fresh:level=3,seed=17", "", ""),
    Command("iggp check", "cells", "{i.board}"),
    Command("iggp types", "cells", "{i.board}", "typer, lark"),
    Command("iggp generate", "examples", "{i.played} --episodes {i.episodes} " + NEW),
    Command("iggp generate --sampler uniform", "examples", "{i.played} --episodes {i.episodes} " + NEW),
    Command("iggp generate --player mcts:simulations=20", "episodes", "{i.played} --episodes {i.episodes} " + NEW),
    Command("iggp generate --matches", "episodes", "{i.records} " + NEW),
    Command("iggp match", "episodes", "{i.played} --player mcts:simulations=20 random --games {i.episodes}"),
    Command("iggp prompts", "examples", "{i.dataset} " + NEW),
    Command("iggp grade", "replies", "{i.prompts} {i.reply_file} " + NEW, "typer, numba, pandas"),
    Command("iggp triples", "examples", "{i.train}"),
    Command("iggp audit", "examples", "{i.dataset} --jobs 1"),
    Command("iggp learn", "examples", "{i.train}"),
    Command("iggp learn DATASET", "examples", "{i.dataset} --timeout 1"),
    Command("iggp score", "examples", "{i.rules} --on {i.train}"),
    Command("iggp export", "examples", "{i.dataset} --to popper " + NEW),
    Command("iggp evaluate", "examples", "{i.dataset} --learner baselines " + NEW, "typer, numba, pandas"),
    Command("iggp doctor", "", "--learner inertia"),
    Command("iggp report", "results", "{i.run} --out {out}", "typer, pandas"),
    Command("iggp mdp build", "pairs", "{i.puzzle} --out {out}.npz"),
    Command("iggp mdp analyze", "pairs", "{i.npz} --max-k 1 --jobs 1"),
    Command("iggp mdp learn", "pairs", "{i.npz} --with gorp --max-k 1 --runs 5 " + NEW),
    Command("iggp mdp plot", "", "{i.findings} --out {out}.png", "typer, pandas, matplotlib"),
    Command("iggp study reward-access", "episodes", "--game {i.studied} --seeds 1 --game-episodes {i.steps} " + NEW,
            "typer, numba, pandas"),
    Function("gdl.Rulebook", "cells", lambda i: gdl.Rulebook(i.board_text)),
    Function("gdl.Rulebook, in Prolog", "facts", lambda i: gdl.Rulebook(i.prolog_game)),
    Function("gdl.loads", "cells", lambda i: gdl.loads(i.board_text)),
    Function("gdl.check", "cells", lambda i: gdl.check(i.board_text)),
    Function("Game.playouts", "episodes", lambda i: i.game.playouts(i.episodes), "a loop of `next`", plain.play),
    Function("Game.legal, Game.next", "episodes", plain.play),
    Function("VectorGame.step", "episodes", lambda i: plain.step_at_random(i.game.vector(i.episodes), 20)),
    Function("Player.move", "steps", lambda i: iggp.player(f"mcts:simulations={i.steps}").move(*i.opening)),
    Function("iggp.read_matches", "episodes", lambda i: iggp.read_matches(i.records)),
    Function("Game.graph", "pairs", lambda i: i.puzzle_game.graph(), "a search with `next`", plain.search),
    Function("iggp.read", "examples", lambda i: iggp.read(i.train), "`str.split`", plain.read),
    Function("iggp.write", "examples", lambda i: iggp.write(i.task, i.folder / "copy.dat"), "`str.join`", plain.write),
    Function("for triple in Task", "examples", lambda i: deque(((set(b), set(p)) for b, p, _ in i.task), maxlen=0),
             "`str.split`", plain.read),
    Function("list(Task)", "examples", lambda i: list(i.task), "`str.split`", plain.read),
    Function("Task.to_numpy", "examples", lambda i: i.task.to_numpy(), "a loop over sets", plain.to_numpy),
    Function("Task.to_pandas", "examples", lambda i: i.task.to_pandas(), "a list of rows", plain.to_pandas),
    Function("Task.negatives(10)", "examples", lambda i: i.task.negatives(10), "`random.sample`", plain.negatives),
    Function("iggp.write_triples", "examples", lambda i: iggp.write_triples(i.task, io.BytesIO()),
             "`json.dumps`", plain.triples),
    Function("iggp.score", "examples", lambda i: iggp.score(i.rules, i.train)),
    Function("iggp.score_predictions", "examples", lambda i: iggp.score_predictions(i.positives, i.task),
             "set operations", plain.score),
    Function("iggp.score_predictions, of probabilities", "examples",
             lambda i: iggp.score_predictions(i.probabilities, i.task)),
    Function("iggp.score, on a Popper folder", "facts", lambda i: iggp.score(TWO_STEPS, i.popper_folder)),
    Function("Oracle.label", "episodes", lambda i: list(map(iggp.Oracle(i.game, "legal").label, i.some_states))),
    Function("iggp.grade", "examples", lambda i: iggp.grade(i.answer, i.entry)),
    Function("iggp.Tensors", "examples", lambda i: iggp.Tensors(i.task)),
    Function("for graph in iggp.Graphs", "examples", lambda i: deque(iggp.Graphs(i.task), maxlen=0)),
    Function("mdp.View", "pairs", lambda i: mdp.View(i.graph).mdp()),
    Function("mdp.save", "pairs", lambda i: mdp.save(i.mdp, i.folder / "copy.npz"), "`savez_compressed`", plain.save),
    Function("mdp.load", "pairs", lambda i: mdp.load(i.npz), "`numpy.load`", plain.load),
    Function("mdp.consolidate", "pairs", lambda i: mdp.consolidate(i.fresh, observations=False)),
    Function("mdp.value_iteration", "pairs", lambda i: mdp.value_iteration(i.fresh), "NumPy sweeps", plain.optimal),
    Function("mdp.solve", "pairs", lambda i: mdp.solve(i.fresh), "NumPy sweeps", plain.optimal),
    Function("mdp.evaluate", "pairs", lambda i: mdp.evaluate(i.fresh, i.policy), "NumPy sweeps", plain.evaluate),
    Function("mdp.evaluate, with cycles", "states", lambda i: mdp.evaluate(i.tangle, i.tangle.legal / 4, 0.95),
             "`spsolve`", plain.eliminate),
    Function("mdp.visitation", "pairs", lambda i: mdp.visitation(i.fresh, i.policy, 0.9)),
    Function("mdp.analyze", "pairs", lambda i: mdp.analyze(i.fresh).k_min),
    Function("mdp.return_distribution", "pairs", lambda i: mdp.return_distribution(i.fresh)),
    Function("mdp.with_sticky_actions", "pairs", lambda i: mdp.with_sticky_actions(i.fresh)),
    Function("mdp.TableEnv.step", "steps", lambda i: plain.step(i.env, i.steps), "FrozenLake", plain.frozen_lake),
    Function("mdp.GameEnv.step", "steps", lambda i: plain.match(i.match, i.steps)),
]  # fmt: skip


@cache
def import_seconds(libraries: str) -> float:
    return min(python("-c", f"import {libraries}") for _ in range(2)).seconds


def call_seconds(work: Callable[[], object]) -> float:
    """The mean time of a call. The first is left out: it makes the inputs, and loads or compiles the kernels."""
    work()
    gc.collect()
    gc.freeze()  # or a call may pay for a collection that goes through the inputs of all the other rows
    once = timed(work)[1]
    calls = int(LOOP_SECONDS / once)
    return timed(lambda: deque((work() for _ in range(calls)), maxlen=0))[1] / calls if calls > 1 else once


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{Decimal(f'{value:#.2g}'):f}"


def growth(values: Sequence[float]) -> str:
    shown = " → ".join(map(rounded, values))
    return f"{shown} (x{values[1] / values[0]:.1f})" if len(values) > 1 else shown


def table_row(row: Command | Function, both: list[Inputs]) -> str:
    costs, baseline = row.measure(both if row.unit else both[:1])
    size = f"{row.unit} x{getattr(both[1], row.unit) / getattr(both[0], row.unit):.1f}" if row.unit else ""
    seconds, megabytes = zip(*costs, strict=True)
    return f"| `{row.name}` | {size} | {growth(seconds)} | {growth(megabytes)} | {baseline} |"


def main(texts: list[str]) -> None:
    chosen = [row for row in ROWS if not texts or any(text in row.name for text in texts)]
    if not chosen:
        sys.exit(f"no such row: choose from {'; '.join(row.name for row in ROWS)}")
    print("| | Input | CPU seconds | Peak MB | Baseline's seconds |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        both = [Inputs(Path(folder, "small"), *SMALL), Inputs(Path(folder, "large"), *LARGE)]
        for row in chosen:
            print(table_row(row, both), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])
