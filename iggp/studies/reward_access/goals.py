"""A game whose goal values change from one episode to the next, while all its other rules stay."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import permutations
from math import factorial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from iggp.mdp.arrays import Floats
from iggp.mdp.solving.solvers import evaluate, solve
from iggp.mdp.table import END, MDP
from iggp.runtime.errors import InputError
from iggp.studies.reward_access.family import Episodes, Family, Numbers, Transition
from iggp.studies.reward_access.q_learning import QLearner
from iggp.studies.seat import discount_for

MAX_TASKS = 24
_CYCLIC_LIMIT = 200


class Ceilings(NamedTuple):
    """The best mean return over the tasks, for an agent that knows each task and for one that never does."""

    with_access: float
    without_access: float
    random: float


class Goals(Family):
    """The tasks of a game's MDP, whose only rewards are the goal values at its ends.

    `values` are those goal values, in ascending order, and a task says what is paid in place of each. The
    tasks are by default their permutations, or 24 of them. State ~k, which is negative, stands for the
    terminal states with the kth value. The fixed queries ask about a win, and then about a loss.
    """

    name = "game"
    approaches = (
        "multi-task",
        "one-query",
        "two-queries",
        "automatic-query",
        "multi-task-augmented",
        "oracle",
    )

    def __init__(self, mdp: MDP, tasks: Sequence[Sequence[float]] | None = None) -> None:
        states, rewards, probabilities = mdp.outcomes
        self.mdp, self.discount = mdp, discount_for(mdp)
        self.values = tuple(np.unique(rewards[(states == END) & (probabilities > 0)]).tolist())
        if not self.values or (len(self.values) == 1 and not tasks):
            raise InputError("the game ends in fewer than two goal values, so there is nothing to permute")
        self.assignments = [_checked(task, self.values) for task in tasks or ()] or _permutations(self.values)
        self.tasks, self.actions = range(len(self.assignments)), mdp.num_actions
        self.limit, self.max_probes = mdp.longest_path or _CYCLIC_LIMIT, len(self.values)
        self.queries = Transition(0, 0, ~(len(self.values) - 1)), Transition(0, 0, ~0)
        ranks = np.searchsorted(self.values, rewards).clip(max=len(self.values) - 1)
        self._targets = np.where(states == END, ~ranks, states)
        self._outcomes: dict[tuple[int, int], tuple[list[int], list[float]]] = {}

    def start(self, rng: Generator) -> int:
        return 0

    def move(self, state: int, action: int, rng: Generator) -> int:
        if (pair := (state, action)) not in self._outcomes:
            totals = self.mdp.outcomes.probabilities[pair].cumsum()
            self._outcomes[pair] = self._targets[pair].tolist(), (totals / totals[-1]).tolist()
        targets, bounds = self._outcomes[pair]
        return targets[bisect_right(bounds, rng.random())]

    def reward(self, task: int, transition: Transition) -> float:
        state: int = transition.next_state
        return self.assignments[task][~state] if state < 0 else 0.0

    def ends(self, task: int, state: int) -> bool:
        return state < 0

    def observe(self, state: int) -> Numbers:
        return (state,)

    def choices(self, state: int) -> int:
        return int(self.mdp.legal_counts[state])

    def table(self, task: int) -> Numbers:
        return self.assignments[task]

    def keeps(self, transition: Transition, probes: Sequence[Transition], met: Collection[int]) -> bool:
        """Keep a terminal state if it tells apart two tasks that the earlier probes confuse."""

        def distinct(queries: Sequence[Transition]) -> int:
            return len({tuple(self.reward(task, query) for query in queries) for task in met})

        new = transition.next_state < 0 and all(probe.next_state != transition.next_state for probe in probes)
        return bool(new and distinct([*probes, transition]) > distinct(probes))

    def paying(self, assignment: Sequence[float] | Floats) -> MDP:
        """The MDP that pays these numbers in place of the goal values."""
        ending = self._targets < 0
        rewards = np.where(ending, np.asarray(assignment, float)[~self._targets * ending], 0)
        return self.mdp.replace(rewards=rewards.reshape(self.mdp.rewards.shape))

    def ceilings(self) -> Ceilings:
        informed = np.mean([solve(self.paying(task), self.discount).v[0] for task in self.assignments])
        average = self.paying(np.mean(self.assignments, axis=0))
        chance = evaluate(average, average.uniform_policy(), self.discount).v[0]
        return Ceilings(float(informed), float(solve(average, self.discount).v[0]), float(chance))

    def greedy_return(self, agent: QLearner, episodes: Episodes) -> float:
        """The exact mean return over the tasks. Tasks that look alike share a policy, and are paid as one."""
        alike = defaultdict(list)
        for task in self.tasks:
            alike[episodes.features(task)].append(self.assignments[task])
        actions = {features: np.zeros(self.mdp.num_states, int) for features in alike}
        for observation, values in agent.q.items():
            if observation[1:] in actions:
                actions[observation[1:]][int(observation[0])] = values.index(max(values))
        total = 0.0
        for features, assignments in alike.items():
            policy = np.arange(self.actions) == actions[features][:, None]
            total += evaluate(self.paying(np.sum(assignments, axis=0)), policy, self.discount).v[0]
        return total / len(self.tasks)


def _permutations(values: Numbers) -> list[Numbers]:
    """All of them; or else the game's own, its reverse, and a fixed sample of the others."""
    if factorial(len(values)) <= MAX_TASKS:
        return list(permutations(values))
    chosen, rng = dict.fromkeys([values, values[::-1]]), np.random.default_rng(0)
    while len(chosen) < MAX_TASKS:
        chosen[tuple(rng.permutation(values).tolist())] = None
    return list(chosen)


def _checked(task: Sequence[float], values: Numbers) -> Numbers:
    if len(task) != len(values) or not all(0 <= value <= 100 for value in task):
        wanted = ", ".join(f"{value:g}" for value in values)
        raise InputError(f"the task {tuple(task)} must have a number from 0 to 100 for each of {wanted}")
    return tuple(map(float, task))
