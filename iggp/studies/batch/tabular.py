"""Tabular learners on a batch, and the batches of a tabular MDP in each regime.

>>> batch = Batch.of([(0, 0, 0, 1, False), (0, 1, 1, END, True), (1, 0, 2, END, True)])
>>> learner = BCQL(np.ones((2, 2), bool), discount=0.9, initial=5)
>>> learner.train(batch, 100_000, np.random.default_rng(0))
>>> learner.q[0].round(3)
array([1.8, 1. ])
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from gdl.jit import inner, kernel
from iggp.mdp.arrays import Bools, Floats, Ints
from iggp.mdp.solving.solvers import greedy, solve
from iggp.mdp.table import END, MDP, Outcomes
from iggp.runtime.errors import InputError
from iggp.studies.batch.regimes import Regime
from iggp.studies.batch.transitions import Batch

EPISODE_LIMIT = 1000
DECAY = 0.7
"""A pair's nth update has the step size n ** -DECAY, which meets the Robbins-Monro conditions."""

_CHUNK = 1 << 20  # samples drawn at a time


class QLearning:
    """Q-learning on samples of a batch. `legal` says which pairs exist, and `initial` what they start at."""

    pessimistic: float | None = None

    def __init__(self, legal: Bools, discount: float = 1.0, initial: ArrayLike = 0.0) -> None:
        if not 0 <= discount <= 1:
            raise InputError(f"the discount is {discount}, but must be from 0 to 1")
        self.legal = self.allowed = np.asarray(legal, np.bool_)
        self.discount = float(discount)
        self.q = np.array(np.broadcast_to(initial, self.legal.shape), np.float64, order="C")
        self._visits = np.zeros(self.legal.shape, np.int64)

    def train(self, batch: Batch, samples: int, rng: Generator, decay: float = DECAY) -> None:
        """Update on transitions drawn uniformly from the batch. A deterministic one needs no `decay`."""
        batch = self._take(batch)
        for done in range(0, samples, _CHUNK):
            self._update(batch, rng.integers(len(batch.rewards), size=min(_CHUNK, samples - done)), decay)

    def follow(self, batch: Batch) -> None:
        """Update once on each transition, in order, as an agent that met them would have."""
        self._update(self._take(batch), np.arange(len(batch.rewards)), DECAY)

    def policy(self) -> Floats:
        """The best allowed actions, equally likely; in a state that has none, all legal ones."""
        known = self.allowed.any(axis=1, keepdims=True)
        return greedy(np.where(known, self.q, 0), np.where(known, self.allowed, self.legal))

    def _take(self, batch: Batch) -> Batch:
        return batch.checked(self.legal)

    def _update(self, batch: Batch, rows: Ints, decay: float) -> None:
        floor = self.pessimistic
        if floor is None:
            steps = 1 / (1 - self.discount) if self.discount < 1 else len(self.legal)
            floor = min(0.0, batch.rewards.min()) * steps
        _learn(
            self.q, self._visits, self.allowed, batch[:4], rows, (self.discount, float(floor), float(decay))
        )


class BCQL(QLearning):
    """Q-learning whose maximum and policy range only over the batch's pairs.

    An incoherent batch leads to states in which it holds no action. They are worth `pessimistic`: by default
    the return of the batch's lowest reward at every step, or 0 if that is lower.
    """

    def __init__(
        self, legal: Bools, discount: float = 1.0, initial: ArrayLike = 0.0, pessimistic: float | None = None
    ) -> None:
        super().__init__(legal, discount, initial)
        self.allowed, self.pessimistic = np.zeros_like(self.legal), pessimistic

    def _take(self, batch: Batch) -> Batch:
        batch = super()._take(batch)
        self.allowed = batch.seen(self.legal)
        return batch


