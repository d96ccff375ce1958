"""What the tabular learners share: taking a step, scoring a policy, and the search for enough episodes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.mdp.arrays import Floats, Ints
from iggp.mdp.sampling import draw
from iggp.mdp.solving.unrolled import Unrolled, explored

EXPLORE = -1
"""In place of an action: follow the exploration policy."""


class Runs(NamedTuple):
    """Independent runs of a learner with one setting."""

    costs: Floats
    """The steps that each run took to learn an optimal policy, or infinity."""
    returns: Floats
    """The exact return of each run's last policy."""
    setting: dict[str, float]
    details: dict[str, object]

    @property
    def sample_complexity(self) -> float:
        return float(np.median(self.costs))

    @property
    def reward(self) -> float:
        return float(np.median(self.returns))


def fewest_episodes(attempt: Callable[[int], Runs], most: int) -> Runs:
    """Bisect for the least m whose runs mostly succeed. If `most` is not enough, return its runs."""
    low, high, best = 0, most, attempt(most)
    while best.sample_complexity < np.inf and high - low > 1:
        m = (low + high) // 2
        runs = attempt(m)
        if runs.sample_complexity < np.inf:
            high, best = m, runs
        else:
            low = m
    return best


@inner
def take_step(mdp: Unrolled, node: int, action: int, rng: np.random.Generator) -> tuple[int, float]:
    """Draw the next node and the reward."""
    state, branch = mdp.states[node], 0
    if mdp.successors.shape[2] > 1:
        branch = draw(mdp.probabilities[state, action], rng.random())
    return mdp.successors[node, action, branch], mdp.payoffs[state, action, branch]


@inner
def explore(mdp: Unrolled, node: int, rng: np.random.Generator) -> int:
    """Draw an action of the exploration policy."""
    if len(mdp.policy):
        return draw(mdp.policy[node], rng.random())
    return int(rng.random() * mdp.legal_counts[mdp.states[node]])


@kernel
def exact_return(mdp: Unrolled, actions: Ints, by_step: bool) -> float:
    """The mean return of taking `actions`: one for each step if `by_step`, or else one for each node."""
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
