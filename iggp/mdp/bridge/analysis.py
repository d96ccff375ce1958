"""BRIDGE's analyses of an MDP. Each figure is worked out when it is first asked for.

>>> analysis = analyze(MDP([[1, -1], [-1, -1]], [[0, 1], [2, -10]], horizon=2))
>>> analysis.reward_optimal, analysis.k_min, analysis.epw
(2.0, 2, 2)
"""

import math
import sys
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gdl import GameWarning
from iggp.mdp.arrays import Floats
from iggp.mdp.bridge import failure, lookahead, rollouts
from iggp.mdp.bridge.lookahead import QTable, Rollouts
from iggp.mdp.bridge.occupancy import Occupancy, least_occupancy
from iggp.mdp.npz import load
from iggp.mdp.solving.sticky import count_sticky_states, with_sticky_actions
from iggp.mdp.solving.unrolled import iterate_values, optimal_probability, unroll
from iggp.mdp.table import EPSILON, MDP
from iggp.runtime.errors import InputError

USUAL_SEQUENCES = 1000
"""By default, k runs as far as A^k stays within this."""
MAX_SEQUENCES = 1_000_000


class Analysis:
    """The figures of one MDP under one exploration policy, named as the columns of `summary.csv`."""

    def __init__(self, mdp: MDP, policy: ArrayLike | None = None, max_k: int | None = None) -> None:
        self.mdp = mdp
        self.lookaheads, self._every_k = lookaheads(mdp, max_k), max_k is not None
        self._unrolled = unroll(mdp, policy)
        self._first = self._unrolled._replace(rewards=self._first_rewards())
        self._values = iterate_values(self._first)
        self._rollouts: dict[int, int | None] = {}
        self.reward_optimal, self.reward_min, self.reward_exploration = (
            float(v[0]) for v in self._values[:3]
        )
        if _has_tiny(self._values.exploration, sys.float_info.min):
            _warn_of_underflow("exploration values", "k_min and the effective horizon may be too high")
        if _has_tiny(mdp.rewards, 5 * EPSILON):
            advice = f"some rewards are so small that returns within {EPSILON} count as equal: scale them up"
            warnings.warn(advice, GameWarning, stacklevel=2)

    def _first_rewards(self) -> Floats:
        """The mean rewards of value iteration and of Q^1."""
        return self.mdp.expected_rewards

    def _tables(self, values: Floats) -> Iterator[QTable]:
        return lookahead.q_tables(self._unrolled, QTable(self._first, values))

    @property
    def all_policies_equal(self) -> bool:
        """Whether every policy is optimal, as when no reward lies within the horizon.

        There is then nothing to learn: the lookaheads and horizons are 1, which says nothing of how hard the task is.
        """
        return self._values.all_policies_equal

    @cached_property
    def reward_optimal_probability(self) -> float:
        return optimal_probability(self._unrolled, self._values.good)

    @cached_property
    def k_min(self) -> int:
        """How many steps of lookahead make greedy play on the exploration policy's values optimal."""
        first = QTable(self._first, self._values.exploration)
        return lookahead.least_lookahead(self._unrolled, first, self._values.good)

    @cached_property
    def epw(self) -> int:
        """The effective planning window: how many steps of lookahead do so on the rewards alone."""
        transitions = self.mdp.outcomes.states
        return lookahead.planning_window(self._unrolled, transitions, self._first.rewards, self._values.good)

    @cached_property
    def greedy_returns(self) -> list[float]:
        """The return of the worst greedy policy with a lookahead of 1 to 5 steps."""
        return lookahead.greedy_returns(self._tables(self._values.exploration), 5)

    @cached_property
    def approximate_k_min(self) -> int | None:
        """The least lookahead, up to 5, whose greedy return is 95% of the way from the worst to the best."""
        enough = self.reward_min + 0.95 * (self.reward_optimal - self.reward_min) - 1e-9
        return next((k for k, value in enumerate(self.greedy_returns, 1) if value >= enough), None)

    @cached_property
    def stochastic_effective_horizon(self) -> float:
        return lookahead.stochastic_horizon(self._unrolled, self._values)

    @cached_property
    def occupancy(self) -> Occupancy:
        occupancy = least_occupancy(self._unrolled)
        if occupancy.min_state_action_occupancy < sys.float_info.min:
            _warn_of_underflow("occupancies", "they count as 0, and the covering length as infinite")
        return occupancy

    @property
    def covering_length(self) -> tuple[float, float]:
        """Lower and upper bounds on the episodes that try every pair with probability 1/2."""
        _, _, peak, total = self.occupancy
        if peak == 0:
            return math.inf, math.inf
        return math.log(2) / (2 * total), math.log(2 * int(self.mdp.legal_counts.sum())) / peak

    @cached_property
    def _simple(self) -> tuple[float, list[Rollouts]]:
        self._check_deterministic()
        return lookahead.simple_horizon(self._unrolled, self._values)

    @property
    def effective_horizon_simple(self) -> float:
        """The upper bound on the effective horizon that needs only gaps and ranges."""
        return self._simple[0]

    @property
    def simple_rollouts(self) -> list[Rollouts]:
        return self._simple[1]

    @cached_property
    def _problem(self) -> failure.Problem:
        self._check_deterministic()
        return failure.prepare(self._unrolled, self._values)

    def rollouts(self, k: int) -> int | None:
        """How many rollouts the tighter bound proves enough for GORP with lookahead k, if any number is."""
        if k not in self._rollouts:
            self._rollouts[k] = rollouts.rollouts_needed(self._problem, lookaheads(self.mdp, k)[-1])
        return self._rollouts[k]

    def horizon_of(self, k: int, m: int | None) -> float:
        return math.inf if m is None else k + lookahead.log_actions(self._unrolled, m)

    @cached_property
    def rollouts_by_k(self) -> dict[int, int | None]:
        """Unless `max_k` was given, a k is left out if its search is slow and cannot lower the bound."""
        found, best = {}, math.inf
        for k in self.lookaheads:
            if (
                self._every_k
                or rollouts.is_quick(self._problem, k)
                or rollouts.may_lower(self._problem, k, best)
            ):
                found[k] = self.rollouts(k)
                best = min(best, self.horizon_of(k, found[k]))
        return found

    @cached_property
    def effective_horizon(self) -> float:
        """The least of the upper bounds."""
        best = round(self.effective_horizon_simple, 2)
        for k in self.lookaheads:
            if k in self._rollouts or (k < best and rollouts.may_lower(self._problem, k, best)):
                best = min(best, self.horizon_of(k, self.rollouts(k)))
        return best

    @property
    def log10_bounds(self) -> dict[str, float]:
        """Upper bounds on the steps needed to learn an optimal policy, as logarithms: they can be huge."""
        mdp = self.mdp
        steps, actions = math.log10(mdp.steps), math.log10(mdp.num_actions)
        horizon = self.effective_horizon if mdp.deterministic else math.nan
        return {
            "effective_horizon": 2 * steps + horizon * actions,
            "worst_case": steps + math.log10((mdp.num_actions**mdp.steps + 1) // 2),
            "covering_length": steps + math.log10(self.covering_length[1]),
            "epw": 2 * steps + self.epw * actions,
            "ucb": steps + math.log10(int(mdp.legal_counts.sum())),
        }

    def _check_deterministic(self) -> None:
        if not self.mdp.deterministic:
            raise InputError("the bounds on the effective horizon need a deterministic MDP")


class StickyAnalysis(Analysis):
    """The figures of an MDP whose actions stick, under uniform exploration."""

    def __init__(self, mdp: MDP, probability: float = 0.25) -> None:
        self.base, self.probability = mdp, probability
        self.num_states = count_sticky_states(mdp, unroll(mdp))
        super().__init__(with_sticky_actions(mdp, probability))

    def _first_rewards(self) -> Floats:
        """BRIDGE's figures hold each outcome's share of the reward as a float32."""
        if not self.base.deterministic:
            return self.mdp.expected_rewards
        _, rewards, chances = self.mdp.outcomes
        shares = (np.multiply(chances[:, :, i], rewards[:, :, i]).astype(np.float32) for i in range(2))
        return np.asarray(np.add(*shares, dtype=np.float64))


def analyze(mdp: MDP | str | Path, policy: ArrayLike | None = None, max_k: int | None = None) -> Analysis:
    """Analyse an MDP or its file. `policy` is an exploration policy in BRIDGE's layout; by default it is uniform."""
    return Analysis(mdp if isinstance(mdp, MDP) else load(mdp), policy, max_k)


def lookaheads(mdp: MDP, max_k: int | None = None) -> range:
    """The values of k to try."""
    actions = max(2, mdp.num_actions)
    if max_k is None:
        return range(1, max(1, int(math.log(USUAL_SEQUENCES + 0.5, actions))) + 1)
    if not 1 <= max_k <= math.log(MAX_SEQUENCES + 0.5, actions):
        raise InputError(
            f"k is {max_k}, but must be at least 1, and give at most {MAX_SEQUENCES:,} sequences"
        )
    return range(1, max_k + 1)


def _has_tiny(values: Floats, bound: float) -> bool:
    return bool(((values != 0) & (values > -bound) & (values < bound)).any())


def _warn_of_underflow(what: str, effect: str) -> None:
    warnings.warn(f"some {what} underflow float64 (below 1e-308): {effect}", GameWarning, stacklevel=3)
