"""Where each move of the agent can lead, once the opponents' strategy is fixed.

A *pass* is a move that is all the agent has while another role has a choice. A *step* is a move together with the
passes that follow it.
"""

from abc import ABC, abstractmethod
from contextlib import suppress

import numpy as np
from scipy import sparse

from gdl import Columns, Graph, LimitError, memory
from gdl.jit import kernel
from iggp.mdp.table import Labels
from iggp.play.minimax.joint_moves import JointMoves, choices, edge_of
from iggp.runtime import arrays
from iggp.runtime.arrays import Bools, Floats, Ints
from iggp.runtime.graphs import strong_components


class Dynamics(ABC):
    """The steps of play from one start, between states that the agent can tell apart.

    Args:
        graph: The game's graph.
        joint: Its joint moves, as the agent sees them.
        reached: The states that play can reach, breadth first.
        examples: For each state, one of the graph's that has its legal moves. By default they are the same.
    """

    def __init__(self, graph: Graph, joint: JointMoves, reached: Ints, examples: Ints | None = None) -> None:
        same = slice(None) if examples is None else examples
        self.reached, self.terminal = reached, graph.terminal[same]
        self.legal_counts = joint.counts[same, joint.agent]
        self.passing = self._off_cycles(_can_only_pass(graph, joint)[same])
        """For each state, whether the agent's turn there is part of its previous step."""
        passes = np.flatnonzero(self.passing).astype(np.int32)
        if len(passes):
            after = self._moves_from(passes).tocoo()
            onward = sparse.csr_array((after.data, (passes[after.row], after.col)), (len(self.passing),) * 2)
            self._onward = onward + sparse.diags_array(1.0 * ~self.passing)

    def outcomes(self, states: Ints) -> sparse.csr_array:
        """Return the probability that a step ends in each state, in a row for each legal move of each of `states`."""
        distributions = self._moves_from(states)
        while self.passing[distributions.indices].any():
            distributions = sparse.csr_array(distributions @ self._onward)
        distributions.sum_duplicates()
        return distributions

    @abstractmethod
    def labels(self, states: Ints, width: int) -> Labels:
        """Return the labels of some states, with the legal moves of each repeated to fill `width` actions."""

    @abstractmethod
    def _moves_from(self, states: Ints) -> sparse.csr_array:
        """Do as `outcomes` does, for one joint move."""

    def _off_cycles(self, can_only_pass: Bools) -> Bools:
        """Keep the marks of those states that play can reach, but not of a cycle of passes, which has no end."""
        states = np.sort(self.reached[can_only_pass[self.reached]])
        _, on_cycle = strong_components(self._moves_from(states)[:, states])
        passing = np.zeros_like(can_only_pass)
        passing[states] = ~on_cycle
        return passing


class StateDynamics(Dynamics):
    """The steps of an agent that sees the whole state. States are numbered as in the graph.

    Args:
        graph: The game's graph.
        joint: Its joint moves, as the agent sees them.
        weights: The probability of each reply in each state, indexed by `joint.reply_offsets`.
        start: The state in which play starts.
    """

    def __init__(self, graph: Graph, joint: JointMoves, weights: Floats, start: int) -> None:
        self._graph, self._joint, self._weights = graph, joint, weights
        super().__init__(graph, joint, reach(joint, weights, start))

    def labels(self, states: Ints, width: int) -> Labels:
        """Return labels in the game's numbering. If its terms are too many to list, they are those of its graph."""
        graph, agent = self._graph, self._joint.agent
        facts, moves = Columns(graph.facts), Columns(graph.actions[agent])
        with suppress(LimitError):
            numbering = graph.game.reasoner.numbering
            facts, moves = numbering.facts, numbering.moves[graph.roles[agent]]
        shape = len(states), -(-len(facts) // 8)
        memory.require(shape[0] * shape[1], f"listing {len(facts):,} facts for {len(states):,} states")
        bits, columns = np.zeros(shape, np.uint8), [facts[fact] for fact in graph.facts]
        for block in arrays.blocks((len(states), len(facts))):
            holds = graph.features(states[block])
            if len(facts) > len(columns):
                narrow, holds = holds, np.zeros((len(holds), len(facts)), np.bool_)
                holds[:, columns] = narrow
            bits[block] = np.packbits(holds, axis=1)
        ids = list_moves(self._joint, graph.moves, states, width)
        numbers = np.array([moves[move] for move in graph.actions[agent]], np.int32)
        for block in arrays.blocks(ids.shape):
            ids[block] = numbers[ids[block]]
        return Labels(facts.terms, bits, moves.terms, ids)

    def _moves_from(self, states: Ints) -> sparse.csr_array:
        offsets, targets, chances = list_outcomes(self._joint, self._weights, states)
        return sparse.csr_array((chances, targets, offsets), shape=(len(offsets) - 1, len(self._graph)))


def _can_only_pass(graph: Graph, joint: JointMoves) -> Bools:
    """Mark the graph's states in which the agent's one move is a pass. That depends on its legal moves alone."""
    is_forced = joint.counts[:, joint.agent] == 1
    forced = np.flatnonzero(is_forced).astype(np.int32)
    only_moves = list_moves(joint, graph.moves, forced, 1)[:, 0]
    others_choose = np.diff(joint.offsets)[forced] > 1
    is_forced[forced] = np.isin(only_moves, only_moves[others_choose])
    return np.asarray(is_forced)


@kernel
def reach(joint: JointMoves, weights: Floats, start: int) -> Ints:
    """List the states that play can reach from `start`, breadth first.

    SciPy's search would need the outcomes of all states at once, though a fixed opponent leads to few of them.
    """
    queue, seen = np.empty(len(joint.counts), np.int32), np.zeros(len(joint.counts), np.bool_)
    queue[0], seen[start], done, found = start, True, 0, 1
    while done < found:
        for target in list_outcomes(joint, weights, queue[done : done + 1])[1]:
            if not seen[target]:
                queue[found], seen[target] = target, True
                found += 1
        done += 1
    return queue[:found]


@kernel
def list_outcomes(joint: JointMoves, weights: Floats, states: Ints) -> tuple[Ints, Ints, Floats]:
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
def list_moves(joint: JointMoves, edge_moves: Ints, states: Ints, width: int) -> Ints:
    """Return the agent's legal moves, as in the graph's `edge_moves`, repeated to fill the shape (states, width)."""
    ids = np.empty((len(states), width), np.int32)
    for row, state in enumerate(states):
        for action in range(width):
            move = action % joint.counts[state, joint.agent]
            ids[row, action] = edge_moves[edge_of(joint, state, move, 0, 0), joint.agent]
    return ids
