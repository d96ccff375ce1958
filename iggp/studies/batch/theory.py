"""Extrapolation error, exactly: how a policy's true values differ from its values in the batch's own MDP.

>>> mdp = MDP([[1, END], [END, END]], [[0, 1], [2, -10]])
>>> batch = Batch.of([(0, 0, 0, 1, False), (0, 1, 1, END, True), (1, 0, 2, END, True)])
>>> extrapolation_error(mdp, batch, [[1, 0], [0, 1]], discount=0.9, initial=5).pairs
array([[-13.5,   0. ],
       [  0. , -15. ]])
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from iggp.mdp import END, MDP, evaluate, visitation
from iggp.runtime.arrays import Bools, Floats
from iggp.studies.batch.transitions import Batch


class ExtrapolationError(NamedTuple):
    """How far a batch misjudges a policy. `pairs` has shape (S, A)."""

    pairs: Floats
    """For each pair, the true value less the value in the batch's MDP."""
    total: float
    """The mean of its size, over the policy's discounted visits in the true MDP."""


def batch_mdp(mdp: MDP, batch: Batch, *, initial: ArrayLike = 0.0) -> MDP:
    """Build the MDP that has a batch's frequencies.

    Args:
        mdp: The true MDP, of which only the states and their legal actions are used.
        batch: The transitions.
        initial: What a pair that the batch lacks pays, as it ends the episode: one number, or a table (S, A).

    Returns:
        The batch's MDP.

    Raises:
        InputError: If the batch does not fit the MDP.
    """
    batch = batch.checked(mdp.legal)
    width = mdp.num_states + 1
    pairs = batch.states.astype(np.int64) * mdp.num_actions + batch.actions
    steps = pairs * width + batch.next_states + 1
    keys, groups, counts = np.unique(steps, return_inverse=True, return_counts=True)
    pairs, targets = np.divmod(keys, width)
    slots = np.arange(len(keys)) - np.searchsorted(pairs, pairs)
    shape = mdp.legal.size, slots.max() + 1
    states, rewards, weights = np.full(shape, END), np.zeros(shape), np.zeros(shape)
    rewards[:, 0], weights[:, 0] = np.broadcast_to(initial, mdp.legal.shape).ravel(), 1
    states[pairs, slots], weights[pairs, slots] = targets - 1, counts
    rewards[pairs, slots] = np.bincount(groups, batch.rewards) / counts
    originals = np.arange(mdp.num_actions) % mdp.legal_counts[:, None]
    rows = np.arange(mdp.num_states)[:, None] * mdp.num_actions + originals
    probabilities = weights / weights.sum(axis=1, keepdims=True)
    return MDP(states[rows], rewards[rows], probabilities[rows], legal_counts=mdp.legal_counts)


def extrapolation_error(
    mdp: MDP, batch: Batch, policy: ArrayLike, discount: float = 1.0, *, initial: ArrayLike = 0.0
) -> ExtrapolationError:
    """Compute exactly how a policy's true values differ from its values in a batch's MDP.

    Args:
        mdp: The true MDP, whose episodes start in state 0.
        batch: The transitions.
        policy: The probability of each action in each state, with shape (S, A).
        discount: From 0 to 1. It must be below 1 if there is a cycle.
        initial: The value of the pairs that the batch lacks.

    Returns:
        The error of each pair, and their weighted mean size.

    Raises:
        InputError: If the batch, the policy or the discount does not fit the MDP.
    """
    believed = batch_mdp(mdp, batch, initial=initial)
    errors = evaluate(mdp, policy, discount).q - evaluate(believed, policy, discount).q
    visits = visitation(mdp, policy, discount)
    sizes = (np.asarray(policy) * np.abs(errors)).sum(axis=1)
    return ExtrapolationError(errors, float(visits @ sizes / visits.sum()))


def constrained_pairs(mdp: MDP, batch: Batch) -> Bools:
    """Return what a batch-constrained learner may play, with shape (S, A).

    That is the batch's pairs, and any legal action in a state that the batch lacks.
    """
    seen = batch.checked(mdp.legal).seen(mdp.legal)
    return np.where(seen.any(axis=1, keepdims=True), seen, mdp.legal)
