"""What the learners' kernels share: taking a step, exploring, and scoring a policy over the horizon."""

import numpy as np

from gdl.jit import inner, kernel
from iggp.mdp.solving.unrolled import Unrolled, explored
from iggp.runtime.arrays import Ints
from iggp.runtime.sampling import draw

EXPLORE = -1
"""In place of an action: follow the exploration policy."""


@inner
def take_step(mdp: Unrolled, node: int, action: int, rng: np.random.Generator) -> tuple[int, float]:
    """Take `action` at `node`, and return the next node and the reward, drawn with `rng`."""
    return outcome(mdp, node, action, rng.random() if mdp.successors.shape[2] > 1 else 0.0)


@inner
def outcome(mdp: Unrolled, node: int, action: int, uniform: float) -> tuple[int, float]:
    """Return the next node and the reward that a `uniform` number from 0 up to 1 picks for `action` at `node`."""
    state, branch = mdp.states[node], 0
    if mdp.successors.shape[2] > 1:
        branch = draw(mdp.probabilities[state, action], uniform)
    return mdp.successors[node, action, branch], mdp.payoffs[state, action, branch]


@inner
def explore(mdp: Unrolled, node: int, rng: np.random.Generator) -> int:
    """Return an action of the exploration policy at `node`, drawn with `rng`."""
    if len(mdp.policy):
        return draw(mdp.policy[node], rng.random())
    return int(rng.random() * mdp.legal_counts[mdp.states[node]])


@kernel
def horizon_return(mdp: Unrolled, actions: Ints, by_step: bool) -> float:
    """Return the exact mean return, over the horizon, of a policy that may depend on the step.

    `actions` has one action or `EXPLORE` for each step, with shape (T,), if `by_step`; and otherwise one for
    each node, with shape (N,).
    """
    chances, total = np.zeros(len(mdp.states) + 1), 0.0
    chances[0] = 1.0
    for step in range(len(mdp.layers) - 1):
        for node in range(mdp.layers[step], mdp.layers[step + 1]):
            if chances[node] == 0:
                continue
            state, chosen = mdp.states[node], actions[step if by_step else node]
            for action in range(mdp.successors.shape[1]):
                weight = 1.0 * (action == chosen)
                if chosen == EXPLORE and action < mdp.legal_counts[state]:
                    weight = explored(mdp, node, action)
                total += chances[node] * weight * mdp.rewards[state, action]
                for branch in range(mdp.successors.shape[2]):
                    share = weight * mdp.probabilities[state, action, branch]
                    chances[mdp.successors[node, action, branch]] += chances[node] * share
    return total
