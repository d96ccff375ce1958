"""What the roles other than the agent and chance do in each state of a game's graph.

An opponent is a function from an `Opposition` to the probability of each reply in each state, in one array that
`JointMoves.reply_offsets` indexes. `iggp.mdp.registry.OPPONENTS` names them all.
"""

import hashlib
from typing import NamedTuple

import numpy as np

from gdl import Graph
from iggp.play.minimax.joint_moves import JointMoves
from iggp.play.minimax.values import solve
from iggp.runtime.arrays import Floats, Ints

_BATCH_BITS = 2**24  # how many facts are unpacked at once
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as in Fibonacci hashing


class Opposition(NamedTuple):
    """All that the opponents may go by when they choose their strategy."""

    graph: Graph
    joint: JointMoves
    goals: Floats
    """The agent's goal value in each of the graph's states, with shape (N,)."""
    seed: int


def seeded(opposition: Opposition) -> Floats:
    """Reply by a hash of the seed and the state's facts, so that the numbering of the states does not matter."""
    graph, counts = opposition.graph, np.diff(opposition.joint.reply_offsets)
    texts = (f"{opposition.seed} {fact}".encode() for fact in ("", *graph.facts))
    keys = np.frombuffer(b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts), "<u8")
    replies, states = np.zeros(len(graph), np.int32), np.flatnonzero(counts > 1)
    for batch in np.array_split(states, 1 + len(states) * len(keys) // _BATCH_BITS):
        hashes = keys[0] + np.einsum("sf,f->s", graph.features(batch), keys[1:])
        for _ in range(2):
            hashes = (hashes ^ (hashes >> 32)) * _MIXER
        replies[batch] = (hashes >> 32).astype(np.int64) % counts[batch]
    return _certain(opposition.joint, replies)


def first(opposition: Opposition) -> Floats:
    """Make the first reply in every state."""
    return _certain(opposition.joint, 0)


def minimax(opposition: Opposition) -> Floats:
    """Reply so as to hold the agent's expected goal value lowest."""
    graph, joint, goals, _ = opposition
    return first(opposition) if np.diff(joint.reply_offsets).max() <= 1 else solve(graph, joint, goals)[1]


def uniform(opposition: Opposition) -> Floats:
    """Make each of a state's replies with equal probability."""
    counts = np.diff(opposition.joint.reply_offsets)
    return np.repeat(1 / np.maximum(1, counts), counts)


def _certain(joint: JointMoves, replies: Ints | int) -> Floats:
    """Return the strategy that makes one given reply in each state."""
    weights = np.zeros(joint.reply_offsets[-1])
    weights[(joint.reply_offsets[:-1] + replies)[np.diff(joint.reply_offsets) > 0]] = 1
    return weights
