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

from gdl.jit import kernel
from iggp.mdp import END, MDP, Outcomes, greedy, solve
from iggp.runtime.arrays import Bools, Floats, Ints, integers
from iggp.runtime.options import Discount, checked
from iggp.studies.batch.regimes import Regime
from iggp.studies.batch.transitions import Batch
from iggp.studies.q_learning import QLearner, take_step, update

EPISODE_LIMIT = 1000
DECAY = 0.7
"""A pair's nth update has the step size n ** -DECAY, which meets the Robbins-Monro conditions."""

_CHUNK = 1 << 20  # samples drawn at a time


class QLearning:
    """Q-learning on samples of a batch. Its action values are `q`, with shape (S, A).

    Args:
        legal: Which pairs exist, with shape (S, A).
        discount: From 0 to 1.
        initial: The value that the pairs start at: one number, or a table of shape (S, A).

    Raises:
        InputError: If the discount is out of range.
    """

    pessimistic: float | None = None

    def __init__(self, legal: Bools, *, discount: float = 1.0, initial: ArrayLike = 0.0) -> None:
        self.legal = self.allowed = np.asarray(legal, np.bool_)
        self.discount = float(checked("discount", discount, Discount))
        self.q = np.array(np.broadcast_to(initial, self.legal.shape), np.float64, order="C")
        self._visits = np.zeros(self.legal.shape, np.int64)

    def train(self, batch: Batch, samples: int, rng: Generator, *, decay: float = DECAY) -> None:
        """Update the values on transitions that are drawn uniformly from a batch.

        Args:
            batch: The transitions.
            samples: How many to draw.
            rng: The source of randomness.
            decay: A pair's nth update has the step size `n ** -decay`. A deterministic batch needs no decay.

        Raises:
            InputError: If the batch does not fit the table.
        """
        batch = self._take(batch)
        for done in range(0, samples, _CHUNK):
            self._update(batch, rng.integers(len(batch.rewards), size=min(_CHUNK, samples - done)), decay)

    def follow(self, batch: Batch) -> None:
        """Update once on each transition in order, as an agent that met them would have.

        Args:
            batch: The transitions.

        Raises:
            InputError: If the batch does not fit the table.
        """
        self._update(self._take(batch), np.arange(len(batch.rewards)), DECAY)

    def policy(self) -> Floats:
        """Return the greedy policy, with shape (S, A).

        The best allowed actions are equally likely. In a state that has no allowed action, all legal ones are.
        """
        known = self.allowed.any(axis=1, keepdims=True)
        return greedy(np.where(known, self.q, 0), np.where(known, self.allowed, self.legal))

    def _take(self, batch: Batch) -> Batch:
        return batch.checked(self.legal)

    def _update(self, batch: Batch, rows: Ints, decay: float) -> None:
        floor = self.pessimistic
        if floor is None:
            steps = 1 / (1 - self.discount) if self.discount < 1 else len(self.legal)
            floor = min(0.0, batch.rewards.min()) * steps
        learner = QLearner(self.q, self._visits, self.allowed, self.discount, 1.0, float(decay), float(floor))
        _replay(learner, batch, rows)


class BCQL(QLearning):
    """Batch-constrained Q-learning, whose maximum and policy range only over the batch's pairs.

    Args:
        legal: Which pairs exist, with shape (S, A).
        discount: From 0 to 1.
        initial: The value that the pairs start at: one number, or a table of shape (S, A).
        pessimistic: The value of a state that an incoherent batch leads to but holds no action in. By default it is
            the return of the batch's lowest reward at every step, or 0 if that is lower.

    Raises:
        InputError: If the discount is out of range.
    """

    def __init__(
        self,
        legal: Bools,
        *,
        discount: float = 1.0,
        initial: ArrayLike = 0.0,
        pessimistic: float | None = None,
    ) -> None:
        super().__init__(legal, discount=discount, initial=initial)
        self.allowed, self.pessimistic = np.zeros_like(self.legal), pessimistic

    def _take(self, batch: Batch) -> Batch:
        batch = super()._take(batch)
        self.allowed = batch.seen(self.legal)
        return batch


def cloned_policy(legal: Bools, batch: Batch) -> Floats:
    """Return the policy that takes the batch's most frequent action, with the shape (S, A) of `legal`.

    Tied actions are equally likely, and so are all the legal ones of a state that the batch lacks.
    """
    batch, counts = batch.checked(legal), np.zeros(legal.shape)
    np.add.at(counts, (batch.states, batch.actions), 1)
    return greedy(counts, legal)


def collect(mdp: MDP, regime: Regime, steps: int, rng: Generator, *, discount: float = 1.0) -> Batch:
    """Make a batch by playing a regime's behaviour in an MDP.

    Args:
        mdp: The MDP.
        regime: Who acts, and how much it explores.
        steps: The fewest transitions. The batch holds whole episodes, each of at most `EPISODE_LIMIT` steps.
        rng: The source of randomness.
        discount: The discount that the behaviour learns or plans with.

    Returns:
        The batch.

    Raises:
        InputError: If `steps` is below 1.
    """
    steps = int(integers("steps", steps, (), range(1, 2**31)))
    learner = QLearner.of(mdp.legal, discount, decay=DECAY)
    if not regime.learning:
        learner = learner._replace(q=expert_policy(mdp, discount), rate=0.0)
    noise = float(regime.epsilon), float(regime.clean)
    states, actions, rewards, targets = _collect(learner, mdp.outcomes, *noise, steps, rng)
    return Batch(states, actions, rewards, targets, targets == END)


def expert_policy(mdp: MDP, discount: float) -> Floats:
    """Return the MDP's optimal policy that always plays the first of the best actions, with shape (S, A)."""
    best = greedy(solve(mdp, discount).q, mdp.legal).argmax(axis=1)
    return np.where(np.arange(mdp.num_actions) == best[:, None], 1.0, 0.0)


@kernel
def _replay(learner: QLearner, batch: Batch, rows: Ints) -> None:
    """Update the learner on each of the batch's `rows`, in order."""
    for row in rows:
        update(learner, batch.states[row], batch.actions[row], batch.rewards[row], batch.next_states[row])


@kernel
def _collect(
    learner: QLearner, outcomes: Outcomes, epsilon: float, clean: float, steps: int, rng: Generator
) -> tuple[Ints, Ints, Floats, Ints]:
    """Play epsilon-greedy episodes, of which a share `clean` do not explore, and return the batch's columns."""
    states, actions, targets = np.empty((3, steps + EPISODE_LIMIT), np.int32)
    rewards, done = np.empty(len(states)), 0
    while done < steps:
        state, cut, noise = 0, done + EPISODE_LIMIT, 0.0 if rng.random() < clean else epsilon
        while state != END and done < cut:
            action, reward, target = take_step(learner, outcomes, state, noise, True, rng)
            states[done], actions[done], rewards[done], targets[done] = state, action, reward, target
            state, done = target, done + 1
    return states[:done], actions[:done], rewards[:done], targets[:done]
