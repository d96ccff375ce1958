"""A family of tasks, the ways in which an agent may see their rewards, and episodes under one of those ways.

>>> from iggp.studies.reward_access.families.slider import Slider
>>> Episodes(Slider(), "two-queries").reset(seed=0)
(0.0, 0.0, -25.0, -49.0)
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from iggp.runtime.errors import unknown

Numbers: TypeAlias = tuple[float, ...]

_FIXED_QUERIES = {"one-query": 1, "two-queries": 2}


class Transition(NamedTuple):
    """An input of a reward function. As a query, it need not be feasible."""

    state: Any
    action: Any
    next_state: Any


class Family(ABC):
    """Tasks that share their states, actions and dynamics, and differ in their rewards.

    A subclass sets the attributes below, and defines the five abstract methods. States may be of any type.
    """

    name: str
    approaches: tuple[str, ...]
    tasks: Sequence[Any]
    """The hidden parameter of each task. They are equally likely."""
    actions: int
    """How many actions there are or, if `continuous`, how many numbers from -1 to 1 make one."""
    continuous = False
    limit: int
    """The step at which an episode is cut off."""
    queries: Sequence[Transition] = ()
    """The fixed queries, in the order in which they are used."""
    max_probes = 1
    """How many transitions the automatic query may keep."""

    @abstractmethod
    def start(self, rng: Generator) -> Any:
        """Return the state in which an episode starts, drawing from `rng` if that is random."""

    @abstractmethod
    def move(self, state: Any, action: Any, rng: Generator) -> Any:
        """Return the state that follows an action in a state, drawing from `rng` if that is random."""

    @abstractmethod
    def reward(self, task: Any, transition: Transition) -> float:
        """Return what a task pays for a transition, which need not be feasible."""

    @abstractmethod
    def ends(self, task: Any, state: Any) -> bool:
        """Return whether entering a state ends an episode of the task."""

    @abstractmethod
    def observe(self, state: Any) -> Numbers:
        """Return the numbers that an agent sees of a state."""

    def choices(self, state: Any) -> int:
        """Return how many of the actions, from the first on, differ in a state."""
        return self.actions

    def parameter(self, task: Any) -> Numbers:
        """Return the numbers that the oracle is told about a task."""
        return (float(task),)

    def table(self, task: Any) -> Numbers:
        """Return a task's whole reward function, as an augmented agent sees it."""
        return self.parameter(task)

    def answer(self, task: Any, query: Transition) -> float:
        """Return the result of a query about a task, as the agent sees it."""
        return self.reward(task, query)

    def keeps(self, transition: Transition, probes: Sequence[Transition], met: Collection[Any]) -> bool:
        """Return whether the automatic query adds a transition to its `probes`, given the tasks that it has `met`."""
        return True


class Episodes:
    """Episodes that each draw a new task, and append to each observation what an approach may know of that task.

    Tasks have a random stream of their own, so under one seed every approach meets the same ones.

    Args:
        family: The tasks.
        approach: One of `family.approaches`.

    Raises:
        InputError: If the family has no such approach.
    """

    def __init__(self, family: Family, approach: str) -> None:
        if approach not in family.approaches:
            raise unknown(f"approach to the {family.name}", approach, family.approaches)
        self.family, self.approach = family, approach
        self._begin(None)

    def reset(self, seed: int | None = None) -> Numbers:
        """Draw a task, and start an episode of it.

        Args:
            seed: If it is given, the whole run starts again, and the automatic query forgets the transitions that it
                kept.

        Returns:
            The first observation.
        """
        if seed is not None:
            self._begin(seed)
        self.task = self.family.tasks[int(self._task_rng.integers(len(self.family.tasks)))]
        self._met.add(self.task)
        self.state, self._steps = self.family.start(self._rng), 0
        self._features = self.features(self.task)
        return self.family.observe(self.state) + self._features

    def step(self, action: Any) -> tuple[Numbers, float, bool, bool]:
        """Take one step.

        Args:
            action: An action of the family.

        Returns:
            The observation, the reward, whether the episode has terminated, and whether it is truncated.
        """
        family = self.family
        transition = Transition(self.state, action, family.move(self.state, action, self._rng))
        self.state = transition.next_state
        self._steps += 1
        if len(self.probes) < self._room and family.keeps(transition, self.probes, self._met):
            self.probes.append(transition)
            self._features = self.features(self.task)
        ended = family.ends(self.task, self.state)
        observation = family.observe(self.state) + self._features
        return observation, self.query(transition), ended, not ended and self._steps >= family.limit

    def query(self, transition: Transition) -> float:
        """Ask what the present task pays for a transition. This costs no step.

        Args:
            transition: Any transition, even one that cannot happen.

        Returns:
            The reward.
        """
        return self.family.reward(self.task, transition)

    def features(self, task: Any) -> Numbers:
        """Return the numbers that are appended to a task's observations. A probe that is not yet kept reads 0."""
        if self.approach.endswith("augmented"):
            return self.family.table(task)
        if self.approach == "oracle":
            return self.family.parameter(task)
        answers = tuple(self.family.answer(task, probe) for probe in self.probes)
        return answers + (0.0,) * (self._room - len(answers))

    def _begin(self, seed: int | None) -> None:
        self._task_rng, self._rng = np.random.default_rng(seed).spawn(2)
        self.probes = list(self.family.queries[: _FIXED_QUERIES.get(self.approach, 0)])
        self._room = self.family.max_probes if self.approach == "automatic-query" else len(self.probes)
        self._met: set[Any] = set()
