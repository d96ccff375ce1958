"""The analyses written straight from their definitions, with no thought for speed: the tests' independent answers."""

import itertools
from functools import cache

import numpy as np
from scipy.optimize import linprog
from scipy.special import ndtr, ndtri
from scipy.stats import binom

from iggp.mdp import END
from tests.mdp.examples import outcomes

EPSILON = 1e-4
GRID = np.arange(1, 101) / 100


class Plain:
    """Recursion over (step, state), with steps counted from 0."""

    def __init__(self, mdp, policy=None):
        self.mdp, self.policy = mdp, policy
        for name in "value", "q", "lookahead", "returns":
            setattr(self, name, cache(getattr(self, name)))

    def over(self, t, s):
        return s == END or t >= self.mdp.horizon

    def actions(self, s):
        return range(self.mdp.legal_counts[s])

    def pi(self, t, s, a):
        return 1 / self.mdp.legal_counts[s] if self.policy is None else float(self.policy[t, s, a])

    def q(self, kind, t, s, a):
        return sum(p * (r + self.value(kind, t + 1, n)) for n, r, p in outcomes(self.mdp, s, a))

    def value(self, kind, t, s):
        """`kind` is max, min, or sum for the exploration policy."""
        if self.over(t, s):
            return 0.0
        if kind is not sum:
            return kind(self.q(kind, t, s, a) for a in self.actions(s))
        mean = sum(self.pi(t, s, a) * self.q(sum, t, s, a) for a in self.actions(s))
        return min(max(mean, self.value(min, t, s)), self.value(max, t, s))

    def good(self, t, s, a):
        return self.q(max, t, s, a) >= self.value(max, t, s) - EPSILON

    def lookahead(self, exploring, k, t, s, a):
        def best(n):
            if self.over(t + 1, n) or k == 1:
                return self.value(sum, t + 1, n) * exploring
            return max(self.lookahead(exploring, k - 1, t + 1, n, b) for b in self.actions(n))

        return sum(p * (r + best(n)) for n, r, p in outcomes(self.mdp, s, a))

    def passes(self, exploring, k, t=0, s=0):
        if self.over(t, s):
            return True
        row = [self.lookahead(exploring, k, t, s, a) for a in self.actions(s)]
        return all(
            self.good(t, s, a)
            and all(self.passes(exploring, k, t + 1, n) for n, _, _ in outcomes(self.mdp, s, a))
            for a in self.actions(s)
            if row[a] >= max(row) - 1e-9 * abs(max(row))
        )

    def stochastic_horizon(self):
        nodes, layer = [], {0}
        for t in range(self.mdp.horizon):
            nodes += [(t, s) for s in layer]
            layer = {n for s in layer for a in self.actions(s) for n, _, _ in outcomes(self.mdp, s, a)} - {
                END
            }

        def horizon(k):
            rows = [[self.lookahead(True, k, t, s, a) for a in self.actions(s)] for t, s in nodes]
            gaps = [max(row) - q for row in rows for q in row if q < max(row) - 1e-9 * abs(max(row))]
            spread = self.value(max, 0, 0) - self.value(min, 0, 0)
            return k + np.log(max(1, spread / min(gaps, default=np.inf)) ** 2) / np.log(self.mdp.num_actions)

        return min(horizon(k) for k in range(1, self.mdp.horizon + 1) if self.passes(True, k))

    def least_k(self, exploring):
        return next(k for k in itertools.count(1) if self.passes(exploring, k))

    def returns(self, t, s):
        if self.over(t, s):
            return {0.0: 1.0}
        mixture = {}
        for a in self.actions(s):
            for later, p in self.returns(t + 1, self.mdp.transitions[s, a]).items():
                total = round(later + self.mdp.rewards[s, a], 5)
                mixture[total] = mixture.get(total, 0) + p * self.pi(t, s, a)
        return mixture

    def moments(self, t, s):
        x, p = np.array(list(self.returns(t, s).items())).T
        distance = np.abs(x - np.average(x, weights=p)) * (len(x) > 1)
        return np.sqrt(np.average(distance**2, weights=p)), np.average(distance**3, weights=p)


