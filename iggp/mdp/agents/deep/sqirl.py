"""SQIRL with a network, shallow Q-iteration by reinforcement learning (Laidlaw, Zhu, Russell and Dragan, 2024).

It freezes the policy of one step an iteration. It plays m episodes that explore from that step on, and keeps their
steps from there on, together with those of earlier iterations. One network has k heads. Q^1 is fitted to the
returns that followed, and each further head to a backup of the one before. The outputs of Q^k come first, and
those of Q^1 last.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from gdl.jit import kernel
from iggp.mdp.agents.deep.network import Design, Network
from iggp.mdp.agents.deep.observing import MakeNetwork
from iggp.mdp.agents.deep.training import (
    Agent,
    Steps,
    Updates,
    best_actions,
    best_values,
    checked_runs,
    record_step,
)
from iggp.mdp.agents.episodes import EXPLORE, explore
from iggp.mdp.agents.learning import LearningTask, Runs
from iggp.mdp.solving.unrolled import Unrolled
from iggp.mdp.table import END, MDP
from iggp.runtime.arrays import Floats, Ints, Singles

RATE, BATCH, EPOCHS = 1e-4, 128, 10


class _Buffer(NamedTuple):
    """`Steps` with two more arrays of shape (n,). Rewards and returns are divided by the reward factor."""

    states: Ints
    actions: Ints
    rewards: Floats
    arrivals: Ints
    returns: Floats
    """The discounted return from each step on."""
    times: Ints
    """Each step's place in its episode."""


def measure(task: LearningTask) -> list[Runs]:
    """Return, for each lookahead, the runs on `task` with the fewest episodes that are enough."""
    return task.search_from_below(attempt, branching=1)


def attempt(task: LearningTask, k: int, m: int) -> Runs:
    """Return the runs on `task` with lookahead `k` and `m` episodes an iteration."""
    return checked_runs(task, partial(_train, task, k, m), {"k": k, "m": m})


def _train(task: LearningTask, k: int, m: int, make: MakeNetwork, rng: np.random.Generator) -> Updates:
    mdp, unrolled, discount = task.mdp, task.unrolled, float(task.effort.discount)
    network = make(Design((k * mdp.num_moves,), RATE), rng)
    fixed, nodes = np.full(len(unrolled.states), EXPLORE, np.int32), np.zeros(1, np.int32)
    kept: list[_Buffer] = []
    taken = 0
    for step in range(mdp.steps):
        steps = Steps.room_for(m * mdp.steps)
        returns, times = _play(unrolled, fixed, m, float(mdp.source.reward_factor), discount, steps, rng)
        kept.append(_Buffer._make(column[: len(times)] for column in (*steps, returns, times)))
        joined = _Buffer._make(map(np.concatenate, zip(*kept, strict=True)))
        kept, taken = [_Buffer._make(column[joined.times >= step] for column in joined)], taken + len(times)
        _fit(network, mdp, kept[0], k, discount, rng)
        states = unrolled.states[nodes]
        fixed[nodes] = best_actions(network.outputs(states), mdp.move_ids, states)
        nodes = np.unique(unrolled.successors[nodes, fixed[nodes]])
        nodes = nodes[nodes != END]
        yield taken, Agent(network, fixed=fixed, frontier=nodes)
        if len(nodes) == 0:  # no episode lasts longer, so later iterations could change nothing
            return


@kernel
def _play(
    mdp: Unrolled, fixed: Ints, m: int, factor: float, discount: float, steps: Steps, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Fill `steps` with m episodes that explore where no action is `fixed`. Return each step's return and time."""
    returns, times, count = np.empty(len(steps.states)), np.empty(len(steps.states), np.int32), 0
    for _ in range(m):
        first, node, total = count, 0, 0.0
        while count == first or steps.arrivals[count - 1] != END:
            action = explore(mdp, node, rng) if fixed[node] == EXPLORE else fixed[node]
            node, times[count] = record_step(mdp, node, action, rng.random(), steps, count), count - first
            count += 1
        for index in range(count - 1, first - 1, -1):
            steps.rewards[index] /= factor
            returns[index] = total = steps.rewards[index] + discount * total
    return returns[:count], times[:count]


def _fit(
    network: Network, mdp: MDP, buffer: _Buffer, k: int, discount: float, rng: np.random.Generator
) -> None:
    """Train all k heads at once, for some epochs over the buffer."""
    moves = mdp.move_ids[buffer.states, buffer.actions]
    for _ in range(EPOCHS):
        order = rng.permutation(len(moves))
        for batch in (order[first : first + BATCH] for first in range(0, len(order), BATCH)):
            targets = np.empty((len(batch), k))
            targets[:, :-1], targets[:, -1] = buffer.rewards[batch, None], buffer.returns[batch]
            arrivals = buffer.arrivals[batch]
            if k > 1 and (live := arrivals != END).any():
                heads = network.outputs(arrivals[live]).reshape(-1, k, mdp.num_moves)
                for head in range(1, k):
                    later = best_values(heads[:, head].copy(), mdp.move_ids, arrivals[live])
                    targets[live, head - 1] += discount * later
            network.descend(buffer.states[batch], loss_gradient, moves[batch], targets)


@kernel
def loss_gradient(outputs: Singles, rows: Ints, moves: Ints, targets: Floats) -> Singles:
    """Return the gradient by `outputs` of the mean squared error of n `moves` against `targets`, of shape (n, k).

    `rows` has each move's row of `outputs`.
    """
    gradient, width = np.zeros_like(outputs), outputs.shape[1] // targets.shape[1]
    for place, row in enumerate(rows):
        for head in range(targets.shape[1]):
            column = head * width + moves[place]
            gradient[row, column] += 2 * (outputs[row, column] - targets[place, head]) / targets.size
    return gradient
