"""What the roles other than the agent and chance do in each state of a game's graph.

An opponent is a function from a `Contest` to the probability of each reply in each state, in one array that
`Turns.reply_offsets` indexes. `OPPONENTS` names them all.
"""

import hashlib
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from gdl import Graph
from iggp.mdp.arrays import Floats, Ints
from iggp.mdp.building.minimax import minimax_replies
from iggp.mdp.building.turns import Turns
from iggp.runtime.errors import unknown

DEFAULT_OPPONENT = "minimax"
_BATCH_BITS = 2**24


class Contest(NamedTuple):
    """All that an opponent may go by."""

    graph: Graph
    turns: Turns
    goals: Floats
    """The agent's goal value in each state."""
    seed: int


Opponent: TypeAlias = Callable[[Contest], Floats]


def _seeded(contest: Contest) -> Floats:
    """A hash of the seed and the state's facts, so the choice does not depend on how states are numbered."""
    graph, counts = contest.graph, np.diff(contest.turns.reply_offsets)
    digests = [
        hashlib.blake2b(f"{contest.seed} {text}".encode(), digest_size=8).digest()
        for text in ("", *graph.facts)
    ]
    keys = np.frombuffer(b"".join(digests), "<u8")
    replies, states = np.zeros(len(graph), np.int32), np.flatnonzero(counts > 1)
    for batch in np.array_split(states, 1 + len(states) * len(keys) // _BATCH_BITS):
        hashes = keys[0] + np.einsum("sf,f->s", graph.features(batch), keys[1:])
        for _ in range(2):
            hashes = (hashes ^ (hashes >> 32)) * np.uint64(0x9E3779B97F4A7C15)
        replies[batch] = (hashes >> 32).astype(np.int64) % counts[batch]
    return _certain(contest.turns, replies)


def _first(contest: Contest) -> Floats:
    return _certain(contest.turns, 0)


def _minimax(contest: Contest) -> Floats:
    """A game that never ends counts as 0, or as the agent's worst goal value if that is lower."""
    graph, turns, goals, _ = contest
    if np.diff(turns.reply_offsets).max() <= 1:
        return _first(contest)
    never_ending = goals.min(where=graph.terminal, initial=0)
    return minimax_replies(turns, np.where(graph.terminal, goals, never_ending))


def _random(contest: Contest) -> Floats:
    counts = np.diff(contest.turns.reply_offsets)
    return np.repeat(1 / np.maximum(1, counts), counts)


def _certain(turns: Turns, replies: Ints | int) -> Floats:
    """All of each state's probability on one reply."""
    weights = np.zeros(turns.reply_offsets[-1])
    weights[(turns.reply_offsets[:-1] + replies)[np.diff(turns.reply_offsets) > 0]] = 1
    return weights


OPPONENTS: dict[str, Opponent] = {"seeded": _seeded, "first": _first, "minimax": _minimax, "random": _random}


def opponent_named(name: str) -> Opponent:
    """One of `OPPONENTS`. Raises `InputError` for any other name."""
    if name not in OPPONENTS:
        raise unknown("opponent", name, OPPONENTS)
    return OPPONENTS[name]
