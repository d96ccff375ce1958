"""The engine's speed beside its peers'. Needs the `benchmark` extra and `iggp fetch`.

python benchmarks/engine.py                      # eight published games, OpenSpiel, and a state graph
python benchmarks/engine.py steps                # one move at a time from Python, beside ggplib
python benchmarks/engine.py public > games.csv   # load time and playout rate of the 253 public games
"""

import csv
import random
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean

from common import best_rates, peak_megabytes, reference, timed

import gdl
import iggp
from iggp.cli.console import print_table

# Moves a second of the best GDL reasoner (ggplib, or Sancho 1.61c), and of ggplib stepped from Python. They
# cannot run here, so they are scaled by OpenSpiel 2.0.2, whose rates on the same machine as theirs follow.
RECORDED = {
    "tictactoe": (3.81e6, 213e3),
    "connect4team": (1.92e6, 107e3),
    "breakthrough": (1.45e6, 159e3),
    "eight_puzzle": (0.71e6, 236e3),
    "checkers": (0.75e6, 162e3),
    "pentago": (1.08e6, 161e3),
    "sudoku": (0.93e6, 121e3),
    "alquerque": (1.07e6, 184e3),
}
# The same for ggplib stepped from Python on four large public games. Their yardstick is that loop on OpenSpiel.
STEPPED = {"hexPie": 56e3, "kalaha_2009": 35e3, "amazons_8x8": 122e3, "quarto": 81e3}
STEPPED_YARDSTICK = 685e3
OPEN_SPIEL = {"tictactoe": ("tic_tac_toe", 7.9e6), "breakthrough": ("breakthrough", 1.37e6)}


def rate(work: Callable[[], float], seconds: float = 1) -> float:
    """Moves a CPU second, when `work` returns how many moves it made."""
    moves, started = 0.0, time.process_time()
    while time.process_time() - started < seconds:
        moves += work()
    return moves / (time.process_time() - started)


def playout_rate(game: gdl.Game, count: int, max_steps: int, seconds: float = 1) -> float:
    return rate(
        lambda: game.playouts(count, seed=random.getrandbits(32), max_steps=max_steps).lengths.sum(), seconds
    )


def step_through(game: gdl.Game) -> int:
    state, moves = game.initial, 0
    while not game.is_terminal(state):
        state = game.next(state, {role: random.choice(legal) for role, legal in game.legal(state).items()})
        moves += 1
    return moves


def open_spiel_rate(name: str, mean_length: float, rollouts: int = 2000) -> float:
    """Its C++ rollouts, which run without Python under a search of one simulation."""
    import pyspiel

    game = pyspiel.load_game(name)
    bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(rollouts, 0), 2.0, 1, 1000, False, 0, False)

    def search() -> float:
        bot.mcts_search(game.new_initial_state())
        return rollouts * mean_length

    return rate(search)


def step_through_open_spiel(game) -> int:
    state, moves = game.new_initial_state(), 0
    while not state.is_terminal():
        state.apply_action(random.choice(state.legal_actions()))
        moves += 1
    return moves


def single_steps() -> None:
    """ggplib's rate on each game is scaled by how the Python loop on OpenSpiel fares in turns with ours."""
    import pyspiel

    games = {name: iggp.game(f"published/{name}") for name in RECORDED}
    games |= {name: gdl.load(reference() / "playouts" / name / "rules.kif") for name in STEPPED}
    recorded = {name: stepped for name, (_, stepped) in RECORDED.items()} | STEPPED
    yardstick, rows, ratios = partial(step_through_open_spiel, pyspiel.load_game("connect_four")), [], []
    for name, game in games.items():
        ours, spiel = best_rates(partial(step_through, game), yardstick, rounds=3)
        theirs = recorded[name] * spiel / STEPPED_YARDSTICK
        ratios.append(ours / theirs)
        rows.append([name, *(f"{each / 1e3:.0f}k" for each in (ours, spiel, theirs)), f"{ratios[-1]:.2f}"])
    print_table(["game", "moves/s", "yardstick", "ggplib, scaled", "ratio"], rows)
    print(f"geometric mean: {geometric_mean(ratios):.2f}")


def beside_peers() -> None:
    loaded = {name: timed(iggp.source(f"published/{name}").load) for name in RECORDED}
    lengths = {name: game.playouts(100_000).lengths.mean() for name, (game, _) in loaded.items()}
    spiel = {name: open_spiel_rate(theirs, lengths[name]) for name, (theirs, _) in OPEN_SPIEL.items()}
    scale = geometric_mean(spiel[name] / then for name, (_, then) in OPEN_SPIEL.items())
    rows, ratios = [], []
    for name, (game, load) in loaded.items():
        best = scale * RECORDED[name][0]
        ours = playout_rate(game, 100_000, 1000)
        ratios.append(ours / best)
        beside = f"{spiel[name] / 1e6:.1f}M ({ours / spiel[name]:.0f}x)" if name in spiel else ""
        playouts = f"{ours / 1e6:.0f}M", f"{best / 1e6:.2f}M ({ratios[-1]:.0f}x)", beside
        rows.append([name, f"{load:.2f}", f"{lengths[name]:.2f}", *playouts])
    print_table(["game", "load s", "length", "moves/s", "best GDL", "OpenSpiel"], rows)
    print(
        f"\n{geometric_mean(ratios):.0f}x the best GDL reasoner in geometric mean; peers scaled by {scale:.2f}"
    )


def state_graph() -> None:
    iggp.game("tictactoe").graph()
    graph, seconds = timed(iggp.game("connect_four:columns=5,rows=4").graph)
    peak = peak_megabytes() / 1024
    print(f"connect four, 5 by 4: {len(graph):,} states in {seconds:.1f} s, peak {peak:.2f} GB")


def public_games() -> None:
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["game", "rules", "engine", "gates", "load_seconds", "moves_per_second"])
    for path in sorted(reference().glob("playouts/*/rules.kif")):
        game, load = timed(partial(gdl.load, path))
        gates = len(game.reasoner.propnet().circuit.gates) if game.engine == "circuit" else 0
        count = 1 if not gates else 512 if gates > 100_000 else 4096
        moves = playout_rate(game, count, 100, seconds=0.1)
        table.writerow(
            [path.parent.name, len(game.rules), game.engine, gates, f"{load:.2f}", int(float(f"{moves:.2g}"))]
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", gdl.GameWarning)
    random.seed(0)
    warm = iggp.game("hex")
    warm.playouts(1), step_through(warm)
    if sys.argv[1:] == ["public"]:
        public_games()
    elif sys.argv[1:] == ["steps"]:
        single_steps()
    else:
        beside_peers()
        state_graph()
