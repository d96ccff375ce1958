"""A tabular SQIRL, shallow Q-iteration by reinforcement learning (Laidlaw, Zhu, Russell and Dragan, 2024).

It fixes the policy of one step an iteration. It plays m episodes that explore from that step on, takes each
pair's mean return k - 1 steps later, and backs those values up. A pair that was not tried is never preferred.
"""

from typing import NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.mdp.agents.episodes import EXPLORE, explore, horizon_return, take_step
from iggp.mdp.agents.learning import LearningTask, Runs
from iggp.mdp.solving.unrolled import Unrolled
from iggp.mdp.table import END
from iggp.runtime.arrays import Floats, Ints


class _Window(NamedTuple):
    """Arrays of shape (k, m): k steps of m episodes. The last step's reward is all of the return from there on."""

    nodes: Ints
    actions: Ints
    rewards: Floats


def measure(task: LearningTask) -> list[Runs]:
    """Return, for each lookahead, SQIRL's runs on `task` with the fewest episodes that are enough."""
    return task.search(_attempt, branching=1)


def _attempt(task: LearningTask, k: int, m: int) -> Runs:
    runs = (run(task.unrolled, k, m, rng) for rng in task.streams(k, m))
    results = [(steps, horizon_return(task.unrolled, policy, False)) for policy, steps in runs]
    return task.judge(results, {"k": k, "m": m})


@kernel
def run(mdp: Unrolled, k: int, m: int, rng: np.random.Generator) -> tuple[Ints, int]:
    """Run SQIRL once in `mdp`, with lookahead `k` and `m` episodes an iteration.

    Returns the action that was learned for each node, or `EXPLORE`, with shape (N,); and the steps taken.
    """
    size, actions, _ = mdp.successors.shape
    policy, steps = np.full(size, EXPLORE, np.int32), 0
    window = _Window(np.empty((k, m), np.int32), np.empty((k, m), np.int32), np.empty((k, m)))
    sums, counts, values = np.zeros((size, actions)), np.zeros((size, actions), np.int32), np.zeros(size + 1)
    for fixed in range(mdp.horizon):
        steps += _collect(mdp, policy, fixed, window, rng)
        for depth in range(k - 1, -1, -1):
            for episode, node in enumerate(window.nodes[depth]):
                if node != END:
                    later = values[window.nodes[depth + 1, episode]] if depth < k - 1 else 0.0
                    sums[node, window.actions[depth, episode]] += window.rewards[depth, episode] + later
                    counts[node, window.actions[depth, episode]] += 1
            for node in window.nodes[depth]:
                if node != END:
                    action, value = _take_best(sums, counts, node)
                    if action != EXPLORE:
                        values[node], policy[node] = value, action if depth == 0 else EXPLORE
    return policy, steps


@inner
def _collect(mdp: Unrolled, policy: Ints, fixed: int, window: _Window, rng: np.random.Generator) -> int:
    """Fill the window from step `fixed` on, and return the steps taken."""
    k, m = window.nodes.shape
    steps = 0
    for episode in range(m):
        for depth in range(k):
            window.nodes[depth, episode], window.rewards[depth, episode] = END, 0.0
        node, depth = 0, -fixed
        while node != END:
            action = explore(mdp, node, rng) if policy[node] == EXPLORE else policy[node]
            if 0 <= depth < k:
                window.nodes[depth, episode], window.actions[depth, episode] = node, action
            node, reward = take_step(mdp, node, action, rng)
            if depth >= 0:
                window.rewards[min(depth, k - 1), episode] += reward
            depth, steps = depth + 1, steps + 1
    return steps


@inner
def _take_best(sums: Floats, counts: Ints, node: int) -> tuple[int, float]:
    """A node's first action with the best mean, and that mean. Its tallies are cleared."""
    chosen, best = EXPLORE, -np.inf
    for action in range(sums.shape[1]):
        if counts[node, action] and sums[node, action] / counts[node, action] > best:
            chosen, best = action, sums[node, action] / counts[node, action]
        sums[node, action], counts[node, action] = 0.0, 0
    return chosen, best
