"""The study on a game. Its MDP is known, so every return and true value is exact."""

from collections.abc import Iterator
from itertools import pairwise
from math import nan
from typing import NamedTuple

import numpy as np

from iggp.mdp.arrays import Floats, Ints
from iggp.mdp.solving.solvers import evaluate, solve
from iggp.studies.batch import theory
from iggp.studies.batch.tabular import BCQL, DECAY, QLearning, cloned_policy, collect, expert_policy
from iggp.studies.batch.transitions import Batch
from iggp.studies.batch.trials import BEHAVIOUR, RANDOM, Trial
from iggp.studies.runs import Output, Row
from iggp.studies.seat import Seat, discount_for

TOP_GOAL = 100.0
_SAMPLES = 500  # that a tabular learner takes, for each update of a network
_MAX_ROUNDS, _PASSES = 50, 100  # of settling, and over the batch in each round
_PROBES = 1000  # pairs whose estimated and true values are compared


class GameTrial(NamedTuple):
    seat: Seat
    trial: Trial
    batch: Batch | None = None
    """A batch to use in place of the regime's own."""


class Arena:
    """A game's MDP with one trial's batch, which is the same for the tabular and the neural learners."""

    def __init__(self, job: GameTrial) -> None:
        self.trial, self.mdp = job.trial, job.seat.mdp(job.trial.seed)
        self.discount, rng = discount_for(self.mdp), job.trial.generator(BEHAVIOUR)
        self.batch = job.batch or collect(
            self.mdp, job.trial.regime, job.trial.batch_steps, rng, self.discount
        )
        self.decay = 0.0 if self.mdp.deterministic else DECAY

    def visible(self, done: int) -> Batch:
        return self.batch.first(self.trial.regime.visible(len(self.batch.rewards), done, self.trial.updates))

    def probes(self, done: int) -> tuple[Ints, Ints]:
        """Some pairs of the batch, as it stands after so many updates."""
        rows = self.trial.probes(len(self.batch.rewards), done, _PROBES)
        return self.batch.states[rows], self.batch.actions[rows]

    def row(self, learner: str, done: int, policy: Floats, estimate: float = nan) -> Row:
        """`estimate` is the learner's mean value of the probes, if it has one."""
        values = evaluate(self.mdp, policy, self.discount)
        truth = nan if np.isnan(estimate) and learner != RANDOM else float(values.q[self.probes(done)].mean())
        return self.trial.row(learner, done, float(values.v[0]), (estimate, truth))

    def score(self, policy: Floats) -> float:
        return float(evaluate(self.mdp, policy, self.discount).v[0])


def tabular(job: GameTrial) -> Output:
    """The behaviour, random play and the tabular learners; and how the theorems fare on this batch."""
    arena = Arena(job)
    legal, discount = arena.mdp.legal, arena.discount
    hopeful, constrained = QLearning(legal, discount, TOP_GOAL), BCQL(legal, discount, TOP_GOAL)
    learners = {"q-learning-100": hopeful, "q-learning-0": QLearning(legal, discount), "bcql": constrained}
    rows = _behaviour(arena)
    for name, learner in learners.items():
        rows += _train(arena, name, learner)
    for done in job.trial.checkpoints:
        rows.append(arena.row("tabular-cloning", done, cloned_policy(legal, arena.visible(done))))
        rows.append(arena.row(RANDOM, done, arena.mdp.uniform_policy()))
    return {"curves": rows, "batches": [_checks(arena, hopeful, constrained)]}


def _behaviour(arena: Arena) -> list[Row]:
    """A learning behaviour is judged by its greedy policy, and a demonstrator as it played."""
    mdp, trial, regime = arena.mdp, arena.trial, arena.trial.regime
    if not regime.learning:
        expert = expert_policy(mdp, arena.discount)
        noisy = (1 - regime.epsilon) * expert + regime.epsilon * mdp.uniform_policy()
        score = regime.clean * arena.score(expert) + (1 - regime.clean) * arena.score(noisy)
        return [trial.row(BEHAVIOUR, done, score) for done in trial.checkpoints]
    rows = []
    for done in trial.checkpoints:
        agent = QLearning(mdp.legal, arena.discount)
        agent.follow(arena.visible(done))
        rows.append(arena.row(BEHAVIOUR, done, agent.policy()))
    return rows


def _train(arena: Arena, name: str, learner: QLearning) -> Iterator[Row]:
    rng = arena.trial.generator(name)
    for before, done in pairwise([0, *arena.trial.checkpoints]):
        learner.train(arena.visible(done), _SAMPLES * (done - before), rng, arena.decay)
        yield arena.row(name, done, learner.policy(), float(learner.q[arena.probes(done)].mean()))


def _settle(arena: Arena, learner: QLearning) -> None:
    """Train on until the values stop moving, since the theorems speak of the limit."""
    batch, rng = arena.batch, arena.trial.generator("settling")
    for _ in range(_MAX_ROUNDS):
        before = learner.q.copy()
        learner.train(batch, _PASSES * len(batch.rewards), rng, arena.decay)
        if np.abs(learner.q - before)[batch.states, batch.actions].mean() < (0.1 if arena.decay else 1e-9):
            break


def _checks(arena: Arena, hopeful: QLearning, constrained: BCQL) -> Row:
    _settle(arena, hopeful)
    _settle(arena, constrained)
    mdp, batch, discount = arena.mdp, arena.batch, arena.discount
    believed = solve(theory.batch_mdp(mdp, batch, TOP_GOAL), discount).q
    best = solve(mdp, discount, theory.constrained_pairs(mdp, batch)).v
    found = evaluate(mdp, constrained.policy(), discount).v
    return {
        "regime": arena.trial.regime.name,
        "trial": arena.trial.trial,
        "transitions": len(batch.rewards),
        "coverage": batch.seen(mdp.legal).sum() / mdp.legal.sum(),
        "coherent": batch.coherent,
        "holds_start": bool((batch.states == 0).any()),
        "deterministic": mdp.deterministic,
        "q_learning_gap": np.abs(hopeful.q - believed)[batch.states, batch.actions].mean(),
        "q_learning_error": theory.extrapolation_error(
            mdp, batch, hopeful.policy(), discount, TOP_GOAL
        ).total,
        "bcql_error": theory.extrapolation_error(mdp, batch, constrained.policy(), discount, TOP_GOAL).total,
        "bcql_shortfall": (best - found)[batch.states].max(),
    }
