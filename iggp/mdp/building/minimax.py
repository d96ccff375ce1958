"""The opponents' strategy that holds the agent's expected goal value lowest: Shapley's value iteration.

Each state is a matrix game between the agent's moves and the opponents' replies. Its entries are the values of
the next states, averaged over chance's rolls. A state that lies on no cycle is solved once.
"""

import warnings

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gdl import GameWarning
from gdl.jit import inner, kernel
from iggp.mdp.arrays import Floats, Ints
from iggp.mdp.building.matrix_games import solve_matrix_game
from iggp.mdp.building.turns import Turns, choices, edge_of
from iggp.mdp.table import topological_order

_SETTLED = 1e-10  # a sweep in which no value rises by more than this is the last
_CREEPING = 1e-4  # so is one with no greater rise than this, once both of the next two are spent
_PATIENT_SWEEPS = 2_000
_PATIENT_EDGES = 200_000_000


def minimax_replies(turns: Turns, values: Floats) -> Floats:
    """The probability of each reply in each state.

    `values` has shape (N,). It holds the payoff of each terminal state, and elsewhere that of a game which never
    ends, which must be no higher. It is overwritten with the states' values. Warns if they do not settle.
    """
    weights = np.zeros(turns.reply_offsets[-1])
    if rise := _solve(turns, *_components(turns), values, weights):
        warnings.warn(
            f"the minimax values on a cycle were still rising by {rise:.1g} a sweep, "
            "so the optimal return may be a little above the game's value",
            GameWarning,
            stacklevel=2,
        )
    return weights


def _components(turns: Turns) -> tuple[Ints, Ints]:
    """The states, with each strongly connected component after all that it leads to; and each one's component."""
    size = len(turns.counts)
    early, _ = topological_order(turns.offsets, turns.targets)
    if len(early) == size:
        return early[::-1].copy(), np.arange(size)
    links: sparse.csr_array[np.float32] = sparse.csr_array(
        (np.ones(len(turns.targets), np.float32), turns.targets, turns.offsets), (size, size), copy=True
    )
    links.sum_duplicates()  # SciPy's search for components never ends if an edge is listed twice
    count, labels = csgraph.connected_components(links, connection="strong")
    sources, targets = (labels[ends] for ends in links.nonzero())
    apart = sources != targets
    between = sparse.csr_array((apart[apart], (sources[apart], targets[apart])), (count, count))
    order, _ = topological_order(between.indptr.astype(np.int64), between.indices.astype(np.int32))
    states = np.argsort(np.argsort(order)[labels], kind="stable")
    return states[::-1].astype(np.int32), labels.astype(np.int64)


@kernel
def _solve(turns: Turns, states: Ints, components: Ints, values: Floats, weights: Floats) -> float:
    """Sweep each component until its values stop rising. Returns the largest rise at which one was left."""
    scratch = np.empty(np.diff(turns.offsets).max())
    start, unsettled = 0, 0.0
    while start < len(states):
        stop = start + 1
        while stop < len(states) and components[states[stop]] == components[states[start]]:
            stop += 1
        cyclic, sweeps, edges = stop > start + 1 or _loops(turns, states[start]), 0, 0
        while True:
            rise, sweeps = 0.0, sweeps + 1
            for place in range(start, stop):
                state = states[place]
                moves, replies, _ = choices(turns, state)
                if moves:
                    payoffs, first = (
                        scratch[: moves * replies].reshape(moves, replies),
                        turns.reply_offsets[state],
                    )
                    _fill_payoffs(turns, state, values, payoffs)
                    value = solve_matrix_game(payoffs, weights[first : first + replies])
                    rise, values[state] = max(rise, value - values[state]), max(value, values[state])
                    edges += payoffs.size
            if not cyclic or rise <= _SETTLED:
                break
            if rise <= _CREEPING and sweeps > _PATIENT_SWEEPS and edges > _PATIENT_EDGES:
                unsettled = max(unsettled, rise)
                break
        start = stop
    return unsettled


@inner
def _loops(turns: Turns, state: int) -> bool:
    found = False
    for edge in range(turns.offsets[state], turns.offsets[state + 1]):
        found |= turns.targets[edge] == state
    return found


@inner
def _fill_payoffs(turns: Turns, state: int, values: Floats, payoffs: Floats) -> None:
    moves, replies, rolls = choices(turns, state)
    for move in range(moves):
        for reply in range(replies):
            total = 0.0
            for roll in range(rolls):
                total += values[turns.targets[edge_of(turns, state, move, reply, roll)]]
            payoffs[move, reply] = total / rolls
