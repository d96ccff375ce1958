"""How many steps a learner takes to reach a target return, measured cheaply enough for thousands of MDPs."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from gdl.jit import inner, kernel
from iggp.mdp import END, MDP, Effort
from iggp.mdp.agents import gorp, sqirl, ucb
from iggp.mdp.agents.deep import dqn, ppo
from iggp.mdp.agents.episodes import EXPLORE, horizon_return, take_step
from iggp.mdp.agents.learning import LearningTask, Runs
from iggp.mdp.solving.unrolled import Unrolled
from iggp.mdp.table import EPSILON
from iggp.runtime.arrays import Floats
from iggp.studies.q_learning import QLearner, choose, update

Q_LEARNING = "q_learning"
TABULAR = "gorp", "sqirl", "ucb", Q_LEARNING
CLOSED_LOOP = "sqirl", Q_LEARNING
"""The tabular learners that can answer an opponent who moves at random."""
NEURAL = "ppo", "dqn"

MAX_K = 3
_PPO_ROLLOUT, _DQN_EXPLORATION = 128, 0.1  # the first of BRIDGE's two settings of each
_EXPLORATION_RATES = 1.0, 0.1
_STEP_SIZE_DECAY = 0.6
_CHECK_GROWTH = 1.25  # Q-learning's policy is scored whenever its steps have grown by this factor


class _TargetTask(LearningTask):
    """A task that is learned at a `target` return, and whose search for m starts from the cheapest end."""

    def __init__(self, mdp: MDP, target: float, effort: Effort) -> None:
        super().__init__(mdp, effort, effort.runs or 1, None)
        self.optimum = target

    def search(self, attempt: Callable[[LearningTask, int, int], Runs], branching: int) -> list[Runs]:
        """Return the runs of the cheapest k and m that are enough, if any are. Each m is about √2 times the last."""
        budget, steps = self.effort.budget, self.mdp.steps
        episodes = {round(2 ** (rung / 2)) for rung in range(2 * budget.bit_length())}
        settings = product(range(1, min(MAX_K, steps) + 1), episodes)
        for most_steps, k, m in sorted((steps**2 * branching**k * m, k, m) for k, m in settings):
            if most_steps <= budget and (runs := attempt(self, k, m)).sample_complexity < math.inf:
                return [runs]
        return []


def steps_to_learn(mdp: MDP, learner: str, target: float, effort: Effort) -> float:
    """Measure a learner's sample complexity, with the best of its settings.

    Args:
        mdp: An MDP with a horizon.
        learner: One of `TABULAR` or `NEURAL`.
        target: The return at which a policy counts as learned.
        effort: The budget, the number of runs and the seed.

    Returns:
        The median of the runs' steps, or infinity if the budget was not enough.
    """
    steps = min(
        (runs.sample_complexity for runs in _MEASURES[learner](_TargetTask(mdp, target, effort))),
        default=math.inf,
    )
    return steps if steps <= effort.budget else math.inf


def _measure_q_learning(task: LearningTask) -> list[Runs]:
    """Return the runs of epsilon-greedy Q-learning over the task's nodes, for each rate of exploration.

    A rate is given up once it has taken longer than every run of an earlier one.
    """
    mdp, legal, budget, settings = task.unrolled, task.mdp.legal[task.unrolled.states], task.effort.budget, []
    for number, epsilon in enumerate(_EXPLORATION_RATES):
        results = [
            _q_learn(mdp, QLearner.of(legal, 1.0, decay=_STEP_SIZE_DECAY), epsilon, task.optimum, budget, rng)
            for rng in task.streams(number)
        ]
        settings.append(task.judge(results, {"epsilon": epsilon}))
        budget = int(min(budget, settings[-1].costs.max()))
    return settings


_MEASURES: dict[str, Callable[[LearningTask], list[Runs]]] = {
    "gorp": gorp.measure,
    "sqirl": sqirl.measure,
    "ucb": ucb.measure,
    Q_LEARNING: _measure_q_learning,
    "ppo": lambda task: [ppo.attempt(task, _PPO_ROLLOUT)],
    "dqn": lambda task: [dqn.attempt(task, _DQN_EXPLORATION)],
}


@kernel
def _q_learn(
    mdp: Unrolled, learner: QLearner, epsilon: float, target: float, budget: int, rng: np.random.Generator
) -> tuple[int, float]:
    """Play until the greedy policy earns `target` or the `budget` is spent. Return the steps and its last return.

    The greedy policy explores at a node whose values are all equal.
    """
    policy, steps, value = np.full(len(mdp.states), EXPLORE, np.int32), 0, -np.inf
    while steps < budget and value < target - EPSILON:
        due = min(_CHECK_GROWTH * steps, budget - mdp.horizon)
        while True:
            node = 0
            while node != END:
                action = choose(learner.q, learner.allowed, node, rng.random() < epsilon, rng.random())
                later, reward = take_step(mdp, node, action, rng)
                update(learner, node, action, reward, later)
                policy[node] = _preferred(learner.q, node, mdp.legal_counts[mdp.states[node]])
                node, steps = later, steps + 1
            if steps >= due:
                break
        value = horizon_return(mdp, policy, False)
    return steps, value


@inner
def _preferred(q: Floats, node: int, count: int) -> int:
    """The first best of a node's `count` legal actions, or `EXPLORE` if they all have the same value."""
    best, differ = 0, False
    for action in range(1, count):
        differ |= q[node, action] != q[node, 0]
        best = action if q[node, action] > q[node, best] else best
    return best if differ else EXPLORE
