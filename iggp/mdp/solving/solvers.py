"""Exact values of policies, and optimal ones. A policy is an (S, A) array of probabilities.

`value_iteration` stops at the horizon. The others take no notice of it: they need a discount below 1, or an
MDP without cycles, as a game's is.

>>> mdp = MDP([[1, -1], [-1, -1]], [[0, 1], [2, -10]])
>>> solve(mdp, discount=0.9).v
array([1.8, 2. ])
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from iggp.mdp.solving import equations
from iggp.mdp.table import MDP
from iggp.runtime import arrays, options
from iggp.runtime.arrays import Bools, Floats
from iggp.runtime.errors import InputError

TIE = 1e-9
"""Values whose relative difference is below this differ only by rounding, and count as tied."""
_LEAST_GAIN = 1e-12  # policy iteration ignores a smaller relative improvement, so that it cannot cycle


class Solution(NamedTuple):
    """The value `q` of each pair, with shape (S, A), and the value `v` of each state, with shape (S,)."""

    q: Floats
    v: Floats

    @property
    def advantages(self) -> Floats:
        """The value of each pair less that of its state, with the shape of `q`."""
        return self.q - self.v[..., None]


def value_iteration(mdp: MDP, discount: float = 1.0) -> Solution:
    """Work out the optimal values at each step up to the horizon.

    Args:
        mdp: An MDP with a horizon of T steps.
        discount: From 0 to 1.

    Returns:
        The values by step, counted from 0: `q` has shape (T, S, A) and `v` has shape (T, S).

    Raises:
        InputError: If the MDP has no horizon, or the discount is out of range.
    """
    options.checked("discount", discount, options.Discount)
    matrix = mdp.transition_matrix()
    q, v = np.empty((mdp.steps, *mdp.legal.shape)), np.zeros((mdp.steps + 1, mdp.num_states))
    for step in reversed(range(mdp.steps)):
        q[step] = _backup(mdp, matrix, discount * v[step + 1])
        v[step] = q[step].max(axis=1)
    return Solution(q, v[:-1])


def solve(mdp: MDP, discount: float = 1.0, allowed: Bools | None = None) -> Solution:
    """Work out the optimal values: in one backward pass, or by policy iteration if the MDP has cycles.

    Args:
        mdp: The MDP. Its horizon plays no part.
        discount: From 0 to 1. It must be below 1 if the MDP has a cycle.
        allowed: The pairs that the policy may use, with shape (S, A). By default these are the legal ones.

    Returns:
        The values of the best such policy. `q` also values the pairs that are not allowed.

    Raises:
        InputError: If the discount does not suit the MDP, or a state has no allowed action.
    """
    _check_discount(mdp, discount)
    allowed = mdp.legal if allowed is None else arrays.reals("allowed", allowed, mdp.legal.shape) != 0
    if not allowed.any(axis=1).all():
        raise InputError(f"state {allowed.any(axis=1).argmin()} has no allowed action")
    matrix, states = mdp.transition_matrix(), np.arange(mdp.num_states)
    rewards = np.where(allowed, mdp.expected_rewards, -np.inf)
    if mdp.longest_path is not None:
        q = _backup(mdp, matrix, discount * equations.without_cycles(matrix, rewards, discount))
        return Solution(q, np.where(allowed, q, -np.inf).max(axis=1))
    actions = rewards.argmax(axis=1)
    while True:
        chain = matrix[states * mdp.num_actions + actions]
        v = equations.with_cycles(chain, rewards[states, actions], discount)
        q = _backup(mdp, matrix, discount * v)
        best = np.where(allowed, q, -np.inf).argmax(axis=1)
        better = q[states, best] > q[states, actions] + _LEAST_GAIN * np.abs(q).max()
        if not better.any():
            return Solution(q, q[states, best])
        actions[better] = best[better]


def evaluate(mdp: MDP, policy: ArrayLike, discount: float = 1.0) -> Solution:
    """Work out the exact values of a policy.

    Args:
        mdp: The MDP. Its horizon plays no part.
        policy: The probability of each action in each state, with shape (S, A).
        discount: From 0 to 1. It must be below 1 if the MDP has a cycle.

    Returns:
        The policy's value of each pair and of each state.

    Raises:
        InputError: If the policy or the discount does not suit the MDP.
    """
    policy, matrix = arrays.distributions("policy", policy, mdp.legal.shape), mdp.transition_matrix()
    v = _accumulate(mdp, _chain(matrix, policy), (policy * mdp.expected_rewards).sum(axis=1), discount)
    return Solution(_backup(mdp, matrix, discount * v), v)


def expected_return(mdp: MDP, policy: ArrayLike, *, discount: float = 1.0, starts: ArrayLike = 0) -> float:
    """Score a policy exactly. As in `evaluate`, the horizon plays no part.

    Args:
        mdp: The MDP.
        policy: The probability of each action in each state, with shape (S, A).
        discount: From 0 to 1. It must be below 1 if the MDP has a cycle.
        starts: The state in which an episode starts, or several that are equally likely.

    Returns:
        The mean discounted return of an episode.

    Raises:
        InputError: If the policy, the discount or a start does not suit the MDP.
    """
    states = arrays.integers("starts", starts, np.shape(starts), range(mdp.num_states))
    return float(evaluate(mdp, policy, discount).v[states].mean())


def visitation(
    mdp: MDP, policy: ArrayLike, discount: float = 1.0, *, start: ArrayLike | None = None
) -> Floats:
    """Work out how often a policy visits each state.

    Args:
        mdp: The MDP. Its horizon plays no part.
        policy: The probability of each action in each state, with shape (S, A).
        discount: From 0 to 1. It must be below 1 if the MDP has a cycle.
        start: The probability of starting in each state, with shape (S,). By default episodes start in state 0.

    Returns:
        The expected discounted number of visits to each state, with shape (S,).

    Raises:
        InputError: If the policy, the discount or the start does not suit the MDP.
    """
    policy = arrays.distributions("policy", policy, mdp.legal.shape)
    start = np.arange(mdp.num_states) == 0 if start is None else start
    weights = arrays.distributions("start", start, (mdp.num_states,))
    return _accumulate(mdp, _chain(mdp.transition_matrix(), policy).T.tocsr(), weights, discount)


def greedy(q: Floats, allowed: Bools | None = None, tolerance: float = 0.0) -> Floats:
    """Return the policy that shares its probability equally among the best allowed actions.

    Args:
        q: The value of each action, with shape (..., A).
        allowed: The actions that may be taken, in a shape that broadcasts to that of `q`. By default all may.
        tolerance: Actions are tied if their values differ by no more than this, or only by rounding.

    Returns:
        The probability of each action, with the shape of `q`.
    """
    q = q if allowed is None else np.where(allowed, q, -np.inf)
    best = q.max(axis=-1, keepdims=True)
    tied = q >= best - TIE * np.abs(best) - tolerance
    return np.asarray(tied / tied.sum(axis=-1, keepdims=True))


def _backup(mdp: MDP, matrix: sparse.csr_array, values: Floats) -> Floats:
    """Return the (S, A) values of the pairs, given the transition `matrix` and the next states' `values`."""
    return np.asarray(mdp.expected_rewards + (matrix @ values).reshape(mdp.legal.shape))


def _chain(matrix: sparse.csr_array, policy: Floats) -> sparse.csr_array:
    """Return the (S, S) Markov chain that a `policy` makes of a transition `matrix`."""
    offsets = np.arange(0, policy.size + 1, policy.shape[1])
    weights = sparse.csr_array((policy.ravel(), np.arange(policy.size), offsets))
    return sparse.csr_array(weights @ matrix)


def _accumulate(mdp: MDP, chain: sparse.csr_array, gains: Floats, discount: float) -> Floats:
    """The x for which x = gains + discount * chain @ x."""
    _check_discount(mdp, discount)
    if mdp.longest_path is None:
        return equations.with_cycles(chain, gains, discount)
    return equations.without_cycles(chain, gains[:, None], discount)


def _check_discount(mdp: MDP, discount: float) -> None:
    options.checked("discount", discount, options.Discount)
    if discount == 1 and mdp.longest_path is None:
        raise InputError("the MDP has a cycle: give a discount below 1, or use value_iteration")
