import numpy as np
import pytest
from pytest import approx

from iggp.mdp import MDP
from iggp.mdp.bridge.gorp_bounds import failure_probability as failure
from iggp.mdp.bridge.gorp_bounds import rollouts
from iggp.mdp.solving.unrolled import iterate_values, unroll


def problem_of(mdp):
    unrolled = unroll(mdp)
    return failure.scale(unrolled, iterate_values(unrolled))


def tied(seed, horizon=14, states=60):
    """A cyclic MDP with many optimal paths. With an odd seed, its only rewards end the episode."""
    rng = np.random.default_rng(seed)
    transitions = rng.integers(states, size=(states, 3))
    if seed % 2 == 0:
        return MDP(transitions, rng.random((states, 3)) < 0.7, horizon=horizon)
    goals = rng.random((states, 3)) < 0.04
    return MDP(np.where(goals, -1, transitions), goals, horizon=horizon)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("k", [1, 2])
def test_beams_find_the_rollouts_that_all_nodes_give(seed, k, monkeypatch):
    problem = problem_of(tied(seed))
    found = rollouts.rollouts_needed(problem, k)
    monkeypatch.setattr(rollouts, "is_within", lambda *query: failure.failure_bound(*query[:3]) <= query[3])
    assert found == rollouts.rollouts_needed(problem, k)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("k", "m"), [(1, 5.0), (1, 900.0), (2, 4000.0), (5, 1e7)])
def test_the_chances_of_all_nodes_give_the_whole_bound(seed, k, m):
    problem = problem_of(tied(seed))
    nodes, size = problem.risky[::-1].copy(), len(problem.values.optimal)
    chances = failure.action_chances(problem, k, m, nodes, np.zeros(size, np.int32))
    bound = failure.partial_bound(problem, k, nodes, chances, np.zeros(size))
    assert bound == approx(failure.failure_bound(problem, k, m), abs=1e-6)


def test_ties_that_gorp_does_not_follow_are_not_visited(monkeypatch):
    """On a line, dawdling is optimal until the last moment, but enough rollouts walk straight to the goal."""
    transitions = (np.arange(12)[:, None] + [-1, 0, 1]).clip(0)
    problem = problem_of(MDP(np.where(transitions == 12, -1, transitions), transitions == 12, horizon=80))
    monkeypatch.delattr(failure, "failure_bound")
    assert rollouts.is_within(problem, 1, 1e12, 0.5)
