"""Sticky actions: from the second step on, the move last played may be played again in place of the chosen one.

In a game, a move is repeated only while it is legal.
"""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl import LimitError
from iggp.mdp.solving.unrolled import Unrolled
from iggp.mdp.table import END, MAX_OUTCOMES, MDP
from iggp.runtime.arrays import Ints
from iggp.runtime.errors import InputError


def with_sticky_actions(mdp: MDP, probability: float = 0.25) -> MDP:
    """Make an MDP's actions sticky.

    Args:
        mdp: The MDP.
        probability: The chance that the last move is played again, which is at least 0 and below 1.

    Returns:
        The stochastic MDP whose states are a state of `mdp` together with the move that led there.

    Raises:
        InputError: If the probability is out of range.
        LimitError: If the result would have more than `MAX_OUTCOMES` outcomes.
    """
    check_stickiness(probability)
    targets, rewards, chances = mdp.outcomes
    arrivals = _arrivals(mdp, np.arange(mdp.num_states))
    live = arrivals >= 0
    keys, indices = np.unique(arrivals[live], return_inverse=True)
    if 2 * len(keys) * targets[0].size > MAX_OUTCOMES:
        raise LimitError(f"with sticky actions the MDP has more than {MAX_OUTCOMES:,} outcomes")
    successors = np.full(targets.shape, END, np.int32)
    successors[live] = indices + 1
    states, last_moves = np.append(0, keys // mdp.num_moves), np.append(-1, keys % mdp.num_moves)
    repeats = mdp.move_ids[states] == last_moves[:, None]
    repeated, sticks = repeats.argmax(axis=1), probability * repeats.any(axis=1)[:, None, None]

    def both(table: NDArray[Any]) -> NDArray[Any]:
        """The outcomes of the chosen action, then those of the repeated one."""
        return np.concatenate(np.broadcast_arrays(table[states], table[states, repeated, None]), axis=2)

    weights = both(chances)
    weights[:, :, : targets.shape[2]] *= 1 - sticks
    weights[:, :, targets.shape[2] :] *= sticks
    tables = {"transitions": both(successors), "rewards": both(rewards), "probabilities": weights}
    return mdp.replace(**tables, **mdp.descriptions(states))


def check_stickiness(probability: float) -> None:
    """Raise `InputError` unless `probability` is at least 0 and below 1."""
    if not (isinstance(probability, Real) and 0 <= probability < 1):
        raise InputError(f"the sticky probability is {probability!r}, but must be at least 0 and below 1")


def count_sticky_states(mdp: MDP, unrolled: Unrolled) -> int:
    """Return BRIDGE's count of the states of `mdp` under sticky actions, given its `unrolled` form.

    For BRIDGE the start has played move 0, and an ended episode is a state in which moves go on being played.
    """
    layers, horizon = unrolled.layers, unrolled.horizon
    early, before_last = (unrolled.states[: layers[np.clip(horizon - n, 0, len(layers) - 1)]] for n in (2, 1))
    arrivals = np.unique(np.append(_arrivals(mdp, before_last), 0))
    if (_arrivals(mdp, early) < 0).any():
        moves = np.count_nonzero(np.bincount(mdp.move_ids.ravel())) if mdp.labels else mdp.num_actions
        return int(np.count_nonzero(arrivals >= 0) + moves)
    return len(arrivals)


def _arrivals(mdp: MDP, states: Ints) -> Ints:
    """A key for each outcome's next state and move, negative for `END`. Impossible outcomes copy a real one."""
    targets, _, chances = mdp.outcomes
    targets = targets[states].astype(np.int64)
    if not mdp.deterministic:
        likeliest = np.take_along_axis(targets, chances[states].argmax(axis=2, keepdims=True), axis=2)
        targets = np.where(chances[states] > 0, targets, likeliest)
    return np.asarray(targets * mdp.num_moves + mdp.move_ids[states, :, None])
