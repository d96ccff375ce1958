import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from gdl import GameWarning, LimitError
from iggp import InputError
from iggp.mdp import END, MDP, StickyAnalysis, analyze, return_distribution
from iggp.mdp.runs import outputs
from tests.mdp.examples import outcomes, random_mdp, read_json, reference_case, reference_folders
from tests.mdp.plain import Plain

NAMES = "reward_min", "reward_exploration", "reward_optimal"


def needle(horizon):
    """Only action 0 at every step is rewarded."""
    transitions = np.full((horizon, 2), END)
    transitions[:-1, 0] = np.arange(1, horizon)
    rewards = np.zeros((horizon, 2))
    rewards[-1, 0] = 1
    return MDP(transitions, rewards, horizon=horizon)


def assert_same(ours, theirs, place, rel=1e-9):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            assert_same(ours[key], theirs[key], f"{place} {key}", 1e-6 if key == "greedy_returns" else rel)
    else:
        assert np.array(ours, float) == approx(np.array(theirs, float), rel=rel, abs=0, nan_ok=True), place


def test_the_reference_analyses(reference):
    for folder in reference_folders(reference, "analyzed.json"):
        analysis, theirs = analyze(*reference_case(folder), max_k=1), read_json(folder / "analyzed.json")
        values = read_json(folder / "values.json")
        assert_same(*([get(name) for name in NAMES] for get in (vars(analysis).get, values.get)), folder.name)
        if folder.name == "rounding_tie":  # their k = 1 rests on a gap that is only a rounding error
            results = theirs["effective_horizon_results"]
            first = {key: results[key].pop(0) for key in ("ks", "ms", "gaps", "vars")}
            assert (theirs["min_k"], first["ks"], first["gaps"] < 1e-14) == (1, 1, True)
            theirs["min_k"] = 2
        assert_same(outputs.jsonable(outputs.analyzed(analysis)), theirs, folder.name)


def test_the_reference_sticky_analyses(reference):
    name = "analyzed_sticky_0.25.json"
    for folder in reference_folders(reference, name):
        ours = outputs.of_sticky_analysis(StickyAnalysis(reference_case(folder)[0])).files[f"_{name}"]
        assert_same(ours, read_json(folder / name), folder.name)


def test_the_reference_return_distributions(reference):
    for folder in reference_folders(reference, "values.json"):
        mdp, policy = reference_case(folder)
        (returns, chances), theirs = return_distribution(mdp, policy), read_json(folder / "values.json")
        order = np.argsort(theirs["start_return_values"])
        assert returns == approx(np.array(theirs["start_return_values"])[order], abs=1e-4)
        rel = 1e-9 if policy is None else 1e-6  # a policy's float32 rows do not quite add up to 1
        assert chances == approx(np.array(theirs["start_return_probs"])[order], rel=rel, abs=0)


@given(st.integers(0, 10**6), st.integers(1, 3), st.booleans(), st.booleans())
def test_values_and_lookaheads_follow_their_definitions(seed, branches, copies, with_policy):
    mdp, policy = random_mdp(seed, outcomes=branches, copies=copies), None
    if with_policy:
        policy = np.random.default_rng(seed).random((4, 8, 3)) * np.vstack([mdp.legal, [1, 1, 1]])
        policy /= policy.sum(axis=2, keepdims=True)
    analysis, plain = analyze(mdp, policy), Plain(mdp, policy)
    assert [getattr(analysis, name) for name in NAMES] == approx(
        [plain.value(f, 0, 0) for f in (min, sum, max)]
    )
    assert (analysis.k_min, analysis.epw) == (plain.least_k(True), plain.least_k(False))
    assert analysis.greedy_returns[analysis.k_min - 1] == approx(analysis.reward_optimal, abs=1e-3)
    assert analysis.stochastic_effective_horizon == approx(plain.stochastic_horizon())
    assert mdp.deterministic or analysis.effective_horizon == analysis.stochastic_effective_horizon

    pairs, states = np.zeros((4, 7, 3)), np.zeros((5, 8))
    states[0, 0] = 1
    for t, s, a in np.ndindex(pairs.shape):
        pairs[t, s, a] = states[t, s] * plain.pi(t, s, a) * mdp.legal[s, a]
        for successor, _, probability in outcomes(mdp, s, a):
            states[t + 1, successor] += pairs[t, s, a] * probability
    tables = [reduce(table, axis=0) for table in (states[:4, :7], pairs) for reduce in (np.max, np.sum)]
    assert analysis.occupancy == approx([table[table > 0].min() for table in tables])


def test_the_figures_of_a_needle():
    analysis = analyze(needle(6))
    assert (analysis.k_min, analysis.epw, analysis.reward_optimal_probability) == (1, 6, 2**-6)
    assert analysis.covering_length == approx((math.log(2) * 32, math.log(24) * 64))
    assert analysis.stochastic_effective_horizon == approx(6)
    steps = {name: 10**value for name, value in analysis.log10_bounds.items()}
    expected = {"worst_case": 6 * 32, "covering_length": 6 * 64 * math.log(24), "epw": 36 * 64, "ucb": 72}
    assert steps == approx(expected | {"effective_horizon": 36 * 2**analysis.effective_horizon})


def test_one_action_or_no_reward_leaves_nothing_to_learn():
    for mdp in MDP([[0]], [[1]], horizon=5), MDP([[0, END]], [[0, 0]], horizon=5):
        analysis = analyze(mdp)
        assert (analysis.k_min, analysis.epw, analysis.effective_horizon, analysis.rollouts(1)) == (
            1,
            1,
            1,
            1,
        )


def test_underflow_is_reported():
    with pytest.warns(GameWarning, match="exploration values underflow"):
        analysis = analyze(needle(1100))
    with pytest.warns(GameWarning, match="occupancies underflow"):
        assert analysis.covering_length == (math.inf, math.inf)


def test_rewards_below_the_tolerance_are_reported():
    with pytest.warns(GameWarning, match="scale them up"):
        analysis = analyze(MDP([[0, END]], [[1e-40, 1]], horizon=2))
    with pytest.raises(LimitError, match="orders of magnitude"):
        analysis.rollouts(1)


def test_what_cannot_be_analysed_is_refused():
    with pytest.raises(InputError, match="no horizon"):
        analyze(MDP([[0]], [[1]]))
    with pytest.raises(InputError, match="need a deterministic MDP"):
        analyze(random_mdp(0, outcomes=2)).rollouts(1)
    with pytest.raises(InputError, match=r"policy has shape \(4, 6, 3\), but must have shape \(4, 8, 3\)"):
        analyze(random_mdp(0), np.full((4, 6, 3), 1 / 3))
    with pytest.raises(InputError, match="k is 30"):
        analyze(random_mdp(0), max_k=30)


def test_a_policy_may_leave_out_the_end_or_the_steps():
    mdp, table = random_mdp(0), np.random.default_rng(0).dirichlet([1, 1, 1], (4, 8))
    full, without_end = analyze(mdp, table), analyze(mdp, table[:, :-1])
    assert full.reward_exploration == without_end.reward_exploration
    repeated, stationary = analyze(mdp, table[[0] * 4]), analyze(mdp, table[0, :-1])
    assert repeated.reward_exploration == stationary.reward_exploration != full.reward_exploration
