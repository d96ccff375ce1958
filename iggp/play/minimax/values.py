"""The most that the agent can be sure to expect in each state, by Shapley's value iteration.

Each state is a matrix game between the agent's moves and the opponents' replies. Its entries are the values of
the next states, averaged over chance's rolls. A state that lies on no cycle is solved once.
"""

import warnings
from typing import Any

import numpy as np
from scipy import sparse

from gdl import GameWarning, Graph
from gdl.jit import inner, kernel
from iggp.play.minimax.joint_moves import JointMoves, choices, edge_of
from iggp.play.minimax.matrix_games import solve_matrix_game
from iggp.runtime.arrays import Bools, Floats, Ints
from iggp.runtime.graphs import strong_components, topological_order

_SETTLED = 1e-10  # a sweep in which no value rises by more than this is the last
_CREEPING = 1e-4  # so is one with no greater rise than this, once both of the next two are spent
_PATIENT_SWEEPS = 2_000
_PATIENT_EDGES = 200_000_000


def solve(graph: Graph, joint: JointMoves, goals: Floats, discount: float = 1.0) -> tuple[Floats, Floats]:
    """Solve a game for the agent. Warns if the values on a cycle do not settle.

    A game that never ends counts as 0, or as the agent's worst goal value if that is lower.

    Args:
        graph: The game's graph, of N states.
        joint: Its joint moves, as the agent sees them.
        goals: The agent's goal value in each state, with shape (N,).
        discount: What a value is multiplied by for each move that it lies ahead.

    Returns:
        The value of each state, with shape (N,), and the opponents' strategy that holds the agent to it. That is
        the probability of each reply in each state, in one array that `joint.reply_offsets` indexes.
    """
    values = np.where(graph.terminal, goals, goals.min(where=graph.terminal, initial=0))
    weights = np.zeros(joint.reply_offsets[-1])
    if rise := _solve(joint, *_components(joint), values, weights, discount):
        warnings.warn(
            f"the minimax values on a cycle were still rising by {rise:.1g} a sweep, "
            "so the optimal return may be a little above the game's value",
            GameWarning,
            stacklevel=2,
        )
    return values, weights


def _components(joint: JointMoves) -> tuple[Ints, Ints, Bools]:
    """Order the states so that each strongly connected component comes after all that it leads to.

    Returns that order, each state's component, and whether each state lies on a cycle, all with shape (N,).
    """
    size = len(joint.counts)
    early, _ = topological_order(joint.offsets, joint.targets)
    if len(early) == size:
        return early[::-1].copy(), np.arange(size), np.zeros(size, np.bool_)
    edges = np.ones(len(joint.targets), np.bool_), joint.targets, joint.offsets
    links: sparse.csr_array[Any] = sparse.csr_array(edges, (size, size), copy=True)
    labels, on_cycle = strong_components(links)
    sources, targets = (labels[ends] for ends in links.nonzero())
    apart, count = sources != targets, int(labels.max()) + 1
    between = sparse.csr_array((apart[apart], (sources[apart], targets[apart])), (count, count))
    order, _ = topological_order(between.indptr.astype(np.int64), between.indices.astype(np.int32))
    states = np.argsort(np.argsort(order)[labels], kind="stable")
    return states[::-1].astype(np.int32), labels.astype(np.int64), on_cycle


@kernel
def _solve(
    joint: JointMoves,
    states: Ints,
    components: Ints,
    on_cycle: Bools,
    values: Floats,
    weights: Floats,
    discount: float,
) -> float:
    """Sweep each component until its `values` stop rising, and put the opponents' strategy in `weights`.

    `values` starts as the payoff of each terminal state, and elsewhere as that of a game which never ends.
    Returns the largest rise at which a component was left unsettled, or 0.
    """
    scratch = np.empty(np.diff(joint.offsets).max())
    start, unsettled = 0, 0.0
    while start < len(states):
        stop, sweeps, edges = start + 1, 0, 0
        while stop < len(states) and components[states[stop]] == components[states[start]]:
            stop += 1
        while True:
            rise, sweeps = 0.0, sweeps + 1
            for place in range(start, stop):
                state = states[place]
                moves, replies, _ = choices(joint, state)
                if moves:
                    payoffs = scratch[: moves * replies].reshape(moves, replies)
                    fill_payoffs(joint, state, values, payoffs)
                    value = discount * solve_matrix_game(
                        payoffs, weights[joint.reply_offsets[state] :][:replies]
                    )
                    rise, values[state] = max(rise, value - values[state]), max(value, values[state])
                    edges += payoffs.size
            if not on_cycle[states[start]] or rise <= _SETTLED:
                break
            if rise <= _CREEPING and sweeps > _PATIENT_SWEEPS and edges > _PATIENT_EDGES:
                unsettled = max(unsettled, rise)
                break
        start = stop
    return unsettled


@inner
def fill_payoffs(joint: JointMoves, state: int, values: Floats, payoffs: Floats) -> None:
    """Fill `payoffs`, of shape (moves, replies), with the mean value of the states that follow `state`."""
    moves, replies, rolls = choices(joint, state)
    for move in range(moves):
        for reply in range(replies):
            total = 0.0
            for roll in range(rolls):
                total += values[joint.targets[edge_of(joint, state, move, reply, roll)]]
            payoffs[move, reply] = total / rolls
