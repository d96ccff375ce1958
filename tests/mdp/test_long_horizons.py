import itertools

import numpy as np
import pytest
from pytest import approx

from iggp.mdp import MDP, StickyAnalysis, analyze
from iggp.mdp.bridge import lookahead, returns
from iggp.mdp.bridge.lookahead import QTable
from iggp.mdp.solving.unrolled import unroll


def cyclic(seed, horizon, states=40):
    rng = np.random.default_rng(seed)
    shape = states, 2 + seed % 2
    rewards = rng.integers(3, size=shape) * (rng.random(shape) < (1, 0.1, 0.4)[seed % 3])
    return MDP(rng.integers(-(seed % 5 == 0), states, size=shape), rewards, horizon=horizon)


def tightrope(horizon):
    """The rope pays a little more a step than the road, which shows only if one looks nearly to the end."""
    return MDP([[1, 2], [1, 1], [2, -1]], [[0, 0], [1, 1], [1 + 4 / horizon, 0]], horizon=horizon)


def every_table(mdp, first, good, wide):
    return zip(range(1, mdp.horizon), lookahead.q_tables(mdp, first), strict=False)


def figures(mdp):
    analysis = analyze(mdp)
    return analysis.k_min, analysis.effective_horizon_simple, analysis.simple_rollouts


def test_skipping_lookaheads_changes_no_figure(monkeypatch):
    mdps = [cyclic(seed, 120) for seed in range(60)] + [tightrope(120)]
    quick = list(map(figures, mdps))
    monkeypatch.setattr(lookahead, "_hopeful_tables", every_table)
    assert quick == list(map(figures, mdps))


@pytest.mark.parametrize("kind", [analyze, StickyAnalysis])
def test_the_planning_window_is_that_of_the_tables_by_node(kind):
    for seed in range(30):
        analysis = kind(cyclic(seed, 40))
        first = QTable(analysis._first, np.zeros_like(analysis._values.optimal))
        assert analysis.epw == lookahead.least_lookahead(analysis._unrolled, first, analysis._values.good)


def test_the_sweeps_do_not_grow_with_the_horizon(monkeypatch):
    def sweeps(horizon):
        count, back_up = itertools.count(), lookahead._back_up
        with monkeypatch.context() as patch:
            patch.setattr(lookahead, "_back_up", lambda *arguments: (next(count), back_up(*arguments)))
            analysis = analyze(tightrope(horizon))
            assert horizon - 6 < analysis.k_min <= analysis.effective_horizon_simple
        return next(count)

    assert sweeps(1000) < 1.5 * sweeps(100)


def test_moments_that_are_not_listed_are_bounded(monkeypatch):
    mdp = unroll(cyclic(3, 30))
    listed = returns.moments(mdp)
    monkeypatch.setattr(returns, "MAX_ATOMS", 3)
    bounded = returns.moments(mdp)
    assert (listed.exact, bounded.exact) == (True, False)
    assert bounded.table[:, 0] == approx(listed.table[:, 0])
    assert (bounded.table[:, 1] >= listed.table[:, 1] - 1e-9).all()
    assert bounded.table[0, 1] / listed.table[0, 1] == approx(np.sqrt(3 * np.pi / 8), abs=0.02)  # a normal's


@pytest.mark.parametrize("seed", range(24))
def test_skipping_refuted_lookaheads_keeps_a_stochastic_k_min(seed):
    analysis = StickyAnalysis(cyclic(seed, 45))
    tables = zip(range(1, 45), analysis._tables(analysis._values.exploration), strict=False)
    passing = (k for k, table in tables if lookahead._greedy_is_optimal(*table, analysis._values.good))
    assert analysis.k_min == next(passing, 45)
