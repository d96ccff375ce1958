import numpy as np
import pytest

from iggp import InputError
from iggp.mdp import Effort, Recipe, analyze, build, solve, value_iteration, with_sticky_actions
from tests.mdp.examples import random_mdp

MDP = random_mdp(0)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: Effort(budget="many"), "budget"),
        (lambda: Effort(runs=1.5), "runs"),
        (lambda: Effort(discount=float("nan")), "discount"),
        (lambda: Effort(reward_factor=float("inf")), "reward_factor"),
        (lambda: Recipe(game="nim", horizon=0), "horizon"),
        (lambda: Recipe(game="nim", consolidate="all"), "consolidate"),
        (lambda: Recipe(env="freeway_10", seed=1), "seed"),
        (lambda: build("nim", start="0"), "start"),
        (lambda: analyze(MDP, max_k=1.5), "k"),
        (lambda: value_iteration(MDP, discount=2), "discount"),
        (lambda: solve(MDP, discount="0.9"), "discount"),
        (lambda: solve(MDP, 0.9, allowed=np.ones(3, bool)), "allowed"),
        (lambda: with_sticky_actions(MDP, "0.25"), "sticky"),
        (lambda: MDP.replace(reward=MDP.rewards), "reward"),
    ],
)
def test_a_wrong_option_is_named(call, name):
    with pytest.raises(InputError, match=name):
        call()


def test_numpy_numbers_are_accepted():
    assert Effort(budget=np.int64(7), discount=np.float32(0.5)).budget == 7
