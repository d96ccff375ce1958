import numpy as np
from pytest import approx

from iggp.mdp.bridge import returns
from iggp.mdp.solving.unrolled import unroll
from tests.mdp.examples import cyclic


def test_moments_that_are_not_listed_are_bounded(monkeypatch):
    mdp = unroll(cyclic(3, 30))
    listed = returns.moments(mdp)
    monkeypatch.setattr(returns, "MAX_ATOMS", 3)
    bounded = returns.moments(mdp)
    assert (listed.exact, bounded.exact) == (True, False)
    assert bounded.table[:, 0] == approx(listed.table[:, 0])
    assert (bounded.table[:, 1] >= listed.table[:, 1] - 1e-9).all()
    assert bounded.table[0, 1] / listed.table[0, 1] == approx(np.sqrt(3 * np.pi / 8), abs=0.02)  # a normal's
