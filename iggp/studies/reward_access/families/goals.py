"""A game whose goal values change from one episode to the next, while all its other rules stay."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import permutations
from math import factorial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from iggp.mdp import END, MDP, expected_return, solve
from iggp.runtime.arrays import Floats
from iggp.runtime.errors import InputError
from iggp.runtime.sampling import draw
from iggp.studies.game_setup import discount_for
from iggp.studies.reward_access.families.family import Episodes, Family, Numbers, Transition
from iggp.studies.reward_access.lifetime import TabularAgent

MAX_TASKS = 24
_CYCLIC_LIMIT = 200


class Ceilings(NamedTuple):
    """The best mean return over the tasks, for an agent that knows each task and for one that never does."""

    with_access: float
    without_access: float
    random: float


class Goals(Family):
    """The tasks of a game's MDP, whose only rewards are the goal values at its ends.

    `values` are those goal values, in ascending order, and a task is an index into `assignments`. State `~k`, which
    is negative, stands for the terminal states with the kth value. The fixed queries ask about a win, and then
    about a loss.

    Args:
        mdp: The game's MDP.
        tasks: What each task pays in place of each goal value. By default the tasks are the permutations of those
            values, or 24 of them.

    Raises:
        InputError: If a task does not fit the goal values, or there are too few of those to permute.
    """

    name = "game"
    approaches = "multi-task", "one-query", "two-queries", "automatic-query", "multi-task-augmented", "oracle"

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

    def start(self, rng: Generator) -> int:
        """Return the MDP's start state."""
        return 0

    def move(self, state: int, action: int, rng: Generator) -> int:
        """Draw the state that follows an action in a state."""
        outcome = draw(self.mdp.outcomes.probabilities[state, action], rng.random())
        return int(self._targets.item(state, action, outcome))

    def reward(self, task: int, transition: Transition) -> float:
        """Return what the task pays for the goal value that the transition ends with, or 0 if play goes on."""
        state: int = transition.next_state
        return self.assignments[task][~state] if state < 0 else 0.0

    def ends(self, task: int, state: int) -> bool:
        """Return whether the state is terminal."""
        return state < 0

    def observe(self, state: int) -> Numbers:
        """Return the state's number."""
        return (state,)

    def choices(self, state: int) -> int:
        """Return how many legal moves the state has."""
        return int(self.mdp.legal_counts.item(state))

    def table(self, task: int) -> Numbers:
        """Return what the task pays for each goal value."""
        return self.assignments[task]

    def keeps(self, transition: Transition, probes: Sequence[Transition], met: Collection[int]) -> bool:
        """Return whether the transition's terminal state tells apart two tasks that the earlier probes confuse."""

        def distinct(queries: Sequence[Transition]) -> int:
            return len({tuple(self.reward(task, query) for query in queries) for task in met})

        new = transition.next_state < 0 and all(probe.next_state != transition.next_state for probe in probes)
        return bool(new and distinct([*probes, transition]) > distinct(probes))

    def paying(self, assignment: Sequence[float] | Floats) -> MDP:
        """Return the MDP that pays the numbers of `assignment` in place of the goal values."""
        ending = self._targets < 0
        rewards = np.where(ending, np.asarray(assignment, float)[~self._targets * ending], 0)
        return self.mdp.replace(rewards=rewards.reshape(self.mdp.rewards.shape))

    def ceilings(self) -> Ceilings:
        """Return the best mean returns with and without access to the task, and that of random play."""
        informed = np.mean([solve(self.paying(task), self.discount).v[0] for task in self.assignments])
        average = self.paying(np.mean(self.assignments, axis=0))
        chance = expected_return(average, average.uniform_policy(), discount=self.discount)
        return Ceilings(float(informed), float(solve(average, self.discount).v[0]), chance)

    def greedy_return(self, agent: TabularAgent, episodes: Episodes) -> float:
        """Return the exact mean return, over the tasks, of the greedy policy of an agent that played `episodes`.

        Tasks that look alike to the agent share a policy, so their summed rewards are evaluated at once.
        """
        alike = defaultdict(list)
        for task in self.tasks:
            alike[episodes.features(task)].append(self.assignments[task])
        actions = {features: np.zeros(self.mdp.num_states, int) for features in alike}
        for observation in agent.rows:
            if observation[1:] in actions:
                actions[observation[1:]][int(observation[0])] = agent.act(observation, 0, explore=False)
        total = 0.0
        for features, assignments in alike.items():
            policy = np.arange(self.actions) == actions[features][:, None]
            total += expected_return(self.paying(np.sum(assignments, axis=0)), policy, discount=self.discount)
        return total / len(self.tasks)


def _permutations(values: Numbers) -> list[Numbers]:
    """Return all permutations of the values or, if there are too many, their own order, its reverse and a sample."""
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
