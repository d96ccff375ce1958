import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iggp import InputError
from iggp.mdp import END, MDP, evaluate, expected_return, greedy, solve, value_iteration, visitation
from tests.mdp.examples import outcomes, random_mdp


def dense_chain(mdp, policy):
    chain, gains = np.zeros((mdp.num_states, mdp.num_states + 1)), np.zeros(mdp.num_states)
    for state, action in np.ndindex(policy.shape):
        for successor, reward, probability in outcomes(mdp, state, action):
            chain[state, successor] += policy[state, action] * probability
            gains[state] += policy[state, action] * probability * reward
    return chain[:, :-1], gains


def dense_values(mdp, policy, discount):
    chain, gains = dense_chain(mdp, policy)
    return np.linalg.solve(np.eye(mdp.num_states) - discount * chain, gains)


@given(st.integers(0, 10**6), st.integers(1, 3), st.booleans())
def test_the_optimum_is_the_best_of_all_policies(seed, branches, cyclic):
    mdp = random_mdp(seed, outcomes=branches, cyclic=cyclic, copies=True, states=4)
    discount = 0.999 if cyclic else 1
    policies = itertools.product(*map(range, mdp.legal_counts))
    best = np.max([dense_values(mdp, np.eye(3)[list(p)], discount) for p in policies], axis=0)
    solution = solve(mdp, discount)
    assert solution.v == pytest.approx(best, abs=1e-8)
    assert evaluate(mdp, greedy(solution.q, mdp.legal), discount).v == pytest.approx(best, abs=1e-5)
    if not cyclic:
        assert value_iteration(mdp).q[0] == pytest.approx(solution.q)


@given(st.integers(0, 10**6), st.integers(1, 3), st.booleans())
def test_values_and_visits_agree_with_dense_solves(seed, branches, cyclic):
    mdp = random_mdp(seed, outcomes=branches, cyclic=cyclic, copies=True)
    policy = mdp.uniform_policy()
    assert evaluate(mdp, policy, 0.9).v == pytest.approx(dense_values(mdp, policy, 0.9))
    visits = np.linalg.inv(np.eye(7) - 0.9 * dense_chain(mdp, policy)[0])
    assert visitation(mdp, policy, 0.9) == pytest.approx(visits[0])
    assert visitation(mdp, policy, 0.9, start=np.full(7, 1 / 7)) == pytest.approx(visits.mean(axis=0))


def test_a_mask_limits_the_policy():
    mdp = MDP([[1, END], [END, END]], [[0, 1], [2, -10]])
    assert solve(mdp, 0.9, np.array([[True, True], [False, True]])).v.tolist() == [1, -10]
    with pytest.raises(InputError, match="state 1 has no allowed action"):
        solve(mdp, 0.9, np.array([[True, True], [False, False]]))


def test_a_cycle_needs_a_discount():
    with pytest.raises(InputError, match="cycle"):
        solve(MDP([[0]], [[1]]))


def test_samples_follow_the_probabilities():
    mdp = MDP([[[0, 0, END]]], [[[5, 1, 2]]], [[[0, 0.25, 0.75]]])
    states, rewards = mdp.sample(np.zeros(4000, int), np.zeros(4000, int), np.random.default_rng(0))
    assert set(zip(states, rewards, strict=True)) == {(0, 1), (END, 2)}
    assert rewards.mean() == pytest.approx(1.75, abs=0.03)
    assert mdp.reward_matrix().toarray().tolist() == [[1.75]]


def test_a_large_tangle_of_cycles_agrees_with_a_dense_solve(monkeypatch):
    monkeypatch.setattr("iggp.mdp.solving.equations.spsolve", None)  # elimination would fill the matrix in
    random = np.random.default_rng(0)
    mdp = MDP(random.integers(END, 1500, (1500, 4)), random.normal(size=(1500, 4)))
    policy = mdp.uniform_policy()
    assert evaluate(mdp, policy, 0.9).v == pytest.approx(dense_values(mdp, policy, 0.9), abs=1e-12)
    visits = np.linalg.solve(np.eye(1500) - 0.9 * dense_chain(mdp, policy)[0].T, np.eye(1500)[0])
    assert visitation(mdp, policy, 0.9) == pytest.approx(visits, rel=1e-10, abs=1e-18)


def test_the_reward_at_the_end_of_a_long_corridor_is_found():
    transitions, rewards = np.full((50_000, 2), END), np.zeros((50_000, 2))
    transitions[:-1, 1], rewards[-1, 1] = np.arange(1, 50_000), 1
    assert solve(MDP(transitions, rewards), 0.9999).v == pytest.approx(0.9999 ** np.arange(50_000)[::-1])


def test_the_expected_return_is_the_mean_value_of_the_starts():
    mdp = MDP([[1, END], [END, END]], [[0, 1], [2, -10]])
    assert expected_return(mdp, mdp.uniform_policy(), discount=0.5) == pytest.approx(-0.5)
    assert expected_return(mdp, mdp.uniform_policy(), starts=[0, 1]) == pytest.approx(-2.75)
    with pytest.raises(InputError, match="starts is 2"):
        expected_return(mdp, mdp.uniform_policy(), starts=2)
