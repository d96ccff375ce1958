"""What the learners with networks share: the record of their steps, and the checks of their greedy policies."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from gdl.jit import inner, kernel
from iggp.mdp.agents.deep.network import Network
from iggp.mdp.agents.deep.observing import MakeNetwork, choose_view, networks_for
from iggp.mdp.agents.deep.policies import TrainedPolicy, signature_of
from iggp.mdp.agents.episodes import EXPLORE, horizon_return, outcome
from iggp.mdp.agents.learning import LearningTask, Runs
from iggp.mdp.solving.unrolled import Unrolled
from iggp.mdp.table import END, EPSILON
from iggp.runtime.arrays import Floats, Ints, Singles

CHECK_GROWTH, LONGEST_INTERVAL = 0.05, 10_000
"""A policy is checked once the steps have grown by this share, or by this many, since the last check."""


class Agent(NamedTuple):
    """What a learner has learned so far."""

    network: Network
    """Its first outputs are the scores of the moves."""
    samples: bool = False
    """Whether it acts by the softmax of the scores. A check always takes the best."""
    fixed: Ints = np.empty(0, np.int32)
    """If SQIRL has frozen the first steps: each node's action or `EXPLORE`, with shape (N,)."""
    frontier: Ints = np.zeros(1, np.int32)
    """The nodes at which the network takes over."""


Updates: TypeAlias = Iterator[tuple[int, Agent]]
"""A run of a learner. After each update, it gives the steps that it has taken and its agent."""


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
    view, curves, policies = choose_view(task.mdp, task.effort.observe), [], []
    with networks_for(task.mdp, view) as make:
        for rng in task.streams():
            curve, agent = _follow(task, train(make, rng))
            curves.append(curve)
            policies.append(_policy(task, view, agent))
    details: dict[str, object] = {"observe": view, "learning_curves": curves}
    return task.judge([curve[-1] for curve in curves], setting)._replace(details=details, policies=policies)


def _follow(task: LearningTask, updates: Updates) -> tuple[list[tuple[int, float]], Agent]:
    """Train until the greedy policy is optimal or the run ends. Return each check's steps and return, and the agent."""
    curve, due = [], 0.0
    for steps, agent in updates:
        if steps >= due:
            curve.append((steps, _greedy_return(task, agent)))
            due = steps + min(steps * CHECK_GROWTH, LONGEST_INTERVAL)
            if curve[-1][1] >= task.optimum - EPSILON:
                break
    if curve[-1][0] < steps:
        curve.append((steps, _greedy_return(task, agent)))
    return curve, agent


def _greedy_return(task: LearningTask, agent: Agent) -> float:
    """The exact return of the agent's best actions. The network is asked only about the states that those reach."""
    mdp, states = task.mdp, task.unrolled.states
    actions, frontier = np.full(mdp.num_states, EXPLORE, np.int32), states[agent.frontier]
    for _ in range(mdp.steps):
        if len(frontier) == 0:
            break
        actions[frontier] = best_actions(agent.network.outputs(frontier), mdp.move_ids, frontier)
        arrivals = np.unique(mdp.transitions[frontier, actions[frontier]])
        frontier = arrivals[(arrivals != END) & (actions[arrivals] == EXPLORE)]
    by_node, frozen = actions[states], np.flatnonzero(agent.fixed != EXPLORE)
    by_node[frozen] = agent.fixed[frozen]
    return horizon_return(task.unrolled, by_node, False)


def _policy(task: LearningTask, view: str, agent: Agent) -> TrainedPolicy:
    network, nodes = agent.network, np.flatnonzero(agent.fixed != EXPLORE)
    steps = np.searchsorted(task.unrolled.layers, nodes, side="right") - 1
    fixed = np.stack([steps, task.unrolled.states[nodes], agent.fixed[nodes]], axis=1, dtype=np.int32)
    signature = signature_of(task.mdp, view, len(nodes) > 0)
    return TrainedPolicy(view, signature, network.design.heads, network.weights(), agent.samples, fixed)
