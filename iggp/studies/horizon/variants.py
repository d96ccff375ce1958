"""The MDPs that the study makes of one game."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import gdl
from iggp.mdp import END, MDP, View, analyze
from iggp.mdp.table import EPSILON
from iggp.play.roles import deciding
from iggp.runtime.errors import InputError

BASE, DISTANCE, GOAL, OPPONENT = "base", "distance shaping", "goal shaping", "opponent"
SHAPINGS = DISTANCE, GOAL
RANDOM_MOVES = 0.0, 0.25, 0.5, 0.75, 1.0
"""The probabilities with which the minimax opponent moves at random."""

CYCLIC_HORIZON = 50
PAY_PER_MOVE = 10.0
"""What a move nearer to the best ending earns. As in BRIDGE's MiniGrids, it is a tenth of the highest reward."""


class Variant(NamedTuple):
    """One MDP of a game."""

    kind: str
    mdp: MDP
    players: int
    random_moves: float | None = None
    """How often the opponent moves at random, if the kind is `OPPONENT`."""


def reward_variants(graph: gdl.Graph, role: str | None, seed: int) -> Iterator[Variant]:
    """Yield the role's MDP against the seeded opponent, and then the same with each shaping that pays on the way.

    Raises `gdl.Error` if the MDP cannot be built, or is stochastic.
    """
    view = View(graph, role, "seeded", seed=seed)
    base, players = _with_horizon(view.mdp()), len(deciding(graph))
    if not base.deterministic:
        raise InputError("the game has chance, and the bounds need a deterministic MDP")
    yield Variant(BASE, base, players)
    if analyze(base).all_policies_equal:
        return
    for kind, mdp in (DISTANCE, shaped_by_distance(base)), (GOAL, _with_horizon(view.mdp(shaped=True))):
        if mdp.rewards[mdp.transitions != END].any():
            yield Variant(kind, mdp, players)


def opponent_variants(graph: gdl.Graph, role: str | None, seed: int) -> Iterator[Variant]:
    """Yield the role's MDP for each of `RANDOM_MOVES`. Raises `gdl.Error` if one cannot be built."""
    for probability in RANDOM_MOVES:
        view = View(graph, role, f"minimax:random={probability}", seed=seed)
        yield Variant(OPPONENT, _with_horizon(view.mdp()), len(deciding(graph)), probability)


def shaped_by_distance(mdp: MDP) -> MDP:
    """Return a deterministic `mdp` that pays only at the end, with more pay for each move towards its best ending.

    A move away costs as much, and one that puts that ending out of reach earns nothing. So every optimal episode gains
    the same, any other gains less, and the optimal policies stay as they are.
    """
    is_best = (mdp.transitions == END) & (np.abs(mdp.rewards - analyze(mdp).reward_optimal) <= EPSILON)
    before = np.full(mdp.num_states, np.inf)  # the fewest moves from each state to a best ending
    for _ in range(mdp.steps + 1):
        after = np.where(is_best, 0, np.append(before, np.inf)[mdp.transitions])
        before = 1 + after.min(axis=1)
    progress = np.subtract(before[:, None], after, out=np.zeros(after.shape), where=after < np.inf)
    return mdp.replace(rewards=mdp.rewards + PAY_PER_MOVE * progress)


def _with_horizon(mdp: MDP) -> MDP:
    return mdp if mdp.horizon else mdp.replace(horizon=CYCLIC_HORIZON)
