"""Where each move of the agent can lead, once the opponents' strategy is fixed.

A *pass* is a move that is all the agent has while another role has a choice. A *step* is a move together with the
passes that follow it. States are numbered as in the game's graph.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gdl import Graph
from gdl.jit import kernel
from iggp.mdp.arrays import Bools, Floats, Ints
from iggp.mdp.building.turns import Turns, choices, edge_of


class Steps:
    """The steps of play from one start. `weights` is the probability of each reply in each state."""

    def __init__(self, graph: Graph, turns: Turns, weights: Floats, start: int) -> None:
        self._graph, self._turns, self._weights = graph, turns, weights
        self.reached = _reach(turns, weights, start)
        """The states that play can reach, breadth first."""
        self.passing = self._passing_states()
        """For each of the graph's states, whether the agent's turn there is part of its previous step."""
        passes = np.flatnonzero(self.passing).astype(np.int32)
        if len(passes):
            after = self._moves_from(passes).tocoo()
            onward = sparse.csr_array((after.data, (passes[after.row], after.col)), (len(graph),) * 2)
            self._onward = onward + sparse.diags_array(1.0 * ~self.passing)

    def outcomes(self, states: Ints) -> sparse.csr_array:
        """The probability that a step ends in each state, with a row for each legal move of each of `states`."""
        distributions = self._moves_from(states)
        while self.passing[distributions.indices].any():
            distributions = sparse.csr_array(distributions @ self._onward)
        distributions.sum_duplicates()
        return distributions

    def move_ids(self, states: Ints, width: int) -> Ints:
        """The agent's legal moves as indices into its actions in the graph, repeated to shape (states, width)."""
        return _list_moves(self._turns, self._graph.moves, states, width)

    def _moves_from(self, states: Ints) -> sparse.csr_array:
        offsets, targets, chances = _list_outcomes(self._turns, self._weights, states)
        return sparse.csr_array((chances, targets, offsets), shape=(len(offsets) - 1, len(self._graph)))

    def _passing_states(self) -> Bools:
        """A cycle of passes would fold for ever, so its states stay."""
        turns = self._turns
        forced = np.flatnonzero(turns.counts[:, turns.agent] == 1).astype(np.int32)
        only_moves = self.move_ids(forced, 1)[:, 0]
        others_choose = np.diff(turns.offsets)[forced] > 1
        states = forced[np.isin(only_moves, only_moves[others_choose])]
        states = states[np.isin(states, self.reached, kind="table")]
        among = self._moves_from(states)[:, states]
        among.sum_duplicates()  # SciPy's search for components never ends if an edge is listed twice
        _, components = csgraph.connected_components(among, connection="strong")
        passing = np.zeros(len(turns.counts), np.bool_)
        passing[states] = (np.bincount(components)[components] == 1) & (among.diagonal() == 0)
        return passing


@kernel
def _reach(turns: Turns, weights: Floats, start: int) -> Ints:
    queue, seen = np.empty(len(turns.counts), np.int32), np.zeros(len(turns.counts), np.bool_)
    queue[0], seen[start], done, found = start, True, 0, 1
    while done < found:
        for target in _list_outcomes(turns, weights, queue[done : done + 1])[1]:
            if not seen[target]:
                queue[found], seen[target] = target, True
                found += 1
        done += 1
    return queue[:found]


@kernel
def _list_outcomes(turns: Turns, weights: Floats, states: Ints) -> tuple[Ints, Ints, Floats]:
    """A sparse row for each state and move: the offsets, the next states, and their probabilities."""
    rows = room = 0
    for state in states:
        rows += turns.counts[state, turns.agent]
        room += turns.offsets[state + 1] - turns.offsets[state]
    offsets, targets, chances = np.zeros(rows + 1, np.int64), np.empty(room, np.int32), np.empty(room)
    row = used = 0
    for state in states:
        moves, replies, rolls = choices(turns, state)
        for move in range(moves):
            for reply in range(replies):
                weight = weights[turns.reply_offsets[state] + reply]
                for roll in range(rolls if weight > 0 else 0):
                    targets[used] = turns.targets[edge_of(turns, state, move, reply, roll)]
                    chances[used] = weight / rolls
                    used += 1
            row += 1
            offsets[row] = used
    return offsets, targets[:used], chances[:used]


@kernel
def _list_moves(turns: Turns, joint_moves: Ints, states: Ints, width: int) -> Ints:
    ids = np.empty((len(states), width), np.int32)
    for row, state in enumerate(states):
        for action in range(width):
            move = action % turns.counts[state, turns.agent]
            ids[row, action] = joint_moves[edge_of(turns, state, move, 0, 0), turns.agent]
    return ids
