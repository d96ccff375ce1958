"""How rarely the exploration policy meets the rarest state and the rarest pair."""

from typing import NamedTuple

import numpy as np

from gdl.jit import kernel
from iggp.mdp.solving.unrolled import Unrolled, explored
from iggp.runtime.arrays import Floats


class Occupancy(NamedTuple):
    """Minima over states or pairs, of the largest probability at any one step or of the sum over steps."""

    min_state_occupancy: float
    min_sum_state_occupancy: float
    min_state_action_occupancy: float
    min_sum_state_action_occupancy: float


def least_occupancy(mdp: Unrolled) -> Occupancy:
    """Return the least occupancies in `mdp`.

    What the exploration policy can never meet is left out, and what is too rare for a float64 counts as 0.
    """
    peaks, sums = _tally(mdp)
    met = peaks >= 0
    states, pairs = (slice(None), -1), (slice(None), slice(-1))
    minima = (table[part][met[part]].min() for part in (states, pairs) for table in (peaks, sums))
    return Occupancy(*map(float, minima))


@kernel
def _tally(mdp: Unrolled) -> tuple[Floats, Floats]:
    """The largest and the sum of each pair's probabilities, or -1 and 0. A last column holds each state's."""
    size, actions, branches = mdp.successors.shape
    peaks, sums = np.full((len(mdp.rewards), actions + 1), -1.0), np.zeros((len(mdp.rewards), actions + 1))
    chances, possible = np.zeros(size + 1), np.zeros(size + 1, np.bool_)
    chances[0], possible[0] = 1.0, True
    for node in range(size):
        state = mdp.states[node]
        for action in range(-1, mdp.legal_counts[state]):
            weight = 1.0 if action < 0 else explored(mdp, node, action)
            if not possible[node] or weight == 0:
                continue
            peaks[state, action] = max(peaks[state, action], chances[node] * weight)
            sums[state, action] += chances[node] * weight
            for branch in range(0 if action < 0 else branches):
                chance = mdp.probabilities[state, action, branch] if branches > 1 else 1.0
                chances[mdp.successors[node, action, branch]] += chances[node] * weight * chance
                possible[mdp.successors[node, action, branch]] = True
    return peaks, sums