def failure_bound(mdp, policy, k, m, faults=False):
    """With `faults`, as BRIDGE's software has it: moments of unscaled rewards, and no bin for a count of 0."""
    least = np.float32(min([1, *mdp.rewards[mdp.rewards > 0]]))
    rewards = (np.float32(mdp.rewards) * np.round(1 / least)).astype(float)
    top = Plain(mdp.replace(rewards=rewards)).value(max, 0, 0)
    binary = top > 0 and set(rewards.flat) <= {0, top}
    plain = Plain(mdp.replace(rewards=rewards / top if binary else rewards), policy)
    moments = cache((Plain(mdp, policy) if faults else plain).moments)

    def describe(t, s, sequence):
        reward = 0
        for a in sequence:
            if not plain.over(t, s):
                t, s, reward = t + 1, mdp.transitions[s, a], reward + plain.mdp.rewards[s, a]
        return *(reward + plain.value(kind, t, s) for kind in (sum, max, min)), *moments(t, s)

    @cache
    def failure(t, s):
        if plain.over(t, s):
            return 0.0
        actions = range(mdp.num_actions)
        costs = [failure(t + 1, mdp.transitions[s, a]) if plain.good(t, s, a) else 1.0 for a in actions]
        if min(costs) == max(costs):
            return costs[0]
        sequences = list(itertools.product(actions, repeat=k))
        q, high, low, sigma, rho = np.array([describe(t, s, sequence) for sequence in sequences]).T
        bounds = [bennett(q, high, low, m)]
        if len(q) <= 100:
            bounds += [bernstein(q, high, low, m), berry_esseen(q, sigma, rho, m)]
        if binary and k == 1 and m <= 10**6:
            bounds.append(binomial(q, m, first_cut=0 if faults else -1))
        return min(1, *(worst_mean(np.repeat(costs, len(q) // len(costs)), *pair) for pair in bounds))

    with np.errstate(all="ignore"):
        return failure(0, 0)


def worst_mean(costs, lower, upper):
    upper = np.minimum(1, upper + max(0, 1 - upper.sum()))
    rough = min(upper @ costs, costs.max())
    if rough - lower @ costs <= 0.01:
        return rough
    p = lower.copy()
    for i in np.argsort(-costs):
        p[i] += max(0, min(upper[i] - lower[i], 1 - p.sum()))
    return p @ costs


def others(factors):
    """From factors[i, j, slice], the product over j other than i."""
    return np.where(np.eye(len(factors), dtype=bool)[:, :, None], 1, factors).prod(axis=1)


def bennett(q, high, low, m):
    def tail(v, x):
        y = b * x / v
        return np.where(x <= 0, 1, np.where(v == 0, 0, np.exp(-m * v / b**2 * ((1 + y) * np.log1p(y) - y))))

    b, below = high - low, q[q < q.max() - EPSILON]
    if len(below) == 0:
        return np.zeros(len(q)), np.ones(len(q))
    theta = (q.max() + below.max()) / 2
    fall = tail((q - low) * b, q.max() - theta)[q == q.max()].prod()
    return np.zeros(len(q)), 1 - (1 - tail((high - q) * (q - low), theta - q)) * (1 - fall)


def bernstein(q, high, low, m):
    q, b, v = q[:, None], (high - low)[:, None], ((high - q) * (q - low))[:, None]

    def width(delta):
        rate = -np.log(delta.round(2)) / m
        return np.where(v == 0, 0, (b * rate + np.sqrt((b * rate) ** 2 + 18 * v * rate)) / 3)

    def tail(x):
        return np.where(x <= 0, 1, np.where(b == 0, 0, np.exp(-m * x**2 / (2 * (v + b * x / 3)))))

    lower = others(1 - tail((q - width(GRID - 0.01))[:, None] - q))
    return lower.mean(axis=1), others(tail(q - (q + width(1 - GRID))[:, None])).mean(axis=1)


def berry_esseen(q, sigma, rho, m):
    q, sigma, rho = q[:, None], sigma[:, None], rho[:, None]
    constant = np.minimum(0.33554 * (rho + 0.415 * sigma**3), 0.3328 * (rho + 0.429 * sigma**3))
    error, scale = np.where(sigma == 0, 0, constant / sigma**3 / m**0.5), sigma / m**0.5

    def cdf(x):
        return np.where(sigma == 0, x[:, None] >= q, ndtr((x[:, None] - q) / scale))

    def inverse(p):
        return np.where(p <= 0, -np.inf, np.where(p >= 1, np.inf, q + scale * ndtri(p)))

    lower = others(np.maximum(0, cdf(inverse(GRID - 0.01 - error) - 1e-8) - error))
    return lower.mean(axis=1), others(np.minimum(1, cdf(inverse(GRID + error)) + error)).mean(axis=1)


def binomial(q, m, first_cut):
    q, g = q[:, None], GRID[:-1]
    if m >= 30:
        cuts = np.floor(m * q + np.sqrt(m * q * (1 - q)) * ndtri(g)).clip(0, m)
    else:
        cdf = binom.cdf(np.arange(m + 1), m, q)[:, :, None]
        cuts = np.where(g < 0.5, ((cdf <= g).sum(axis=1) - 1).clip(0), (cdf < g).sum(axis=1))
    cuts = np.sort(np.hstack([cuts, np.tile([first_cut, 0, m], (len(q), 1))]))
    distinct, places = np.unique(cuts, return_inverse=True)
    cdfs = binom.cdf(distinct, m, q)[:, places].swapaxes(0, 1)
    masses, products = np.diff(np.einsum("iig->ig", cdfs)), others(cdfs)
    return (masses * products[:, :-1]).sum(axis=1), (masses * products[:, 1:]).sum(axis=1)


def matrix_value(payoffs):
    """The value of a zero-sum matrix game, by SciPy's linear programming."""
    rows, columns = payoffs.shape
    limits = np.c_[payoffs, -np.ones(rows)], np.zeros(rows), [[1] * columns + [0]], [1]
    return linprog([0] * columns + [1], *limits, bounds=[(0, 1)] * columns + [(None, None)]).fun
