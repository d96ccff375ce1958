import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import fisher_exact

from iggp import InputError
from iggp.mdp import END, MDP, Effort, analyze, learn, value_iteration, with_sticky_actions
from iggp.mdp.agents import gorp, ucb
from iggp.mdp.agents.episodes import EXPLORE, horizon_return
from iggp.mdp.solving.unrolled import unroll
from tests.mdp.examples import random_mdp, read_json, reference_case, reference_folders

TRAP = MDP([[END, 1], [END, END]], [[6, 0], [0, 10]], horizon=2)  # exploring makes action 1 look worse


def test_gorp_succeeds_as_often_as_the_reference_and_at_its_cost(reference):
    rng = np.random.default_rng(0)
    for k in 1, 2:
        for folder in reference_folders(reference, f"gorp_{k}.json"):
            (mdp, _), theirs = reference_case(folder), read_json(folder / f"gorp_{k}.json")
            m = theirs["timesteps_per_iteration"] // (mdp.num_actions**k * mdp.horizon)
            unrolled, optimum = unroll(mdp), analyze(mdp).reward_optimal
            plans = [gorp.run(unrolled, k, m, False, rng) for _ in range(101)]
            costs = [p.steps for p in plans if horizon_return(unrolled, p.actions, True) > optimum - 1e-4]
            wins = [len(costs), sum(value > optimum - 1e-4 for value in theirs["final_returns"])]
            assert fisher_exact([wins, [101 - n for n in wins]]).pvalue > 1e-3, (folder.name, k, wins)
            if len(costs) > 10 and (their_costs := list(filter(None, theirs["sample_complexities"]))):
                assert np.mean(costs) == approx(np.mean(their_costs), rel=0.1), (folder.name, k)


def test_gorp_counts_replayed_steps_and_can_report_one_rollout():
    shallow, deep = learn(TRAP, "gorp", Effort(budget=10**5, max_k=2)).settings
    assert (shallow.sample_complexity, shallow.reward) == (np.inf, 6)
    assert (deep.setting, deep.sample_complexity, deep.reward) == ({"k": 2, "m": 1}, (2 + 4) + 8, 10)
    assert deep.details["actions"] == [[1] * 25, [1] * 25]


def test_ranking_by_the_best_return_or_exploring_well_escapes_the_trap():
    effort = Effort(budget=10**4, max_k=1)
    assert learn(TRAP, "gorp", Effort(budget=10**4, max_k=1, rank_by_best=True)).best.reward == 10
    assert learn(TRAP, "gorp", effort, policy=np.tile([0.1, 0.9], (2, 3, 1))).best.reward == 10


def test_sqirl_needs_the_lookahead_that_the_analysis_gives():
    for seed in range(8):
        mdp = random_mdp(seed, outcomes=2, states=4, horizon=3)
        analysis, learned = analyze(mdp), learn(mdp, "sqirl", Effort(budget=200_000, runs=5, max_k=3))
        assert learned.settings[analysis.k_min - 1].reward == approx(analysis.reward_optimal)
    assert [runs.reward for runs in learn(TRAP, "sqirl", Effort(budget=10**4)).settings] == [6, 10]


def test_under_sticky_actions_gorp_reports_the_exact_mean():
    learned = learn(
        with_sticky_actions(MDP([[1, END], [END, END]], [[0, 1], [0, 8]], horizon=2)),
        "gorp",
        Effort(budget=10**4),
    )
    assert learned.best.reward == 0.75 * 8


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_the_exact_return_of_exploring(seed, branches):
    mdp = random_mdp(seed, outcomes=branches, copies=True)
    assert horizon_return(unroll(mdp), np.full(4, EXPLORE), True) == approx(analyze(mdp).reward_exploration)


@given(st.integers(0, 10**6))
def test_ucb_acts_as_if_it_solved_its_model_at_every_step(seed):
    mdp, rng = random_mdp(seed, states=10, horizon=5), np.random.default_rng(seed)
    optimum, tried = analyze(mdp).reward_optimal, np.zeros((10, 3), bool)
    steps, total = 0, -np.inf
    while total < optimum:
        state, total = 0, 0
        for t in range(5):
            loops, most = np.arange(10)[:, None], max(0, mdp.rewards.max())
            model = MDP(
                np.where(tried, mdp.transitions, loops), np.where(tried, mdp.rewards, most), horizon=5
            )
            q = value_iteration(model).q[t, state]
            while q[action := int(rng.random() * 3)] < q.max():
                pass
            tried[state, action], steps = True, steps + 1
            state, total = mdp.transitions[state, action], total + mdp.rewards[state, action]
            if state == END:
                break
    assert ucb.run(unroll(mdp), optimum, 10**6, np.random.default_rng(seed)) == (steps, optimum)


def test_the_seed_decides_the_runs():
    costs = [
        learn(random_mdp(5, states=30), "ucb", Effort(seed=seed)).best.costs.tolist() for seed in (1, 1, 2)
    ]
    assert costs[0] == costs[1] != costs[2]


def test_what_cannot_be_learned_is_refused():
    with pytest.raises(InputError, match="one run may need 8"):
        learn(TRAP, "gorp", Effort(budget=7))
    with pytest.raises(InputError, match="deterministic"):
        learn(with_sticky_actions(TRAP), "ucb")
