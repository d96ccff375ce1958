import numpy as np
from pytest import approx
from scipy.special import ndtr, ndtri
from scipy.stats import binom

from iggp.mdp.bridge.gorp_bounds import distributions


def test_the_distributions_agree_with_scipy():
    z = np.linspace(-15, 15, 601)
    assert list(map(distributions.normal_cdf, z)) == approx(ndtr(z), abs=2e-7)
    assert list(map(distributions.decay, z * z)) == approx(np.exp(-z * z), abs=1e-7)
    p = ndtr(z[abs(z) < 8])
    assert list(map(distributions.normal_quantile, p)) == approx(ndtri(p), abs=2e-4)
    for trials, chance in (1, 0.5), (29, 0.01), (10**6, 0.3), (10**6, 1e-7), (50, 0.999), (9, 0.0), (9, 1.0):
        first, cdf = distributions.binomial_cdf(trials, chance)
        assert cdf == approx(binom.cdf(first + np.arange(len(cdf)), trials, chance), abs=1e-8)
