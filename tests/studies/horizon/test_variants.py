import itertools

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import iggp
from iggp.mdp import END, MDP, analyze
from iggp.studies.horizon import variants
from tests.mdp.examples import random_mdp


def episode_return(mdp, actions):
    state, total = 0, 0.0
    for action in actions:
        if state != END:
            state, total = mdp.transitions[state, action], total + mdp.rewards[state, action]
    return total


def optimal_plans(mdp):
    plans = list(itertools.product(range(mdp.num_actions), repeat=mdp.horizon))
    returns = np.array([episode_return(mdp, plan) for plan in plans])
    return [plan for plan, value in zip(plans, returns, strict=True) if value == returns.max()]


@given(st.integers(0, 10**6), st.booleans())
def test_shaping_by_distance_keeps_the_optimal_plans(seed, cyclic):
    mdp = random_mdp(seed, cyclic=cyclic, copies=True)
    mdp = mdp.replace(rewards=np.abs(mdp.rewards) * (mdp.transitions == END))
    assume(analyze(mdp).reward_optimal > 0)
    assert optimal_plans(variants.shaped_by_distance(mdp)) == optimal_plans(mdp)


def test_shaping_by_distance_pays_for_progress():
    corridor = MDP([[1, END], [2, 0], [END, 2]], [[0, 5], [0, 0], [100, 0]], horizon=4)
    assert variants.shaped_by_distance(corridor).rewards.tolist() == [[10, 5], [10, -10], [110, 0]]


def test_the_opponents_share_their_observations():
    made = list(variants.opponent_variants(iggp.game("tictactoe").graph(), None, 0))
    assert len({(each.mdp.labels.facts, each.mdp.labels.moves) for each in made}) == 1
    optima = [analyze(each.mdp).reward_optimal for each in made]
    assert optima == sorted(set(optima)) and [optima[0], optima[-1]] == pytest.approx([50, 100 * 383 / 384])
