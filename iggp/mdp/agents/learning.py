"""Measured sample complexity: the median number of steps that a learner takes to find an optimal policy.

>>> from iggp.mdp import MDP
>>> learn(MDP([[1, -1], [-1, -1]], [[0, 1], [2, -10]], horizon=2), "ucb").best.reward
2.0
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from iggp.mdp.agents import gorp, sqirl, ucb
from iggp.mdp.agents.episodes import Runs, exact_return, fewest_episodes
from iggp.mdp.bridge.analysis import lookaheads
from iggp.mdp.solving.unrolled import iterate_values, unroll
from iggp.mdp.table import EPSILON, MDP
from iggp.runtime.errors import InputError, unknown

_LEARNERS: dict[str, Callable[["_Trial"], list[Runs]]] = {
    "gorp": lambda trial: trial.search(trial.gorp, trial.mdp.num_actions),
    "sqirl": lambda trial: trial.search(trial.sqirl, 1),
    "ucb": lambda trial: [trial.ucb()],
    "ppo": lambda trial: [trial.deep("ppo", setting) for setting in _TUNED["ppo"]],
    "dqn": lambda trial: [trial.deep("dqn", setting) for setting in _TUNED["dqn"]],
}
LEARNERS = tuple(_LEARNERS)
_TUNED: dict[str, list[dict[str, float]]] = {
    "ppo": [{"n_steps": 128}, {"n_steps": 1280}],
    "dqn": [{"exploration_fraction": 0.1}, {"exploration_fraction": 1.0}],
}


@dataclass(frozen=True)
class Effort:
    """How hard to try."""

    budget: int = 5_000_000
    """The most steps that one run may take."""
    runs: int | None = None
    """For each setting. By default 25, or 5 for PPO and DQN."""
    max_k: int | None = None
    """The longest lookahead of GORP and SQIRL."""
    seed: int = 0
    rank_by_best: bool = False
    """GORP ranks a sequence by its best return, and not by its mean."""
    discount: float = 1.0
    """What PPO and DQN train with. Returns are always reported without one."""
    reward_factor: float | None = None
    """What PPO and DQN divide the rewards by, if not the MDP's own `source.reward_factor`."""

    def __post_init__(self) -> None:
        if not 0 < self.budget <= 10**12 or (self.runs is not None and self.runs < 1) or self.seed < 0:
            raise InputError(
                "the budget must be from 1 to 10^12, the runs at least 1, and the seed at least 0"
            )
        if not 0 < self.discount <= 1:
            raise InputError(f"the discount is {self.discount}, but must be above 0 and at most 1")
        if self.reward_factor is not None and not 0 < self.reward_factor < np.inf:
            raise InputError(f"the reward factor is {self.reward_factor}, but must be positive")


class Learned(NamedTuple):
    """The runs of each setting that was tried."""

    settings: list[Runs]
    all_policies_equal: bool = False
    """If so there was nothing to learn, and the runs measure nothing."""

    @property
    def best(self) -> Runs:
        """The setting that needs the fewest steps, or failing that earns the most."""
        return min(self.settings, key=lambda runs: (runs.sample_complexity, -runs.reward))


def check_learner(learner: str, *, deterministic: bool, has_policy: bool) -> None:
    """Refuse a learner that could not run."""
    if learner not in LEARNERS:
        raise unknown("learner", learner, LEARNERS)
    if has_policy and learner not in ("gorp", "sqirl"):
        raise InputError(f"{learner} cannot use an exploration policy")
    if learner == "ucb" and not deterministic:
        raise InputError(
            "ucb needs a deterministic MDP: no sticky actions, no chance, and no opponent that moves at random"
        )


def learn(mdp: MDP, learner: str, effort: Effort | None = None, policy: ArrayLike | None = None) -> Learned:
    """Run one of `LEARNERS`. GORP and SQIRL explore with `policy`, in BRIDGE's layout, if there is one."""
    check_learner(learner, deterministic=mdp.deterministic, has_policy=policy is not None)
    effort = effort or Effort()
    if effort.reward_factor:
        mdp = mdp.replace(source=mdp.source._replace(reward_factor=effort.reward_factor))
    trial = _Trial(mdp, replace(effort, runs=effort.runs or (5 if learner in _TUNED else 25)), policy)
    return Learned(_LEARNERS[learner](trial), trial.all_policies_equal)


class _Trial:
    mdp: MDP

    def __init__(self, mdp: MDP, effort: Effort, policy: ArrayLike | None) -> None:
        self.mdp, self.effort, self.unrolled = mdp, effort, unroll(mdp, policy)
        values = iterate_values(self.unrolled)
        self.optimum, self.all_policies_equal = float(values.optimal[0]), values.all_policies_equal

    def search(self, attempt: Callable[[int, int], Runs], branching: int) -> list[Runs]:
        """The fewest episodes for each k. A run takes at most T^2 * branching^k * m steps."""
        mdp, budget = self.mdp, self.effort.budget
        ks = lookaheads(mdp, self.effort.max_k)[: mdp.steps]
        mosts = {k: budget // (mdp.steps**2 * branching**k) for k in ks}
        if mosts[1] == 0:
            raise InputError(
                f"the budget is {budget:,} steps, but one run may need {mdp.steps**2 * branching:,}"
            )
        return [fewest_episodes(partial(attempt, k), most) for k, most in mosts.items() if most]

    def gorp(self, k: int, m: int) -> Runs:
        plans = [gorp.run(self.unrolled, k, m, self.effort.rank_by_best, rng) for rng in self._streams(k, m)]
        actions, means, _ = map(np.array, zip(*plans, strict=True))
        details = {"actions": actions.T.tolist(), "mean_rewards": means.T.tolist()}
        details["timesteps_per_iteration"] = m * self.mdp.num_actions**k * self.mdp.steps
        scored = [(plan.steps, exact_return(self.unrolled, plan.actions, True)) for plan in plans]
        return self._runs(scored, {"k": k, "m": m})._replace(details=details)

    def sqirl(self, k: int, m: int) -> Runs:
        results = (sqirl.run(self.unrolled, k, m, rng) for rng in self._streams(k, m))
        scored = [(steps, exact_return(self.unrolled, policy, False)) for policy, steps in results]
        return self._runs(scored, {"k": k, "m": m})

    def ucb(self) -> Runs:
        results = [ucb.run(self.unrolled, self.optimum, self.effort.budget, rng) for rng in self._streams()]
        return self._runs(results, {})

    def deep(self, learner: str, setting: dict[str, float]) -> Runs:
        from iggp.mdp.agents import deep

        options = setting | {"gamma": self.effort.discount}
        seeds = [int(rng.integers(2**31)) for rng in self._streams()]
        results = [
            deep.run(self.mdp, learner, options, self.effort.budget, self.optimum, seed) for seed in seeds
        ]
        return self._runs(results, setting)

    def _streams(self, *keys: int) -> list[np.random.Generator]:
        return np.random.default_rng([self.effort.seed, *keys]).spawn(self.effort.runs or 1)

    def _runs(self, results: Sequence[tuple[float, float]], setting: dict[str, float]) -> Runs:
        """From each run's steps and final return."""
        steps, returns = np.array(results, np.float64).T
        return Runs(np.where(returns >= self.optimum - EPSILON, steps, np.inf), returns, setting, {})
