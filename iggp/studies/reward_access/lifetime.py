"""An agent's lifetime of episodes, each with a new reward function, and the tabular agent."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from iggp.mdp import END
from iggp.studies.q_learning import QLearner, choose, update
from iggp.studies.reward_access.families.family import Episodes, Numbers

GREEDY_EVERY = 10
_FIRST_ROWS = 32  # of a table, which doubles when it is full


class TaskAgent(Protocol):
    """An agent that acts and learns one step at a time."""

    def act(self, observation: Numbers, choices: int, explore: bool) -> Any:
        """Return an action for the observation: one of the first `choices`, if actions are discrete."""

    def learn(
        self, observation: Numbers, action: Any, reward: float, following: Numbers, ended: bool
    ) -> None:
        """Learn from a step that led from `observation` to `following`, and that may have `ended` the episode."""


class TabularAgent:
    """An epsilon-greedy Q-learner that gives each new observation a row of its table. Ties go to the first action.

    Args:
        actions: The most actions that a state has.
        rng: The source of its exploration.
        epsilon: The chance of a random action while it explores. 1 makes a random agent.
        discount: The discount.
        rate: With `decay`, the step size, as in `QLearner`.
        decay: See `rate`.
    """

    def __init__(
        self, actions: int, rng: Generator, *, epsilon: float, discount: float, rate: float, decay: float = 0
    ) -> None:
        self._rng, self._epsilon = rng, epsilon
        self._learner = QLearner.of(
            np.zeros((_FIRST_ROWS, actions), np.bool_), discount, rate=rate, decay=decay
        )
        self.rows: dict[Numbers, int] = {}

    def act(self, observation: Numbers, choices: int, explore: bool) -> int:
        """Return one of the first `choices` actions: a greedy one, unless it is to `explore` and chance says so."""
        if (row := self.rows.get(observation)) is None:
            row = self.rows[observation] = len(self.rows)
            if row == len(self._learner.q):
                self._learner = self._learner.doubled()
            self._learner.allowed[row, :choices] = True
        if explore and self._rng.random() < self._epsilon:
            return int(self._rng.random() * choices)
        return choose(self._learner.q, self._learner.allowed, row, False, 0.0)

    def learn(
        self, observation: Numbers, action: int, reward: float, following: Numbers, ended: bool
    ) -> None:
        """Update the value of the action that `act` gave for `observation`."""
        next_row = END if ended else self.rows.get(following, END)  # a new observation is worth 0 too
        update(self._learner[:], self.rows[observation], action, reward, next_row)


class Episode(NamedTuple):
    """One episode that was played: its task, its return, its states, and whether it ended and was greedy."""

    task: Any
    total: float
    """The undiscounted return."""
    states: list[Any]
    """Each state that was entered."""
    ended: bool
    greedy: bool


class Lifetime:
    """One seeded run of an approach. A single-task approach gets a new agent for each episode.

    Args:
        episodes: The tasks, as the approach sees them.
        new_agent: Makes an agent, given how many numbers an observation has.
        seed: The seed of the tasks and of the dynamics.
    """

    def __init__(self, episodes: Episodes, new_agent: Callable[[int], TaskAgent], seed: int) -> None:
        self.episodes, self._new_agent = episodes, new_agent
        self._observation = episodes.reset(seed)
        self.agent = new_agent(len(self._observation))

    def play(self, *, explore: bool = True, max_steps: int | None = None) -> Episode:
        """Play and return one episode of at most `max_steps`. The agent learns whether or not it is to `explore`."""
        episodes, agent, observation = self.episodes, self.agent, self._observation
        task, total, ended, cut = episodes.task, 0.0, False, False
        states: list[Any] = []
        while not (ended or cut or len(states) == max_steps):
            action = agent.act(observation, episodes.family.choices(episodes.state), explore)
            following, reward, ended, cut = episodes.step(action)
            agent.learn(observation, action, reward, following, ended)
            observation = following
            total += reward
            states.append(episodes.state)
        self._observation = episodes.reset()
        if episodes.approach.startswith("single-task"):
            self.agent = self._new_agent(len(self._observation))
        return Episode(task, total, states, ended, not explore)

    def block(self, steps: int) -> Iterator[Episode]:
        """Yield episodes that take a number of steps in all. The last one is cut short if need be."""
        while steps:
            episode = self.play(max_steps=steps)
            steps -= len(episode.states)
            yield episode

    def schedule(self, episodes: int) -> Iterator[tuple[int, Episode]]:
        """Play a number of episodes, of which every tenth is greedy, and yield each with its number from 1."""
        for number in range(1, episodes + 1):
            yield number, self.play(explore=number % GREEDY_EVERY != 0)
