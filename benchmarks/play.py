"""Vector games, tree search and environments beside their peers, on one core. Needs the `benchmark` and `learn` extras.

taskset -c 0 python benchmarks/play.py vector     # 1,024 games a step, beside pgx
taskset -c 0 python benchmarks/play.py search     # nodes a second, beside OpenSpiel's MCTS; needs `iggp fetch`
taskset -c 0 python benchmarks/play.py strength   # 200 games of connect four against that bot
taskset -c 0 python benchmarks/play.py single     # one environment, beside OpenSpiel's and FrozenLake
taskset -c 0 python benchmarks/play.py training   # the example of docs/guides/environments.md
"""

import contextlib
import random
import re
import sys
import tempfile
import time
import warnings
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from common import best_rates

import gdl
import iggp
from iggp.cli.console import print_table

GAMES, STEPS = 1024, 128
PGX = {
    "tictactoe": "tic_tac_toe",
    "connect_four": "connect_four",
    "reversi:side=8": "othello",
    "hex:side=11": "hex",
}
SEARCHED = {"connect_four": "connect_four", "published/breakthrough": "breakthrough"}
SIMULATIONS = 20_000
SECONDS = 0.05


def our_steps(name):
    """A function that replays random games, with the moves chosen beforehand, and returns how many steps it took."""
    env, rng, moves = iggp.game(name).vector(GAMES), np.random.default_rng(0), []
    step = env.reset()
    for _ in range(STEPS):
        moves.append(np.stack([gdl.random_actions(legal, rng) for legal in step.legal.values()], axis=1))
        step = env.step(moves[-1])

    def work():
        env.reset()
        for actions in moves:
            env.step(actions)
        return GAMES * STEPS

    return work


def pgx_steps(name):
    """The same for `jit(vmap(step))`. Its finished games start again outside the timed steps, at no cost to it."""
    import jax
    import pgx

    env, rng, turns = pgx.make(name), np.random.default_rng(0), []
    step = jax.jit(jax.vmap(env.step))
    state = start = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), GAMES))

    @jax.jit
    def restarted(state):
        return jax.vmap(lambda a, b: jax.tree.map(lambda x, y: jax.numpy.where(a.terminated, y, x), a, b))(
            state, start
        )

    for _ in range(STEPS):
        turns.append((state, jax.numpy.asarray(gdl.random_actions(np.asarray(state.legal_action_mask), rng))))
        state = restarted(step(*turns[-1]))

    def work():
        for turn in turns:
            result = step(*turn)
        jax.block_until_ready(result)
        return GAMES * STEPS

    return work


def vector():
    rates = {name: best_rates(our_steps(name), pgx_steps(theirs)) for name, theirs in PGX.items()}
    rows = [[name, f"{a / 1e6:.1f}M", f"{b / 1e6:.2f}M", f"{a / b:.1f}"] for name, (a, b) in rates.items()]
    print_table(["game", "steps/s", "pgx", "ratio"], rows)
    print(f"geometric mean: {geometric_mean(a / b for a, b in rates.values()):.1f}")


def spiel_bot(game, simulations, seed=0):
    """OpenSpiel's C++ search, with one rollout a simulation and with solving, as in its own example."""
    import pyspiel

    return pyspiel.MCTSBot(
        game, pyspiel.RandomRolloutEvaluator(1, seed), 2.0, simulations, 10_000, True, seed, False
    )


def search_rates(name, theirs):
    import pyspiel

    game, other = iggp.game(name), pyspiel.load_game(theirs)
    player, bot = iggp.player(f"mcts:simulations={SIMULATIONS}"), spiel_bot(other, SIMULATIONS)

    def ours():
        before = player.nodes
        player.move(game, game.initial, game.roles[0])
        return player.nodes - before

    def spiel():
        bot.step(other.new_initial_state())
        return SIMULATIONS  # each visits at most one new node

    return best_rates(ours, spiel)


