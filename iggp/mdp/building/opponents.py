"""What the roles other than the agent and chance do in each state of a game's graph.

An opponent is a function from an `Opposition` to the probability of each reply in each state, in one array that
`JointMoves.reply_offsets` indexes. `iggp.mdp.registry.OPPONENTS` names those that take no setting, and
`minimax:random=P` names `noisy_minimax`. A player can be one too.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pkgutil import resolve_name
from typing import NamedTuple, TypeAlias

import numpy as np

from gdl import Game, Graph
from iggp.mdp.building.dynamics import list_outcomes
from iggp.mdp.registry import BLIND_OPPONENTS, DEFAULT_BLIND_OPPONENT, DEFAULT_OPPONENT, OPPONENTS
from iggp.play.minimax.joint_moves import JointMoves
from iggp.play.minimax.values import solve
from iggp.play.players import Player, RandomPlayer
from iggp.play.registry import PLAYERS, PlayerSpec, player
from iggp.play.roles import deciding
from iggp.runtime.arrays import Floats, Ints
from iggp.runtime.errors import InputError, unknown

_NOISY = re.compile(r"minimax\s*:\s*random\s*=(.*)")
_BATCH_BITS = 2**24  # how many facts are unpacked at once
_STATES_AT_ONCE = 4096  # that a player is asked about
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as in Fibonacci hashing


class Opposition(NamedTuple):
    """All that the opponents may go by when they choose their strategy."""

    graph: Graph
    joint: JointMoves
    goals: Floats
    """The agent's goal value in each of the graph's states, with shape (N,)."""
    seed: int


Strategy: TypeAlias = Callable[[Opposition], Floats]


def find_opponent(game: Game, spec: PlayerSpec | None, seed: int) -> tuple[str, Strategy | Player]:
    """Return the name of the opponent that `spec` stands for, as in `build`, and its strategy or its player.

    Raises `InputError` if there is none, or it is not repeatable, or it would read what is hidden in `game`.
    """
    if spec is None:
        spec = DEFAULT_BLIND_OPPONENT if game.has_percepts else DEFAULT_OPPONENT
    is_alone = len(deciding(game)) == 1
    name = spec.strip().lower() if isinstance(spec, str) else ""
    if strategy := _named_strategy(name):
        if game.has_percepts and not is_alone and name not in BLIND_OPPONENTS:
            raise InputError(
                f"the opponent {name} reads the whole state, which no role of {game.rulebook.name} may know, since "
                f"the game has hidden information: use {', '.join(BLIND_OPPONENTS)} or a function of your own"
            )
        return name, strategy
    if not (
        isinstance(spec, Player) or callable(spec) or name.partition(":")[0].strip() in (*PLAYERS, "python")
    ):
        raise unknown("opponent", spec, [*OPPONENTS | PLAYERS, "python:FILE.py:NAME"])
    chosen = player(spec, seed=seed)
    if not chosen.is_repeatable:
        raise InputError(
            f"{chosen.name} is not repeatable, so the same seed would not give the same MDP: "
            "limit a search by simulations=N, and not by time"
        )
    if is_alone or type(chosen) is RandomPlayer:
        return chosen.name, uniform
    chosen.check(game)
    return chosen.name, chosen


def _named_strategy(name: str) -> Strategy | None:
    """The strategy of a row of `OPPONENTS` or of `minimax:random=P`, or None for any other name."""
    if not (match := _NOISY.fullmatch(name)):
        return resolve_name(OPPONENTS[name]) if name in OPPONENTS else None
    with suppress(ValueError):
        if 0 <= (probability := float(match[1])) <= 1:
            return partial(noisy_minimax, probability)
    raise InputError(f"in the opponent {name}, random must be a probability from 0 to 1")


@contextmanager
def rewinding(opponent: Strategy | Player) -> Iterator[None]:
    """Put a player's random generator back afterwards, so that the same player gives the same table again."""
    saved = opponent.random.bit_generator.state if isinstance(opponent, Player) else {}
    try:
        yield
    finally:
        if isinstance(opponent, Player):
            opponent.random.bit_generator.state = saved


def opposing(graph: Graph, agent: int) -> list[int]:
    """Return the places of the opponents among the roles, given the agent's."""
    return [place for place, role in enumerate(graph.roles) if place != agent and role != graph.chance]


def ask(opposition: Opposition, opponent: Player, start: int) -> Floats:
    """Reply as a player does. It is asked once about each state that play can reach from `start`, breadth first."""
    graph, joint, game = opposition.graph, opposition.joint, opposition.graph.game
    weights, is_found = np.zeros(joint.reply_offsets[-1]), graph.terminal.copy()
    layer = np.array([start], np.int32)
    while len(layer):
        is_found[layer] = True
        for batch in np.array_split(layer, 1 + len(layer) // _STATES_AT_ONCE):
            replies = np.zeros(len(batch), np.int64)
            for place in opposing(graph, joint.agent):
                role, counts = graph.roles[place], joint.counts[batch, place]
                states = list(map(graph.state, batch[counts > 1]))
                moves = zip(states, opponent.moves(game, states, role), strict=True)
                replies *= counts
                replies[counts > 1] += np.array(
                    [game.legal(s)[role].index(move) for s, move in moves], np.int64
                )
            weights[joint.reply_offsets[batch] + replies] = 1
        reached = list_outcomes(joint, weights, layer)[1]
        layer = np.unique(reached[~is_found[reached]])
    return weights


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


def noisy_minimax(probability: float, opposition: Opposition) -> Floats:
    """Reply as `uniform` does with this `probability`, and otherwise as `minimax` does."""
    return probability * uniform(opposition) + (1 - probability) * minimax(opposition)


def _certain(joint: JointMoves, replies: Ints | int) -> Floats:
    """Return the strategy that makes one given reply in each state."""
    weights = np.zeros(joint.reply_offsets[-1])
    weights[(joint.reply_offsets[:-1] + replies)[np.diff(joint.reply_offsets) > 0]] = 1
    return weights
