"""Chance and simultaneous moves, against values worked out by hand or by SciPy's linear programs."""

from functools import cache

import numpy as np
import pytest
from pytest import approx

import gdl
from iggp import InputError
from iggp.mdp import analyze, build, solve
from iggp.mdp.registry import OPPONENTS
from tests.mdp.plain import matrix_value

SHELLS = """
(role Random) (role guest) (init hidden) (cup 1) (cup 2) (cup 3) (cup 4)
(<= (legal random (hide ?c)) (cup ?c)) (<= (legal guest (lift ?c)) (cup ?c))
(<= (next found) (does random (hide ?c)) (does guest (lift ?c)))
(<= terminal (not (true hidden))) (<= (goal guest 80) (true found)) (<= (goal guest 0) (not (true found)))
"""


def random_game(seed, roles, cyclic):
    """Four live states, in which any of the roles may have a choice, and three ends with unrelated goals."""
    rng, table = np.random.default_rng(seed), {}
    rules = [f"(role {role})" for role in roles] + ["(init (at 0))"]
    for state in range(4):
        counts = rng.integers(1, 4, len(roles))
        table[state] = rng.integers(0 if cyclic else state + 1, 7, counts)
        for role, count in zip(roles, counts, strict=True):
            rules += [f"(<= (legal {role} m{move}) (true (at {state})))" for move in range(count)]
        for joint, after in np.ndenumerate(table[state]):
            moves = " ".join(f"(does {role} m{move})" for role, move in zip(roles, joint, strict=True))
            rules.append(f"(<= (next (at {after})) (true (at {state})) {moves})")
    goals = {
        role: dict(zip(range(4, 7), rng.integers(101, size=3), strict=True))
        for role in roles
        if role != "random"
    }
    rules += [f"(<= terminal (true (at {end})))" for end in range(4, 7)]
    rules += [f"(<= (goal {r} {v}) (true (at {end})))" for r in goals for end, v in goals[r].items()]
    return gdl.loads("\n".join(rules)), table, goals


@pytest.mark.parametrize("seed", range(8))
def test_the_optimum_is_the_value_of_a_game_of_three_players_and_chance(seed):
    roles = list(np.random.default_rng(seed).permutation(["ann", "bob", "cat", "random"]))
    game, table, goals = random_game(seed, roles, cyclic=seed % 2)
    value = cache(lambda shape, data: matrix_value(np.reshape(data, shape)))
    values = np.array([0, 0, 0, 0, *goals["bob"].values()], float)
    for _ in range(80):
        for state in reversed(table):
            payoffs = values[table[state]].mean(axis=roles.index("random"), keepdims=True)
            payoffs = np.moveaxis(payoffs, roles.index("bob"), 0)
            values[state] = value((len(payoffs), -1), tuple(payoffs.ravel().round(6)))
    assert analyze(build(game, "bob").replace(horizon=400)).reward_optimal == approx(values[0], abs=1e-3)


def test_a_drawn_round_is_played_again():
    """By symmetry the value v is (90 + 0 + v) / 3."""
    game = gdl.loads("""
        (role ann) (role bob) (init live) (beats fire wood) (beats wood water) (beats water fire)
        (<= (legal ?r ?m) (role ?r) (beats ?m ?n)) (<= (next live) (does ann ?m) (does bob ?m))
        (<= (next won) (does ann ?m) (does bob ?n) (beats ?m ?n)) (<= terminal (not (true live)))
        (<= (goal ann 90) (true won)) (<= (goal ann 0) (not (true won)))
    """)
    assert analyze(build(game).replace(horizon=50)).reward_optimal == approx(45)


@pytest.mark.parametrize("engine", ["circuit", "interpreter"])
@pytest.mark.parametrize("opponent", OPPONENTS)
def test_chance_is_fair_whatever_the_opponent(opponent, engine):
    mdp = build(gdl.loads(SHELLS, engine=engine), opponent=opponent)
    assert (mdp.source.role, solve(mdp).v[0]) == ("guest", approx(20))


def test_chance_is_no_agent():
    with pytest.raises(InputError, match=r"is chance.*choose from guest"):
        build(gdl.loads(SHELLS), "RANDOM")
    with pytest.raises(gdl.PlayError, match="nobody decides"):
        build(
            gdl.loads("(role random) (init s) (legal random go) (<= terminal (not (true s))) (goal random 0)")
        )


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
def test_the_environment_plays_chance_itself():
    zoo = pytest.importorskip("pettingzoo.test")
    from iggp.mdp import GameEnv

    env = GameEnv(gdl.loads(SHELLS))
    zoo.parallel_api_test(env, num_cycles=5)
    zoo.api_test(env.aec(), num_cycles=5)

    def paid(seed):
        assert list(env.reset(seed)[0]) == env.possible_agents == ["guest"]
        return env.step({"guest": 0})[1]["guest"]

    payments = list(map(paid, range(800)))
    assert np.mean(payments) == approx(20, abs=4) and payments[:50] == list(map(paid, range(50)))