def search():
    rates = {name: search_rates(name, theirs) for name, theirs in SEARCHED.items()}
    rows = [[name, f"{a / 1e3:.0f}k", f"{b / 1e3:.1f}k", f"{a / b:.1f}"] for name, (a, b) in rates.items()]
    print_table(["game", "nodes/s", "OpenSpiel", "ratio"], rows)


def strength(games=200):
    """The bot is limited by simulations, which are set from the rate of its last move so as to last `SECONDS`."""
    import pyspiel

    game, other = iggp.game("connect_four"), pyspiel.load_game("connect_four")
    player, points, spent = iggp.player(f"mcts:seconds={SECONDS}"), [], {True: [], False: []}
    player.move(game, game.initial, game.roles[0])
    drops = sorted(game.legal(game.initial)[game.roles[0]])
    for number in range(games):
        state, mirror, simulations = game.initial, other.new_initial_state(), 2000
        while not mirror.is_terminal():
            role, is_ours = game.roles[mirror.current_player()], mirror.current_player() == number % 2
            started = time.process_time()
            if is_ours:
                column = drops.index(player.move(game, state, role))
            else:
                column = spiel_bot(other, simulations, random.getrandbits(30)).step(mirror)
            spent[is_ours].append(time.process_time() - started)
            if not is_ours:
                simulations = int(simulations * min(2, SECONDS / spent[False][-1]))
            state = game.next(state, dict.fromkeys(game.roles, "noop") | {role: drops[column]})
            mirror.apply_action(column)
        points.append(game.goals(state)[game.roles[number % 2]] / 100)
        assert points[-1] == (mirror.returns()[number % 2] + 1) / 2
    counts = ", ".join(
        f"{points.count(value)} {name}" for value, name in ((1, "won"), (0.5, "drawn"), (0, "lost"))
    )
    print(f"{np.mean(points):.1%} of the points: {counts}")
    print(
        f"median CPU seconds a move: ours {np.median(spent[True]):.3f}, OpenSpiel's {np.median(spent[False]):.3f}"
    )
    print(
        f"mean, which solved positions lower: ours {np.mean(spent[True]):.3f}, OpenSpiel's {np.mean(spent[False]):.3f}"
    )


def single(steps=5000):
    import gymnasium
    import plain
    from open_spiel.python import rl_environment

    ours, theirs = iggp.mdp.GameEnv(iggp.game("connect_four")), rl_environment.Environment("connect_four")

    def spiel():
        now = theirs.reset()
        for _ in range(steps):
            legal = now.observations["legal_actions"][now.observations["current_player"]]
            now = theirs.step([legal[int(random.random() * len(legal))]])
            now = theirs.reset() if now.last() else now
        return steps

    table = iggp.mdp.TableEnv(iggp.mdp.build("lights_out"))
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False).unwrapped
    pairs = {
        "GameEnv, rl_environment": best_rates(lambda: plain.match(ours, steps) or steps, spiel),
        "TableEnv, FrozenLake": best_rates(
            *(lambda env=env: plain.step(env, steps) or steps for env in (table, lake))
        ),
    }
    rows = [[name, f"{a / 1e3:.0f}k", f"{b / 1e3:.0f}k", f"{a / b:.2f}"] for name, (a, b) in pairs.items()]
    print_table(["", "steps/s", "peer", "ratio"], rows)


def training():
    text = (Path(__file__).parent.parent / "docs" / "guides" / "environments.md").read_text()
    train, evaluate, *_ = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    started = time.process_time()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # the example saves its model
        exec(train + evaluate, {})
    print(f"{time.process_time() - started:.0f} CPU seconds")


if __name__ == "__main__":
    warnings.simplefilter("ignore", gdl.GameWarning)
    random.seed(0)
    for part in sys.argv[1:] or sys.exit(__doc__):
        {each.__name__: each for each in (vector, search, strength, single, training)}[part]()
