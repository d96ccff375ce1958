"""An MDP unrolled over its horizon, and value iteration on it.

Only the nodes that an episode can reach are kept. They are numbered step by step, so a node's successors
come after it and one backward loop solves them all. An array of node values has a last entry for `END`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdl import LimitError, memory
from gdl.jit import inner, kernel
from iggp.mdp.table import END, EPSILON, MAX_OUTCOMES, MDP
from iggp.runtime import arrays
from iggp.runtime.arrays import Bools, Floats, Ints
from iggp.runtime.errors import InputError

_BYTES_A_NODE, _BYTES_AN_OUTCOME = 100, 6  # for the unrolled tables, and an analysis of them


class Unrolled(NamedTuple):
    """The N nodes that an episode can reach, with the MDP's tables in a form that kernels can take."""

    horizon: int
    layers: Ints
    """The nodes of step t, counted from 0, are `layers[t]:layers[t + 1]`. Steps without nodes are left out."""
    states: Ints
    """The state of each node, with shape (N,)."""
    successors: Ints
    """The next nodes, with shape (N, A, K). Every move of the last step leads to `END`."""
    probabilities: Floats
    payoffs: Floats
    """The reward of each outcome. This and `probabilities` have shape (S, A, K)."""
    rewards: Floats
    """The mean reward of each pair, with shape (S, A)."""
    legal_counts: Ints
    policy: Floats
    """The exploration policy, with shape (N, A), or (0, A) if it is uniform."""


class Values(NamedTuple):
    """Each node's value under the best, the worst and the exploration policy, with shape (N + 1,)."""

    optimal: Floats
    worst: Floats
    exploration: Floats
    good: Bools
    """Whether each action of each node is optimal, with shape (N, A)."""

    @property
    def all_policies_equal(self) -> bool:
        """Whether the best and the worst policy have the same return from the start."""
        return bool(self.optimal[0] - self.worst[0] <= EPSILON)


def unroll(mdp: MDP, policy: ArrayLike | None = None) -> Unrolled:
    """Unroll an MDP over its horizon.

    Args:
        mdp: An MDP with a horizon.
        policy: An exploration policy in BRIDGE's layout, of shape (T, S + 1, A) with the last state unused, or of
            shape (T, S, A) or (S, A). By default the legal actions are equally likely.

    Returns:
        The nodes that some policy can reach from the start.

    Raises:
        InputError: If the MDP has no horizon, or the policy does not suit it.
        LimitError: If the nodes have more than `MAX_OUTCOMES` outcomes, or do not fit in the free memory.
    """
    transitions, payoffs, probabilities = mdp.outcomes
    allowed = MAX_OUTCOMES // transitions[0].size
    fitting = 1 + memory.free_bytes() // (_BYTES_A_NODE + _BYTES_AN_OUTCOME * transitions[0].size)
    room = min(mdp.steps * mdp.num_states, allowed, fitting)
    states, successors = np.empty(room, np.int32), np.empty((room, *transitions.shape[1:]), np.int32)
    layers = _reach(transitions, probabilities, mdp.steps, states, successors)
    if len(layers) == 0:
        limit = "fit in the free memory" if fitting < allowed else f"the limit of {MAX_OUTCOMES:,}"
        raise LimitError(f"over {mdp.steps} steps the MDP has more reachable outcomes than {limit}")
    states, successors = states[: layers[-1]], successors[: layers[-1]]
    weights = np.empty((0, mdp.num_actions)) if policy is None else _by_node(mdp, policy, layers, states)
    tables = probabilities, payoffs, mdp.expected_rewards, mdp.legal_counts
    return Unrolled(mdp.steps, layers, states, successors, *tables, weights)


def _by_node(mdp: MDP, policy: ArrayLike, layers: Ints, states: Ints) -> Floats:
    table, shape = mdp.legal.shape, np.shape(policy)
    shapes = (mdp.steps, mdp.num_states + 1, mdp.num_actions), (mdp.steps, *table), table
    if shape not in shapes:
        wanted = " or ".join(map(str, shapes))
        raise InputError(f"the exploration policy has shape {shape}, but must have shape {wanted}")
    steps = np.repeat(np.arange(len(layers) - 1), np.diff(layers))
    checked = arrays.distributions("the exploration policy", policy, shape)
    weights = checked[states] if shape == table else checked[steps, states]
    if weights[~mdp.legal[states]].any():
        raise InputError("the exploration policy gives weight to an action that is only a copy")
    return weights


