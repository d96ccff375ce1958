import itertools

import numpy as np
import pytest

from iggp.mdp import MDP, StickyAnalysis, analyze
from iggp.mdp.bridge import gap_bounds, lookahead, q_tables
from iggp.mdp.bridge.q_tables import QTable
from tests.mdp.examples import cyclic


def tightrope(horizon):
    """The rope pays a little more a step than the road, which shows only if one looks nearly to the end."""
    return MDP([[1, 2], [1, 1], [2, -1]], [[0, 0], [1, 1], [1 + 4 / horizon, 0]], horizon=horizon)


def every_table(mdp, first, good, wide):
    return zip(range(1, mdp.horizon), q_tables.all_tables(mdp, first), strict=False)


def figures(mdp):
    analysis = analyze(mdp)
    return analysis.k_min, analysis.effective_horizon_simple, analysis.simple_rollouts


def test_skipping_lookaheads_changes_no_figure(monkeypatch):
    mdps = [cyclic(seed, 120) for seed in range(60)] + [tightrope(120)]
    quick = list(map(figures, mdps))
    for module in lookahead, gap_bounds:
        monkeypatch.setattr(module, "candidate_tables", every_table)
    assert quick == list(map(figures, mdps))


@pytest.mark.parametrize("kind", [analyze, StickyAnalysis])
def test_the_planning_window_is_that_of_the_tables_by_node(kind):
    for seed in range(30):
        analysis = kind(cyclic(seed, 40))
        first = QTable(analysis._first, np.zeros_like(analysis._values.optimal))
        assert analysis.epw == lookahead.least_lookahead(analysis._unrolled, first, analysis._values.good)


def test_the_sweeps_do_not_grow_with_the_horizon(monkeypatch):
    def sweeps(horizon):
        count, back_up = itertools.count(), q_tables.back_up
        with monkeypatch.context() as patch:
            patch.setattr(q_tables, "back_up", lambda *arguments: (next(count), back_up(*arguments)))
            analysis = analyze(tightrope(horizon))
            assert horizon - 6 < analysis.k_min <= analysis.effective_horizon_simple
        return next(count)

    assert sweeps(1000) < 1.5 * sweeps(100)


@pytest.mark.parametrize("seed", range(24))
def test_skipping_refuted_lookaheads_keeps_a_stochastic_k_min(seed):
    analysis = StickyAnalysis(cyclic(seed, 45))
    tables = zip(range(1, 45), q_tables.all_tables(analysis._unrolled, analysis._q1), strict=False)
    passing = (k for k, table in tables if q_tables.greedy_is_optimal(table, analysis._values.good))
    assert analysis.k_min == next(passing, 45)
