"""The optimal policy of a model of a game, played in the true game.

>>> import iggp
>>> TrueGame(GameSetup.of("nim"), seed=0).play(iggp.source("nim")).scaled_return
1.0
"""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdl import SEVERAL_GOALS, Error, GameWarning
from iggp.catalogue.lookup import Source
from iggp.mdp import EPSILON, MDP, View, expected_return, greedy, solve
from iggp.play.roles import agent
from iggp.runtime.arrays import Floats
from iggp.runtime.errors import InputError
from iggp.studies.game_setup import MAX_STATES, GameSetup, discount_for, state_numbers

_SPARE_STATES, _GROWTH = 50_000, 4  # how much larger than the true game a model may be


class PlanScore(NamedTuple):
    """What a model's optimal policy earns in the true game."""

    scaled_return: float
    expected_return: float
    model_states: int | None = None
    known: float = 0.0
    """The share of the true MDP's states that the plan has a move for."""
    failure: str = ""
    """Why the model gives no plan, so that all play is random."""


class TrueGame:
    """The true game, as the MDP of one role, in which the plans of models are scored.

    Args:
        setup: The game, the role that plans, and its opponent.
        seed: The seed of a seeded opponent.

    Raises:
        InputError: If the game has hidden information, or random play is already optimal.
    """

    def __init__(self, setup: GameSetup, seed: int) -> None:
        self._setup, self._seed = setup, seed
        self.game = setup.source.load()
        if self.game.has_percepts:
            raise InputError(
                f"{setup.source.name} has hidden information, but this study plans on whole states, "
                "which no role may know"
            )
        graph = self.game.graph(MAX_STATES)
        self._role = agent(self.game, setup.role or None)
        self._max_states = _SPARE_STATES + _GROWTH * len(graph)
        self._mdp = View(graph, self._role, setup.opponent, seed=seed).mdp()
        self.best = self._value(_optimal(self._mdp))
        self.random = self._value(self._mdp.uniform_policy())
        if self.best - self.random < EPSILON:
            player = f"{self._role} in {setup.source.name}"
            raise InputError(f"random play is optimal for {player}, so no plan can beat it")

    def play(self, model: Source) -> PlanScore:
        """Plan in the game `model`, and return the plan's score in the true game.

        Where the plan has no move, or its move is illegal, a random legal move is played instead.
        """
        try:
            planned, size = self._mdp_of(model)
        except Error as error:
            return self.unplanned(error)
        policy, known = _transferred(planned, self._mdp)
        value = self._value(policy)
        return PlanScore(round((value - self.random) / (self.best - self.random), 9), value, size, known)

    def unplanned(self, error: Error) -> PlanScore:
        """Return the score of random play, for a model that gives no plan because of `error`."""
        return PlanScore(0.0, self.random, failure=error.message)

    def _mdp_of(self, model: Source) -> tuple[MDP, int]:
        """Return a model's MDP, and how many states the model has.

        The MDP ends where a role cannot move, and pays 0 where the model has no single goal value.
        """
        with warnings.catch_warnings(action="ignore", category=GameWarning):
            graph = model.load("circuit").graph(self._max_states)
        goals = np.where(graph.goals <= SEVERAL_GOALS, 0, graph.goals)
        graph = replace(graph, terminal=np.diff(graph.offsets) == 0, goals=goals)
        return View(graph, self._role, self._setup.opponent, seed=self._seed).mdp(), len(graph)

    def _value(self, policy: Floats) -> float:
        return expected_return(self._mdp, policy, discount=discount_for(self._mdp))


def _optimal(mdp: MDP) -> Floats:
    return greedy(solve(mdp, discount_for(mdp)).q, mdp.legal)


def _transferred(planned: MDP, true: MDP) -> tuple[Floats, float]:
    """Return the optimal policy of `planned` as a policy of `true`, and the share of true states that it knows.

    States are matched by their facts, and actions by their moves. The policy has the shape (S, A) of `true`.
    """
    assert planned.labels and true.labels
    twins = state_numbers(planned.labels, true.labels.facts, true.labels.features(np.arange(true.num_states)))
    known = np.flatnonzero(twins >= 0)
    numbers = {move: number for number, move in enumerate(true.labels.moves)}
    true_moves = np.array([numbers.get(move, -1) for move in planned.labels.moves])
    wanted = true_moves[planned.labels.move_ids[twins[known]]]
    chances, policy = _optimal(planned)[twins[known]], np.zeros(true.legal.shape)
    for action in range(planned.num_actions):
        matches = (true.labels.move_ids[known] == wanted[:, [action]]) & true.legal[known]
        policy[known] += matches * chances[:, [action]]
    lost = np.maximum(0, 1 - policy.sum(axis=1, keepdims=True))
    return policy + lost * true.uniform_policy(), len(known) / true.num_states
