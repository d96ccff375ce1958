import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from gdl import GameWarning
from iggp.mdp import MDP, analyze
from iggp.mdp.bridge import returns
from iggp.mdp.bridge.gorp_bounds import failure_probability as failure
from iggp.mdp.solving.unrolled import iterate_values, unroll
from tests.mdp import plain
from tests.mdp.examples import random_mdp, read_json, reference_case, reference_folders

CHANGED_BY_THE_FIXES = {
    ("dense_k2_tenths", 2),
    ("float_tenths", 1),
    ("float_tenths", 2),
    ("repo_freeway", 1),
    ("repo_maze", 1),
    ("sparse_binary", 1),
    ("sparse_binary_x100", 1),
    ("sparse_binary_x100", 2),
}


def test_the_reference_bounds_differ_only_by_the_two_fixes(reference):
    changed = set()
    for folder in reference_folders(reference, "gorp_bounds.json"):
        mdp, policy = reference_case(folder)
        analysis = analyze(mdp, policy)
        for key, result in read_json(folder / "gorp_bounds.json")["k_results"].items():
            k, steps = int(key), result["sample_complexity"]
            ours, theirs = analysis.rollouts(k), steps and steps // (mdp.horizon**2 * mdp.num_actions**k)
            if ours != theirs:
                changed.add((folder.name, k))
                for m, faults in (ours, False), (theirs, True):
                    bounds = [
                        plain.failure_bound(mdp, policy, k, n, faults) for n in (m, math.floor(0.98 * m))
                    ]
                    assert bounds[0] <= 0.5 < bounds[1], (folder.name, k, faults)
    assert changed == CHANGED_BY_THE_FIXES


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 5]), st.sampled_from([1, 7, 45, 900]), st.booleans())
def test_the_failure_bound_follows_its_formulas(seed, k, m, binary):
    mdp = random_mdp(seed, copies=True, states=9)
    if binary:
        mdp = mdp.replace(rewards=7 * (mdp.transitions == -1) * (mdp.rewards >= 0))
    unrolled = unroll(mdp)
    ours = failure.failure_bound(failure.scale(unrolled, iterate_values(unrolled)), k, float(m))
    assert ours == approx(plain.failure_bound(mdp, None, k, m), abs=1e-4)


@given(st.integers(0, 10**6))
def test_skipping_searches_does_not_change_the_horizon(seed):
    mdp = random_mdp(seed, states=12, horizon=7)
    quick, full = analyze(mdp), analyze(mdp)
    horizons = [full.horizon_of(k, full.rollouts(k)) for k in full.lookaheads]
    assert quick.effective_horizon == min(round(full.effective_horizon_simple, 2), *horizons)


def test_the_bound_does_not_depend_on_the_unit_of_binary_rewards(reference):
    one, hundred = (
        analyze(*reference_case(reference / "bridge" / f"sparse_binary{x}")) for x in ("", "_x100")
    )
    assert one.rollouts_by_k == hundred.rollouts_by_k


def test_too_many_returns_leave_nearly_the_same_bound(monkeypatch):
    mdp = MDP([[1, 2], [3, 3], [3, 3], [3, 3]], [[0, 0], [2, 2], [1, 1], [0, 5]], horizon=6)
    tight = analyze(mdp).rollouts(1)
    monkeypatch.setattr(returns, "MAX_ATOMS", 3)
    with pytest.warns(GameWarning, match="too many distinct returns"):
        assert tight <= analyze(mdp).rollouts(1) <= 1.1 * tight
