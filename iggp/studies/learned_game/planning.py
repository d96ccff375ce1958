"""The optimal policy of a model of a game, played in the true game.

>>> import iggp
>>> Arena(Seat.of("nim"), seed=0).play(iggp.source("nim")).scaled_return
1.0
"""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdl import SEVERAL_GOALS, Error, GameWarning
from iggp.catalogue.lookup import Source
from iggp.mdp.arrays import Floats, Ints
from iggp.mdp.building.games import View
from iggp.mdp.roles import agent
from iggp.mdp.solving.solvers import evaluate, greedy, solve
from iggp.mdp.table import EPSILON, MDP, Labels
from iggp.runtime.errors import InputError
from iggp.studies.seat import MAX_STATES, Seat, discount_for

_SPARE_STATES, _GROWTH = 50_000, 4  # how much larger than the true game a model may be


class Outcome(NamedTuple):
    """What a plan earns in the true game."""

    scaled_return: float
    expected_return: float
    model_states: int | None = None
    known: float = 0.0
    """The share of the true MDP's states that the plan has a move for."""
    failure: str = ""
    """Why the model gives no plan, so that all play is random."""


class Arena:
    """The true game, as the MDP of one seat."""

    def __init__(self, seat: Seat, seed: int) -> None:
        self._seat, self._seed = seat, seed
        self.game = seat.source.load()
        graph = self.game.graph(MAX_STATES)
        self._role = agent(self.game.roles, seat.role or None)
        self._max_states = _SPARE_STATES + _GROWTH * len(graph)
        self._mdp = View(graph, self._role, seat.opponent, seed=seed).mdp()
        self.best = self._value(_optimal(self._mdp))
        self.random = self._value(self._mdp.uniform_policy())
        if self.best - self.random < EPSILON:
            raise InputError(
                f"random play is optimal for {self._role} in {seat.source.name}, so no plan can beat it"
            )

    def play(self, model: Source) -> Outcome:
        """Plan in a model. Where it knows no move, or its move is illegal, a random legal one is made instead."""
        try:
            planned, size = self._mdp_of(model)
        except Error as error:
            return self.unplanned(error)
        policy, known = _transferred(planned, self._mdp)
        value = self._value(policy)
        return Outcome(round((value - self.random) / (self.best - self.random), 9), value, size, known)

    def unplanned(self, error: Error) -> Outcome:
        return Outcome(0.0, self.random, failure=error.message)

    def _mdp_of(self, model: Source) -> tuple[MDP, int]:
        """A model's MDP. It ends where a role cannot move, and pays 0 where it has no single goal value."""
        with warnings.catch_warnings(action="ignore", category=GameWarning):
            graph = model.load("circuit").graph(self._max_states)
        goals = np.where(graph.goals <= SEVERAL_GOALS, 0, graph.goals)
        graph = replace(graph, terminal=np.diff(graph.offsets) == 0, goals=goals)
        return View(graph, self._role, self._seat.opponent, seed=self._seed).mdp(), len(graph)

    def _value(self, policy: Floats) -> float:
        return float(evaluate(self._mdp, policy, discount_for(self._mdp)).v[0])


def _optimal(mdp: MDP) -> Floats:
    return greedy(solve(mdp, discount_for(mdp)).q, mdp.legal)


def _transferred(planned: MDP, true: MDP) -> tuple[Floats, float]:
    """One MDP's optimal policy as a policy of another, and the share of its states that are matched by their facts."""
    assert planned.labels and true.labels
    twins = _twins(planned.labels, true.labels)
    known = np.flatnonzero(twins >= 0)
    numbers = {move: number for number, move in enumerate(true.labels.moves)}
    wanted = np.array([numbers.get(move, -1) for move in planned.labels.moves])[
        planned.labels.move_ids[twins[known]]
    ]
    chances, policy = _optimal(planned)[twins[known]], np.zeros(true.legal.shape)
    for action in range(planned.num_actions):
        matches = (true.labels.move_ids[known] == wanted[:, [action]]) & true.legal[known]
        policy[known] += matches * chances[:, [action]]
    lost = np.maximum(0, 1 - policy.sum(axis=1, keepdims=True))
    return policy + lost * true.uniform_policy(), len(known) / true.num_states


def _twins(planned: Labels, true: Labels) -> Ints:
    """For each true state, the planned state that has the same facts, or -1."""
    columns = {fact: column for column, fact in enumerate(dict.fromkeys([*true.facts, *planned.facts]))}

    def keys(labels: Labels) -> list[bytes]:
        holds = np.zeros((len(labels.bits), len(columns)), np.bool_)
        holds[:, [columns[fact] for fact in labels.facts]] = labels.features(np.arange(len(holds)))
        return list(map(bytes, np.packbits(holds, axis=1)))

    numbers = {key: number for number, key in enumerate(keys(planned))}
    return np.array([numbers.get(key, -1) for key in keys(true)])
