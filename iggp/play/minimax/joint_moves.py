"""A game's graph as one role, the *agent*, sees it.

Each joint move has three parts: the agent's *move*, the opponents' joint *reply*, and chance's *roll*. Each part
is numbered from 0 in every state, and a part that nobody plays has the one choice 0.
"""

from typing import NamedTuple

import numpy as np

from gdl import Graph
from gdl.jit import inner, kernel
from iggp.runtime.arrays import Ints

_NOBODY = -1


class JointMoves(NamedTuple):
    """The choices in each of a graph's N states. A state without edges has no moves and no replies."""

    offsets: Ints
    targets: Ints
    """The edges of state s lead to `targets[offsets[s] : offsets[s + 1]]`, as in the graph."""
    counts: Ints
    """How many legal moves each role has, with shape (N, roles)."""
    reply_offsets: Ints
    """In an array by state and reply, those of state s are `reply_offsets[s] : reply_offsets[s + 1]`."""
    agent: int
    chance: int
    """The places of these two among the roles. Chance's is negative if the game has none."""


def split_joint_moves(graph: Graph, agent: int) -> JointMoves:
    """Return the joint moves of `graph`, as seen by the role whose place among its roles is `agent`."""
    chance = graph.roles.index(graph.chance) if graph.chance else _NOBODY
    counts = _count_moves(graph.offsets, graph.moves)
    opponents = np.delete(counts, [agent] if chance == _NOBODY else [agent, chance], axis=1)
    replies = opponents.prod(axis=1, dtype=np.int64) * (counts[:, agent] > 0)
    return JointMoves(graph.offsets, graph.targets, counts, np.append(0, replies.cumsum()), agent, chance)


@inner
def choices(joint: JointMoves, state: int) -> tuple[int, int, int]:
    """Return how many moves, replies and rolls `state` has."""
    rolls = 1 if joint.chance == _NOBODY else joint.counts[state, joint.chance]
    replies = joint.reply_offsets[state + 1] - joint.reply_offsets[state]
    return joint.counts[state, joint.agent], replies, rolls


@inner
def edge_of(joint: JointMoves, state: int, move: int, reply: int, roll: int) -> int:
    """Return the number of the graph's edge that leaves `state` by this `move`, `reply` and `roll`."""
    edge, stride = joint.offsets[state], 1
    for role in range(joint.counts.shape[1] - 1, -1, -1):
        count = joint.counts[state, role]
        if role == joint.agent:
            edge += move * stride
        elif role == joint.chance:
            edge += roll * stride
        elif count > 1:
            edge += reply % count * stride
            reply //= count
        stride *= count
    return int(edge)


@kernel
def _count_moves(offsets: Ints, moves: Ints) -> Ints:
    """Count each role's legal moves in each state, with shape (N, roles).

    `moves` has shape (edges, roles). A state's edges run through its joint moves with the last role changing
    fastest.
    """
    counts = np.zeros((len(offsets) - 1, moves.shape[1]), np.int32)
    for state in range(len(counts)):
        first, edges = offsets[state], offsets[state + 1] - offsets[state]
        stride = 1  # the edges over which the later roles run through their moves
        for role in range(moves.shape[1] - 1 if edges else -1, -1, -1):
            count = 1
            while stride * count < edges and moves[first + stride * count, role] != moves[first, role]:
                count += 1
            counts[state, role], stride = count, stride * count
    return counts
