"""Where each move of the agent can lead, once the opponents' strategy is fixed.

A *pass* is a move that is all the agent has while another role has a choice. A *step* is a move together with the
passes that follow it. States are numbered as in the game's graph.
"""

import numpy as np
from scipy import sparse

from gdl import Graph
from gdl.jit import kernel
from iggp.play.minimax.joint_moves import JointMoves, choices, edge_of
from iggp.runtime.arrays import Bools, Floats, Ints
from iggp.runtime.graphs import strong_components


class Dynamics:
    """The steps of play from one start.

    Args:
        graph: The game's graph, of N states.
        joint: Its joint moves, as the agent sees them.
        weights: The probability of each reply in each state, indexed by `joint.reply_offsets`.
        start: The state in which play starts.
    """

    def __init__(self, graph: Graph, joint: JointMoves, weights: Floats, start: int) -> None:
        self._graph, self._joint, self._weights = graph, joint, weights
        self.reached = _reach(joint, weights, start)
        """The states that play can reach, breadth first."""
        self.passing = self._passing_states()
        """For each of the graph's states, whether the agent's turn there is part of its previous step."""
        passes = np.flatnonzero(self.passing).astype(np.int32)
        if len(passes):
            after = self._moves_from(passes).tocoo()
            onward = sparse.csr_array((after.data, (passes[after.row], after.col)), (len(graph),) * 2)
            self._onward = onward + sparse.diags_array(1.0 * ~self.passing)

    def outcomes(self, states: Ints) -> sparse.csr_array:
        """Return the probability that a step ends in each of the graph's states.

        The sparse matrix has N columns, and a row for each legal move of each of `states`.
        """
        distributions = self._moves_from(states)
        while self.passing[distributions.indices].any():
            distributions = sparse.csr_array(distributions @ self._onward)
        distributions.sum_duplicates()
        return distributions

    def move_ids(self, states: Ints, width: int) -> Ints:
        """Return the agent's legal moves in `states`, repeated to fill the shape (states, `width`).

        Each is an index into the agent's actions in the graph.
        """
        return _list_moves(self._joint, self._graph.moves, states, width)

    def _moves_from(self, states: Ints) -> sparse.csr_array:
        offsets, targets, chances = _list_outcomes(self._joint, self._weights, states)
        return sparse.csr_array((chances, targets, offsets), shape=(len(offsets) - 1, len(self._graph)))

    def _passing_states(self) -> Bools:
        """Mark the states in which the agent can only pass, but for those on a cycle of passes, which has no end."""
        joint = self._joint
        forced = np.flatnonzero(joint.counts[:, joint.agent] == 1).astype(np.int32)
        only_moves = self.move_ids(forced, 1)[:, 0]
        others_choose = np.diff(joint.offsets)[forced] > 1
        states = forced[np.isin(only_moves, only_moves[others_choose])]
        states = states[np.isin(states, self.reached, kind="table")]
        _, on_cycle = strong_components(self._moves_from(states)[:, states])
        passing = np.zeros(len(joint.counts), np.bool_)
        passing[states] = ~on_cycle
        return passing


@kernel
def _reach(joint: JointMoves, weights: Floats, start: int) -> Ints:
    """List the states that play can reach from `start`, breadth first.

    SciPy's search would need the outcomes of all states at once, though a fixed opponent leads to few of them.
    """
    queue, seen = np.empty(len(joint.counts), np.int32), np.zeros(len(joint.counts), np.bool_)
    queue[0], seen[start], done, found = start, True, 0, 1
    while done < found:
        for target in _list_outcomes(joint, weights, queue[done : done + 1])[1]:
            if not seen[target]:
                queue[found], seen[target] = target, True
                found += 1
        done += 1
    return queue[:found]


@kernel
def _list_outcomes(joint: JointMoves, weights: Floats, states: Ints) -> tuple[Ints, Ints, Floats]:
    """Return a sparse row for each legal move of each of `states`: the offsets, next states and probabilities."""
    rows = room = 0
    for state in states:
        rows += joint.counts[state, joint.agent]
        room += joint.offsets[state + 1] - joint.offsets[state]
    offsets, targets, chances = np.zeros(rows + 1, np.int64), np.empty(room, np.int32), np.empty(room)
    row = used = 0
    for state in states:
        moves, replies, rolls = choices(joint, state)
        for move in range(moves):
            for reply in range(replies):
                weight = weights[joint.reply_offsets[state] + reply]
                for roll in range(rolls if weight > 0 else 0):
                    targets[used] = joint.targets[edge_of(joint, state, move, reply, roll)]
                    chances[used] = weight / rolls
                    used += 1
            row += 1
            offsets[row] = used
    return offsets, targets[:used], chances[:used]


@kernel
def _list_moves(joint: JointMoves, edge_moves: Ints, states: Ints, width: int) -> Ints:
    ids = np.empty((len(states), width), np.int32)
    for row, state in enumerate(states):
        for action in range(width):
            move = action % joint.counts[state, joint.agent]
            ids[row, action] = edge_moves[edge_of(joint, state, move, 0, 0), joint.agent]
    return ids
