"""What the learners with networks share: the record of their steps, and the checks of their greedy policies."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from gdl.jit import inner, kernel
from iggp.mdp.agents.deep.network import Network
from iggp.mdp.agents.deep.observing import MakeNetwork, networks_for
from iggp.mdp.agents.episodes import EXPLORE, horizon_return, outcome
from iggp.mdp.agents.learning import LearningTask, Runs
from iggp.mdp.solving.unrolled import Unrolled
from iggp.mdp.table import END, EPSILON, MDP
from iggp.runtime.arrays import Floats, Ints, Singles

CHECK_GROWTH, LONGEST_INTERVAL = 0.05, 10_000
"""A policy is checked once the steps have grown by this share, or by this many, since the last check."""

Updates: TypeAlias = Iterator[tuple[int, Network]]
"""A run of a learner. After each update, it gives the steps that it has taken and its network."""


class Steps(NamedTuple):
    """Some steps that were taken, as arrays of shape (n,)."""

    states: Ints
    actions: Ints
    rewards: Floats
    """These are not yet divided by the reward factor."""
    arrivals: Ints
    """The next states. A step that reaches the horizon leads to `END`, as no value lies beyond it."""

    @classmethod
    def room_for(cls, count: int) -> "Steps":
        """Return `count` steps that are still to be filled in."""
        return cls(
            np.zeros(count, np.int32), np.zeros(count, np.int32), np.zeros(count), np.zeros(count, np.int32)
        )


@inner
def record_step(mdp: Unrolled, node: int, action: int, uniform: float, steps: Steps, index: int) -> int:
    """Take `action` at `node`, and write that as entry `index` of `steps`. `uniform` picks the outcome.

    Returns the next node, which is the start if the episode has ended.
    """
    onward, reward = outcome(mdp, node, action, uniform)
    steps.states[index], steps.actions[index], steps.rewards[index] = mdp.states[node], action, reward
    steps.arrivals[index] = END if onward == END else mdp.states[onward]
    return 0 if onward == END else onward


@inner
def best_action(outputs: Singles, moves: Ints) -> int:
    """Return the first action whose move has the highest of one state's `outputs`. `moves` has each action's move."""
    best = 0
    for action in range(1, len(moves)):
        if outputs[moves[action]] > outputs[moves[best]]:
            best = action
    return best


@kernel
def best_actions(outputs: Singles, move_ids: Ints, states: Ints) -> Ints:
    """Return the `best_action` of each of n `states`, given a row of `outputs` for each and the MDP's `move_ids`."""
    actions = np.empty(len(states), np.int32)
    for row, state in enumerate(states):
        actions[row] = best_action(outputs[row], move_ids[state])
    return actions


@kernel
def best_values(outputs: Singles, move_ids: Ints, states: Ints) -> Floats:
    """Return the output of each action that `best_actions` gives for the same arguments, with shape (n,)."""
    values = np.empty(len(states))
    for row, state in enumerate(states):
        values[row] = outputs[row, move_ids[state, best_action(outputs[row], move_ids[state])]]
    return values


def checked_runs(
    task: LearningTask,
    train: Callable[[MakeNetwork, np.random.Generator], Updates],
    setting: dict[str, float],
) -> Runs:
    """Return the runs of one `setting` on `task`. Each follows `train` until its greedy policy is optimal."""
    make = networks_for(task.mdp)
    curves = [_follow(task, train(make, rng)) for rng in task.streams()]
    details: dict[str, object] = {"learning_curves": curves}
    return task.judge([curve[-1] for curve in curves], setting)._replace(details=details)


def _follow(task: LearningTask, updates: Updates) -> list[tuple[int, float]]:
    """Train until the greedy policy is optimal or the budget is spent. List each check's steps and return."""
    curve, due = [], 0.0
    for steps, network in updates:
        if steps >= min(due, task.effort.budget):
            actions = greedy_actions(network, task.mdp)
            curve.append((steps, horizon_return(task.unrolled, actions[task.unrolled.states], False)))
            due = steps + min(steps * CHECK_GROWTH, LONGEST_INTERVAL)
            if curve[-1][1] >= task.optimum - EPSILON:
                break
    return curve


def greedy_actions(network: Network, mdp: MDP) -> Ints:
    """Return the best action of `network` in each state of `mdp` that those actions reach, and `EXPLORE` elsewhere.

    The shape is (S,).
    """
    actions, frontier = np.full(mdp.num_states, EXPLORE, np.int32), np.zeros(1, np.int32)
    for _ in range(mdp.steps):
        actions[frontier] = best_actions(network.outputs(frontier), mdp.move_ids, frontier)
        arrivals = np.unique(mdp.transitions[frontier, actions[frontier]])
        frontier = arrivals[(arrivals != END) & (actions[arrivals] == EXPLORE)]
        if len(frontier) == 0:
            break
    return actions
