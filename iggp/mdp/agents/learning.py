"""Measured sample complexity: the median number of steps that a learner takes to find an optimal policy.

>>> from iggp.mdp import MDP
>>> learn(MDP([[1, -1], [-1, -1]], [[0, 1], [2, -10]], horizon=2), "ucb").best.reward
2.0
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from iggp.mdp.agents.deep.policies import TrainedPolicy
from iggp.mdp.bridge.analysis import lookaheads
from iggp.mdp.registry import DEFAULT_BUDGET, LEARNERS, Algorithm, look_up
from iggp.mdp.solving.unrolled import iterate_values, unroll
from iggp.mdp.table import EPSILON, MDP
from iggp.runtime import options
from iggp.runtime.arrays import Floats
from iggp.runtime.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Effort(options.CheckedRecord):
    """The budget and the other settings with which `learn` measures a learner. Give them by keyword.

    Raises:
        InputError: If a value has the wrong type, or is out of range.
    """

    budget: Annotated[int, Meta(ge=1, le=10**12)] = DEFAULT_BUDGET
    """The most steps that one run may take."""
    runs: options.Count | None = None
    """The number of runs of each setting. By default it is 25, or 5 for a learner with a network."""
    max_k: options.Count | None = None
    """The longest lookahead of GORP and SQIRL."""
    seed: options.NonNegative = 0
    """The same seed gives the same runs."""
    rank_by_best: bool = False
    """GORP ranks a sequence by its best return, and not by its mean."""
    discount: Annotated[float, Meta(gt=0, le=1)] = 1.0
    """What the networks train with. Returns are always reported without one."""
    reward_factor: Annotated[float, Meta(gt=0, le=1e300)] | None = None
    """What the networks divide the rewards by, if not the MDP's own `source.reward_factor`."""
    observe: str | None = None
    """What the networks see: "facts", "screen" or "state". By default it is the first of these that the MDP has."""


class Runs(NamedTuple):
    """Independent runs of a learner with one setting."""

    costs: Floats
    """The steps that each run took to learn an optimal policy, or infinity. The shape is (runs,)."""
    returns: Floats
    """The exact return of each run's last policy."""
    setting: dict[str, float]
    details: dict[str, object]
    """Anything else that the learner reports, by its key in BRIDGE's JSON files."""
    policies: Sequence[TrainedPolicy] = ()
    """What each run ended with, if the learner has a network."""

    @property
    def sample_complexity(self) -> float:
        """The median of the runs' costs."""
        return float(np.median(self.costs))

    @property
    def reward(self) -> float:
        """The median of the runs' final returns."""
        return float(np.median(self.returns))


class Measurement(NamedTuple):
    """The runs of each setting that was tried."""

    settings: list[Runs]
    all_policies_equal: bool = False
    """Whether every policy is optimal. If so there was nothing to learn, and the runs measure nothing."""

    @property
    def best(self) -> Runs:
        """The setting that needs the fewest steps, or failing that earns the most."""
        return min(self.settings, key=lambda runs: (runs.sample_complexity, -runs.reward))


def check_learner(name: str, *, deterministic: bool, has_policy: bool) -> Algorithm:
    """Return the learner of this `name`. Raises `InputError` if it is unknown, or cannot run on such a task."""
    learner = look_up("learner", name, LEARNERS)
    if has_policy and not learner.takes_policy:
        raise InputError(f"{name} cannot use an exploration policy")
    if learner.needs_determinism and not deterministic:
        causes = "no sticky actions, no chance, and no opponent that moves at random"
        raise InputError(f"{name} needs a deterministic MDP: {causes}")
    return learner


def learn(
    mdp: MDP, learner: str, effort: Effort | None = None, *, policy: ArrayLike | None = None
) -> Measurement:
    """Measure how many steps a learner takes to find an optimal policy.

    Args:
        mdp: An MDP with a horizon.
        learner: A name in `iggp.mdp.registry.LEARNERS`.
        effort: The budget and the other settings, by default `Effort()`.
        policy: An exploration policy as `analyze` takes it, for a learner that can use one.

    Returns:
        The runs of each setting that the learner tried.

    Raises:
        InputError: If the learner is unknown or does not suit the MDP, or the budget is too small for one run.
        LimitError: If the MDP is too large once it is unrolled over its horizon.
    """
    algorithm = check_learner(learner, deterministic=mdp.deterministic, has_policy=policy is not None)
    effort = effort or Effort()
    if effort.reward_factor:
        mdp = mdp.replace(source=mdp.source._replace(reward_factor=effort.reward_factor))
    task = LearningTask(mdp, effort, effort.runs or algorithm.runs, policy)
    return Measurement(resolve_name(algorithm.measure)(task), task.all_policies_equal)


class LearningTask:
    """What a learner is given: an MDP and its exploration `policy`, the `effort`, and how many `runs` to make."""

    def __init__(self, mdp: MDP, effort: Effort, runs: int, policy: ArrayLike | None) -> None:
        self.mdp, self.effort, self.runs, self.unrolled = mdp, effort, runs, unroll(mdp, policy)
        values = iterate_values(self.unrolled)
        self.optimum, self.all_policies_equal = float(values.optimal[0]), values.all_policies_equal

    def streams(self, *setting: int) -> list[np.random.Generator]:
        """Return a random stream for each run, which depends on the seed and on the numbers of the `setting`."""
        return np.random.default_rng([self.effort.seed, *setting]).spawn(self.runs)

    def judge(self, results: Sequence[tuple[float, float]], setting: dict[str, float]) -> Runs:
        """Return the runs of a `setting`, given the steps and the final return of each in `results`."""
        steps, returns = np.array(results, np.float64).T
        return Runs(np.where(returns >= self.optimum - EPSILON, steps, np.inf), returns, setting, {})

    def search(self, attempt: Callable[["LearningTask", int, int], Runs], branching: int) -> list[Runs]:
        """Return, for each lookahead k, the runs of `attempt(self, k, m)` with the least m that is enough.

        A run takes at most T^2 * branching^k * m steps. Raises `InputError` if the budget does not allow one.
        """
        mosts = self._most_episodes(branching)
        return [_fewest_episodes(partial(attempt, self, k), most, most) for k, most in mosts.items()]

    def search_from_below(
        self, attempt: Callable[["LearningTask", int, int], Runs], branching: int
    ) -> list[Runs]:
        """Do as `search` does, but start from m = 1 and not from the largest, which suits a slow learner."""
        mosts = self._most_episodes(branching)
        return [_fewest_episodes(partial(attempt, self, k), 1, most) for k, most in mosts.items()]

    def _most_episodes(self, branching: int) -> dict[int, int]:
        """The largest m that the budget allows, for each lookahead that it allows at all."""
        budget, steps = self.effort.budget, self.mdp.steps
        if budget < (least := steps**2 * branching):
            raise InputError(f"the budget is {budget:,} steps, but one run may need {least:,}")
        ks = lookaheads(self.mdp, self.effort.max_k)[:steps]
        return {k: most for k in ks if (most := budget // (steps**2 * branching**k))}


def _fewest_episodes(attempt: Callable[[int], Runs], first: int, most: int) -> Runs:
    """Double m from `first` until its runs mostly succeed, then bisect. If `most` is not enough, return its runs."""
    low, high, best = 0, first, attempt(first)
    while best.sample_complexity == np.inf and high < most:
        low, high = high, min(2 * high, most)
        best = attempt(high)
    while best.sample_complexity < np.inf and high - low > 1:
        m = (low + high) // 2
        runs = attempt(m)
        if runs.sample_complexity < np.inf:
            high, best = m, runs
        else:
            low = m
    return best
