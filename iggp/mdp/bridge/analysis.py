"""BRIDGE's analyses of an MDP. Each figure is worked out when it is first asked for.

>>> analysis = analyze(MDP([[1, -1], [-1, -1]], [[0, 1], [2, -10]], horizon=2))
>>> analysis.reward_optimal, analysis.k_min, analysis.epw
(2.0, 2, 2)
"""

import math
import sys
import warnings
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gdl import GameWarning
from iggp.mdp.bridge import gap_bounds, lookahead
from iggp.mdp.bridge.gorp_bounds import failure_probability, rollouts
from iggp.mdp.bridge.occupancy import Occupancy, least_occupancy
from iggp.mdp.bridge.q_tables import QTable, all_tables
from iggp.mdp.npz import load
from iggp.mdp.solving.sticky import count_sticky_states, with_sticky_actions
from iggp.mdp.solving.unrolled import iterate_values, optimal_probability, unroll
from iggp.mdp.table import EPSILON, MDP
from iggp.runtime import options
from iggp.runtime.arrays import Floats
from iggp.runtime.errors import InputError

USUAL_SEQUENCES = 1000
"""By default, k runs as far as A^k stays within this."""
MAX_SEQUENCES = 1_000_000


class Analysis:
    """The figures of one MDP under one exploration policy, named as the columns of `summary.csv`.

    Get one from `analyze`, whose arguments and errors it shares. `effective_horizon_simple` and the numbers of rollouts
    are about GORP, so reading them raises `InputError` if the MDP is stochastic.

    Attributes:
        mdp: The MDP.
        lookaheads: The values of k that are tried for the effective horizon.
        reward_min: The return of the worst policy.
        reward_exploration: The return of the exploration policy.
        reward_optimal: The return of the best policy.
    """

    def __init__(self, mdp: MDP, policy: ArrayLike | None = None, *, max_k: int | None = None) -> None:
        self.mdp = mdp
        self.lookaheads, self._every_k = lookaheads(mdp, max_k), max_k is not None
        self._unrolled = unroll(mdp, policy)
        self._first = self._unrolled._replace(rewards=self._first_rewards())
        self._values = iterate_values(self._first)
        self._rollouts: dict[int, int | None] = {}
        self.reward_optimal, self.reward_min = float(self._values.optimal[0]), float(self._values.worst[0])
        self.reward_exploration = float(self._values.exploration[0])
        self._q1 = QTable(self._first, self._values.exploration)
        if _has_tiny(self._values.exploration, sys.float_info.min):
            _warn_of_underflow("exploration values", "k_min and the effective horizon may be too high")
        if _has_tiny(mdp.rewards, 5 * EPSILON):
            advice = f"some rewards are so small that returns within {EPSILON} count as equal: scale them up"
            warnings.warn(advice, GameWarning, stacklevel=2)

    def _first_rewards(self) -> Floats:
        """The mean rewards of value iteration and of Q^1."""
        return self.mdp.expected_rewards

    @property
    def all_policies_equal(self) -> bool:
        """Whether every policy is optimal, as when no reward lies within the horizon.

        There is then nothing to learn: the lookaheads and horizons are 1, which says nothing of how hard the task is.
        """
        return self._values.all_policies_equal

    @cached_property
    def reward_optimal_probability(self) -> float:
        """The probability that the exploration policy takes only optimal actions."""
        return optimal_probability(self._unrolled, self._values.good)

    @cached_property
    def k_min(self) -> int:
        """How many steps of lookahead make greedy play on the exploration policy's values optimal."""
        return lookahead.least_lookahead(self._unrolled, self._q1, self._values.good)

    @cached_property
    def epw(self) -> int:
        """The effective planning window: how many steps of lookahead do so on the rewards alone."""
        transitions = self.mdp.outcomes.states
        return lookahead.planning_window(self._unrolled, transitions, self._first.rewards, self._values.good)

    @cached_property
    def greedy_returns(self) -> list[float]:
        """The return of the worst greedy policy with a lookahead of 1 to 5 steps."""
        return [lookahead.worst_greedy_return(*q) for q in islice(all_tables(self._unrolled, self._q1), 5)]

    @cached_property
    def stochastic_effective_horizon(self) -> float:
        """The stochastic effective horizon of Laidlaw, Zhu, Russell and Dragan (2024)."""
        return gap_bounds.stochastic_horizon(self._unrolled, self._q1, self._values, self.k_min)

    @cached_property
    def occupancy(self) -> Occupancy:
        """How rarely the exploration policy meets the rarest state and the rarest pair."""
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
    def _simple(self) -> tuple[float, list[gap_bounds.Rollouts]]:
        self._check_deterministic()
        return gap_bounds.simple_horizon(self._unrolled, self._values)

    @property
    def effective_horizon_simple(self) -> float:
        """The upper bound on the effective horizon that needs only gaps and ranges."""
        return self._simple[0]

    @property
    def simple_rollouts(self) -> list[gap_bounds.Rollouts]:
        """The rollouts that the simple bound proves enough, for each lookahead that it tried."""
        return self._simple[1]

    @cached_property
    def _scaled(self) -> failure_probability.ScaledMDP:
        self._check_deterministic()
        return failure_probability.scale(self._unrolled, self._values)

    def rollouts(self, k: int) -> int | None:
        """Find how many rollouts are enough for GORP, by the tighter bound.

        Args:
            k: GORP's lookahead.

        Returns:
            The number of rollouts m, or None if the bound proves no number to be enough.

        Raises:
            InputError: If the MDP is stochastic, or `k` is too large.
        """
        if k not in self._rollouts:
            self._rollouts[k] = rollouts.rollouts_needed(self._scaled, lookaheads(self.mdp, k)[-1])
        return self._rollouts[k]

    def horizon_of(self, k: int, m: int | None) -> float:
        """Convert a setting of GORP into a bound on the effective horizon.

        Args:
            k: The lookahead.
            m: The number of rollouts, or None if no number is enough.

        Returns:
            k + log_A m, or infinity if `m` is None.
        """
        return math.inf if m is None else k + gap_bounds.log_actions(self._unrolled, m)

    @cached_property
    def rollouts_by_k(self) -> dict[int, int | None]:
        """The `rollouts` of each lookahead.

        Unless `max_k` was given, a k is left out if its search is slow and cannot lower the bound.
        """
        found, best = {}, math.inf
        for k in self.lookaheads:
            is_wanted = self._every_k or rollouts.is_quick(self._scaled, k)
            if is_wanted or rollouts.may_lower(self._scaled, k, best):
                found[k] = self.rollouts(k)
                best = min(best, self.horizon_of(k, found[k]))
        return found

    @cached_property
    def effective_horizon(self) -> float:
        """The least of the upper bounds on the effective horizon, or in a stochastic MDP the stochastic one."""
        if not self.mdp.deterministic:
            return self.stochastic_effective_horizon
        best = round(self.effective_horizon_simple, 2)
        for k in self.lookaheads:
            if k in self._rollouts or (k < best and rollouts.may_lower(self._scaled, k, best)):
                best = min(best, self.horizon_of(k, self.rollouts(k)))
        return best

    @property
    def log10_bounds(self) -> dict[str, float]:
        """Upper bounds on the steps needed to learn an optimal policy, as logarithms: they can be huge.

        In a stochastic MDP the formulas are the same, but they are only measures of difficulty, and not proved.
        """
        mdp = self.mdp
        steps, actions = math.log10(mdp.steps), math.log10(mdp.num_actions)
        return {
            "effective_horizon": 2 * steps + self.effective_horizon * actions,
            "worst_case": steps + math.log10((mdp.num_actions**mdp.steps + 1) // 2),
            "covering_length": steps + math.log10(self.covering_length[1]),
            "epw": 2 * steps + self.epw * actions,
            "ucb": steps + math.log10(int(mdp.legal_counts.sum())),
        }

    def _check_deterministic(self) -> None:
        if not self.mdp.deterministic:
            raise InputError("the bounds on GORP's rollouts need a deterministic MDP")


class StickyAnalysis(Analysis):
    """The figures of an MDP with sticky actions, under uniform exploration.

    It has the attributes of `Analysis`. `num_states` is BRIDGE's count of the states with sticky actions.

    Args:
        mdp: An MDP with a horizon, and without sticky actions.
        probability: The probability that the last move is repeated in place of the chosen one.

    Raises:
        InputError: If the MDP has no horizon, or the probability is out of range.
        LimitError: If the MDP with sticky actions is too large.
    """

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


def analyze(mdp: MDP | str | Path, policy: ArrayLike | None = None, *, max_k: int | None = None) -> Analysis:
    """Analyse an MDP as BRIDGE does.

    Args:
        mdp: An MDP with a horizon, or the path of its file.
        policy: An exploration policy of shape (T, S + 1, A), (T, S, A) or (S, A). By default the legal actions are
            equally likely.
        max_k: The longest lookahead to try for the effective horizon. By default A^k runs up to 1,000.

    Returns:
        The analysis, whose figures are worked out when they are first read.

    Raises:
        InputError: If the MDP has no horizon, or the policy or `max_k` does not suit it.
        LimitError: If the MDP is too large once it is unrolled over its horizon.
    """
    return Analysis(mdp if isinstance(mdp, MDP) else load(mdp), policy, max_k=max_k)


def lookaheads(mdp: MDP, max_k: int | None = None) -> range:
    """Return the values of k to try in `mdp`, up to `max_k` if it is given. Raises `InputError` if that is too high."""
    actions = max(2, mdp.num_actions)
    if max_k is None:
        return range(1, max(1, int(math.log(USUAL_SEQUENCES + 0.5, actions))) + 1)
    options.checked("k", max_k, options.Count)
    if max_k > math.log(MAX_SEQUENCES + 0.5, actions):
        raise InputError(f"k is {max_k}, but must give at most {MAX_SEQUENCES:,} sequences")
    return range(1, max_k + 1)


def _has_tiny(values: Floats, bound: float) -> bool:
    return bool(((values != 0) & (values > -bound) & (values < bound)).any())


def _warn_of_underflow(what: str, effect: str) -> None:
    warnings.warn(f"some {what} underflow float64 (below 1e-308): {effect}", GameWarning, stacklevel=3)