def cloned_policy(legal: Bools, batch: Batch) -> Floats:
    """Each action as often as the batch has it; in a state that the batch lacks, all legal ones alike."""
    batch, counts = batch.checked(legal), np.zeros(legal.shape)
    np.add.at(counts, (batch.states, batch.actions), 1)
    counts = np.where(counts.any(axis=1, keepdims=True), counts, legal)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def collect(mdp: MDP, regime: Regime, steps: int, rng: Generator, discount: float = 1.0) -> Batch:
    """At least `steps` steps of the regime's behaviour, in whole episodes of at most `EPISODE_LIMIT` steps."""
    if steps < 1:
        raise InputError("a batch needs at least one transition")
    q = np.zeros(mdp.legal.shape) if regime.learning else expert_policy(mdp, discount)
    behaviour = regime.learning, float(regime.epsilon), float(regime.clean), float(discount)
    states, actions, rewards, targets = _collect(mdp.outcomes, mdp.legal, q, behaviour, steps, rng)
    return Batch(states, actions, rewards, targets, targets == END)


def expert_policy(mdp: MDP, discount: float) -> Floats:
    """The optimal policy that always plays the first of the best actions."""
    best = greedy(solve(mdp, discount).q, mdp.legal).argmax(axis=1)
    return np.where(np.arange(mdp.num_actions) == best[:, None], 1.0, 0.0)


@inner
def _best(q: Floats, allowed: Bools, state: int, floor: float) -> float:
    """The highest allowed value of a state: 0 at the end, and `floor` if nothing is allowed."""
    if state == END:
        return 0.0
    best = -np.inf
    for action in range(q.shape[1]):
        if allowed[state, action]:
            best = max(best, q[state, action])
    return floor if best == -np.inf else best


@inner
def _nudge(q: Floats, visits: Ints, state: int, action: int, target: float, decay: float) -> None:
    visits[state, action] += 1
    q[state, action] += visits[state, action] ** -decay * (target - q[state, action])


@kernel
def _learn(
    q: Floats,
    visits: Ints,
    allowed: Bools,
    batch: tuple[Ints, Ints, Floats, Ints],
    rows: Ints,
    settings: tuple[float, float, float],
) -> None:
    """A Q-learning update for each of the batch's `rows`, in place."""
    (states, actions, rewards, targets), (discount, floor, decay) = batch, settings
    for row in rows:
        target = rewards[row] + discount * _best(q, allowed, targets[row], floor)
        _nudge(q, visits, states[row], actions[row], target, decay)


@kernel
def _draw(weights: Floats, rng: Generator) -> int:
    """An index, with a chance in proportion to its weight."""
    totals = np.cumsum(weights)
    return int(np.searchsorted(totals, rng.random() * totals[-1], side="right"))


@kernel
def _collect(
    outcomes: Outcomes,
    legal: Bools,
    q: Floats,
    behaviour: tuple[bool, float, float, float],
    steps: int,
    rng: Generator,
) -> tuple[Ints, Ints, Floats, Ints]:
    """Episodes that are epsilon-greedy on `q`, which a learning behaviour updates as it goes."""
    learning, epsilon, clean, discount = behaviour
    states, actions, targets = np.empty((3, steps + EPISODE_LIMIT), np.int32)
    rewards = np.empty(len(states))
    visits, done = np.zeros(q.shape, np.int64), 0
    while done < steps:
        state, cut, noise = 0, done + EPISODE_LIMIT, 0.0 if rng.random() < clean else epsilon
        while state != END and done < cut:
            least = -np.inf if rng.random() < noise else _best(q, legal, state, 0.0)
            action = _draw(1.0 * (legal[state] & (q[state] >= least)), rng)
            outcome = _draw(outcomes.probabilities[state, action], rng)
            target, reward = outcomes.states[state, action, outcome], outcomes.rewards[state, action, outcome]
            if learning:
                _nudge(q, visits, state, action, reward + discount * _best(q, legal, target, 0.0), DECAY)
            states[done], actions[done], rewards[done], targets[done] = state, action, reward, target
            state, done = target, done + 1
    return states[:done], actions[:done], rewards[:done], targets[:done]
