"""The players that look ahead: minimax on a game's whole graph, and Monte Carlo tree search."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, NamedTuple, cast

import numpy as np
from msgspec import Meta

import gdl
from gdl import Game, Graph, PlayError, State, Term
from gdl.jit import kernel
from iggp.play.minimax.joint_moves import JointMoves, choices, edge_of, split_joint_moves
from iggp.play.minimax.matrix_games import solve_matrix_game
from iggp.play.minimax.values import fill_payoffs, solve
from iggp.play.players import Player, Situation
from iggp.runtime.arrays import Bools, Floats, Ints
from iggp.runtime.options import CheckedRecord, Count
from iggp.runtime.sampling import draw

SIMULATIONS = 1000
"""How many simulations tree search makes for a move, unless it is given a limit."""

_HASTE = 1 - 1e-9  # a discount that only breaks ties, so that a won game is brought to its end
_TIE = 1e-10


@dataclass(frozen=True, kw_only=True)
class SearchSettings(CheckedRecord):
    """The settings of `mcts`. With both limits, a search stops at the first."""

    simulations: Count | None = None
    seconds: Annotated[float, Meta(gt=0, le=86_400)] | None = None
    """The CPU time for a move. The batch of simulations that is under way is finished."""
    exploration: Annotated[float, Meta(ge=0, le=1000)] = gdl.EXPLORATION


class TreeSearchPlayer(Player):
    """Monte Carlo tree search, which `gdl.search_tree` describes. It needs the circuit engine."""

    reads_state = True

    def __init__(self, name: str, seed: int = 0, **settings: float) -> None:
        super().__init__(name, seed)
        self._settings = asdict(SearchSettings(**settings))  # type: ignore[arg-type]
        self.is_repeatable = "seconds" not in settings
        if self.is_repeatable:
            self._settings["simulations"] = settings.get("simulations", SIMULATIONS)
        self.nodes = 0
        """How many nodes its searches have added in all."""

    def choose(self, game: Game, states: Sequence[Situation], role: Term) -> list[Term]:
        """Search from all the states together."""
        propnet, known = game.reasoner.propnet(), cast(Sequence[State], states)
        if strange := [fact for state in known for fact in state if fact not in propnet.columns]:
            raise PlayError(f"play cannot reach a state with the fact {strange[0]}")
        moves = game.reasoner.numbering.moves[role].terms
        return [moves[action] for action in self._search(game, propnet.columns.holding(known), role)]

    def choose_actions(self, game: Game, observation: Bools, legal: Bools, role: Term) -> Ints:
        """Search from all the observations together."""
        return self._search(game, observation, role)

    def _search(self, game: Game, observation: Bools, role: Term) -> Ints:
        found = gdl.search_tree(
            game.reasoner, observation, game.roles.index(role), self.random, **self._settings
        )
        self.nodes += found.nodes
        return found.actions


class _Solution(NamedTuple):
    joint: JointMoves
    values: Floats


class MinimaxPlayer(Player):
    """Makes sure of the highest expected goal value that it can, whatever the other roles do together.

    It solves a game when it first meets it. Of equally good moves it takes the quickest, and of those any. Where
    roles move at once it mixes its moves, as the game's value needs.

    Args:
        name: What results call it.
        seed: What decides among its moves.
        max_states: The most states that a game may have, as in `Game.graph`.
    """

    reads_state = True

    def __init__(self, name: str, seed: int = 0, *, max_states: int | None = None) -> None:
        super().__init__(name, seed)
        self._max_states, self._game = max_states, cast(Game, None)
        self._solutions: dict[Term, _Solution] = {}

    def choose(self, game: Game, states: Sequence[Situation], role: Term) -> list[Term]:
        """Look up each state in the game's graph."""
        if game is not self._game:
            self._graph, self._game, self._solutions = game.graph(self._max_states), game, {}
        graph, place = self._graph, game.roles.index(role)
        if role not in self._solutions:
            self._solutions[role] = _solved(graph, place)
        joint, values = self._solutions[role]
        indices = [graph.index(cast(State, state)) for state in states]
        edges = _best_edges(joint, values, np.array(indices), self.random.random(len(states)))
        return [graph.actions[place][move] for move in graph.moves[edges, place]]


def _solved(graph: Graph, role: int) -> _Solution:
    """The values of a role's game, counted up from below its worst. A state with no single goal value has that."""
    goals = graph.goals[:, role].astype(np.float64)
    has_goal = graph.terminal & (goals != gdl.NO_GOAL) & (goals != gdl.SEVERAL_GOALS)
    worst = goals.min(where=has_goal, initial=0)
    joint = split_joint_moves(graph, role)
    return _Solution(joint, solve(graph, joint, np.where(has_goal, goals - worst, 0), _HASTE)[0])


@kernel
def _best_edges(joint: JointMoves, values: Floats, states: Ints, uniforms: Floats) -> Ints:
    """For each state, an edge on which the agent makes a move of an optimal strategy, which `uniforms` draws."""
    edges = np.zeros(len(states), np.int64)
    for row, state in enumerate(states):
        moves, replies, _ = choices(joint, state)
        payoffs, weights = np.empty((moves, replies)), np.empty(moves)
        fill_payoffs(joint, state, values, payoffs)
        value = -solve_matrix_game(np.ascontiguousarray(-payoffs.T), weights)
        if weights.max() == 1:  # one move is enough, and so is any other that is sure of the value
            for move in range(moves):
                weights[move] = payoffs[move].min() >= value - _TIE
        edges[row] = edge_of(joint, state, draw(weights, uniforms[row] * weights.sum()), 0, 0)
    return edges