@kernel
def _reach(transitions: Ints, probabilities: Floats, horizon: int, states: Ints, successors: Ints) -> Ints:
    """Fill `states` and `successors`, and return the layers: none if the arrays are too short."""
    targets, chances = transitions.reshape(len(transitions), -1), probabilities.reshape(len(transitions), -1)
    links, certain = successors.reshape(len(successors), -1), transitions.shape[2] == 1
    latest = np.full(len(targets) + 1, END, np.int32)  # each state's last node
    layers, states[0], found, step = np.zeros(horizon + 2, np.int64), 0, 1, 0
    while layers[step] < found:
        first = layers[step + 1] = found
        for node in range(layers[step], first):
            for link in range(links.shape[1]):
                possible = step < horizon - 1 and (certain or chances[states[node], link] > 0)
                target = links[node, link] = targets[states[node], link] if possible else END
                if target != END and latest[target] < first:
                    if found == len(states):
                        return layers[:0]
                    latest[target], states[found] = found, target
                    found += 1
        _renumber(states[first:found], first, latest)
        for node in range(layers[step], first):
            for link in range(links.shape[1]):
                links[node, link] = latest[links[node, link]]
        step += 1
    return layers[: step + 1]


@kernel
def _renumber(states: Ints, first: int, latest: Ints) -> None:
    """Put a step's nodes in the order of their states, if a scan does it cheaply: tables then read in order."""
    if len(states) and states.max() - states.min() < 32 * len(states):
        node = first
        for state in range(states.min(), states.max() + 1):
            if latest[state] >= first:
                latest[state], states[node - first] = node, state
                node += 1


@inner
def expectation(mdp: Unrolled, values: Floats, node: int, action: int) -> float:
    """Return the mean of `values`, of shape (N + 1,), over the nodes that `action` leads to from `node`."""
    branches, total = mdp.successors.shape[2], 0.0
    for branch in range(branches):
        chance = mdp.probabilities[mdp.states[node], action, branch] if branches > 1 else 1.0
        total += chance * values[mdp.successors[node, action, branch]]
    return total


@inner
def q_value(mdp: Unrolled, values: Floats, node: int, action: int) -> float:
    """Return the mean reward of `action` at `node`, plus the `expectation` of the next node's `values`."""
    return float(mdp.rewards[mdp.states[node], action] + expectation(mdp, values, node, action))


@inner
def explored(mdp: Unrolled, node: int, action: int) -> float:
    """Return the probability that the exploration policy takes a legal `action` at `node`."""
    return float(mdp.policy[node, action] if len(mdp.policy) else 1 / mdp.legal_counts[mdp.states[node]])


@kernel
def iterate_values(mdp: Unrolled) -> Values:
    """Return the values of all the nodes of `mdp`, by value iteration from the last step to the first."""
    size, actions, _ = mdp.successors.shape
    optimal, worst, exploration = np.zeros(size + 1), np.zeros(size + 1), np.zeros(size + 1)
    good, q = np.empty((size, actions), np.bool_), np.empty(actions)
    uniform = len(mdp.policy) == 0
    for node in range(size - 1, -1, -1):
        count = mdp.legal_counts[mdp.states[node]]
        high, low, total = -np.inf, np.inf, 0.0
        for action in range(actions):
            q[action] = q_value(mdp, optimal, node, action)
            high = max(high, q[action])
            low = min(low, q_value(mdp, worst, node, action))
            if action < count:
                weight = 1 if uniform else mdp.policy[node, action]
                total += q_value(mdp, exploration, node, action) * weight
        optimal[node], worst[node] = high, low
        exploration[node] = min(max(total / count if uniform else total, low), high)
        for action in range(actions):
            good[node, action] = q[action] >= high - EPSILON
    return Values(optimal, worst, exploration, good)


@kernel
def optimal_probability(mdp: Unrolled, good: Bools) -> float:
    """Return the probability that exploring takes only the actions that `good`, of shape (N, A), marks."""
    chances = np.ones(len(mdp.states) + 1)
    for node in range(len(mdp.states) - 1, -1, -1):
        total = 0.0
        for action in range(mdp.legal_counts[mdp.states[node]]):
            if good[node, action]:
                total += explored(mdp, node, action) * expectation(mdp, chances, node, action)
        chances[node] = total
    return float(chances[0])
