"""The study on a game. Its MDP is known, so every return and true value is exact."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from math import nan
from typing import NamedTuple

import numpy as np

from iggp.mdp import evaluate, expected_return, solve
from iggp.runtime.arrays import Floats, Ints
from iggp.studies.batch import theory
from iggp.studies.batch.experiments.trials import BEHAVIOUR, RANDOM, RegimeTrial
from iggp.studies.batch.tabular import BCQL, DECAY, QLearning, cloned_policy, collect, expert_policy
from iggp.studies.batch.transitions import Batch
from iggp.studies.game_setup import GameSetup, discount_for
from iggp.studies.runs import JobRows, Row

TOP_GOAL = 100.0
_SAMPLES = 500  # that a tabular learner takes, for each update of a network
_MAX_ROUNDS, _PASSES = 50, 100  # of settling, and over the batch in each round
_PROBES = 1000  # pairs whose estimated and true values are compared


class GameTrial(NamedTuple):
    """The job of running one trial on a game."""

    setup: GameSetup
    trial: RegimeTrial
    batch: Batch | None = None
    """A batch to use in place of the regime's own."""


class GameExperiment:
    """A game's MDP with one trial's batch, which is the same for the tabular and the neural learners."""

    def __init__(self, job: GameTrial) -> None:
        setup, self.trial, given = job
        self.mdp, rng = setup.mdp(self.trial.seed), self.trial.generator(BEHAVIOUR)
        self.discount = discount_for(self.mdp)
        regime, steps = self.trial.regime, self.trial.batch_steps
        self.batch = given or collect(self.mdp, regime, steps, rng, discount=self.discount)
        self.decay = 0.0 if self.mdp.deterministic else DECAY

    def visible(self, done: int) -> Batch:
        """Return the part of the batch that a learner may see once it has `done` so many updates."""
        return self.batch.first(self.trial.regime.visible(len(self.batch.rewards), done, self.trial.updates))

    def probes(self, done: int) -> tuple[Ints, Ints]:
        """Return the states and the actions, each with shape (1000,), whose values are measured after `done`
        updates.
        """
        rows = self.trial.probes(len(self.batch.rewards), done, _PROBES)
        return self.batch.states[rows], self.batch.actions[rows]

    def row(self, learner: str, done: int, policy: Floats, estimate: float = nan) -> Row:
        """Evaluate a learner's `policy`, with shape (S, A), and return its row after `done` updates.

        `estimate` is the learner's mean value of the probes, if it has one.
        """
        values = evaluate(self.mdp, policy, self.discount)
        truth = nan if np.isnan(estimate) and learner != RANDOM else float(values.q[self.probes(done)].mean())
        return self.trial.row(learner, done, float(values.v[0]), estimate, truth)


def tabular(job: GameTrial) -> JobRows:
    """Return the curves of the behaviour, random play and the tabular learners, and the checks of the theorems."""
    experiment = GameExperiment(job)
    legal, discount = experiment.mdp.legal, experiment.discount
    optimistic = QLearning(legal, discount=discount, initial=TOP_GOAL)
    constrained = BCQL(legal, discount=discount, initial=TOP_GOAL)
    neutral = QLearning(legal, discount=discount)
    learners = {"q-learning-100": optimistic, "q-learning-0": neutral, "bcql": constrained}
    rows = _behaviour(experiment)
    for name, learner in learners.items():
        rows += _train(experiment, name, learner)
    for done in job.trial.checkpoints:
        rows.append(experiment.row("tabular-cloning", done, cloned_policy(legal, experiment.visible(done))))
        rows.append(experiment.row(RANDOM, done, experiment.mdp.uniform_policy()))
    return {"curves": rows, "batches": [_checks(experiment, optimistic, constrained)]}


def _behaviour(experiment: GameExperiment) -> list[Row]:
    """Return the behaviour's rows. One that learns is judged by its greedy policy, and a demonstrator as it played."""
    mdp, trial, regime = experiment.mdp, experiment.trial, experiment.trial.regime
    if not regime.learning:
        expert = expert_policy(mdp, experiment.discount)
        noisy = (1 - regime.epsilon) * expert + regime.epsilon * mdp.uniform_policy()
        best, played = (expected_return(mdp, each, discount=experiment.discount) for each in (expert, noisy))
        score = regime.clean * best + (1 - regime.clean) * played
        return [trial.row(BEHAVIOUR, done, score) for done in trial.checkpoints]
    rows = []
    for done in trial.checkpoints:
        agent = QLearning(mdp.legal, discount=experiment.discount)
        agent.follow(experiment.visible(done))
        rows.append(experiment.row(BEHAVIOUR, done, agent.policy()))
    return rows


def _train(experiment: GameExperiment, name: str, learner: QLearning) -> Iterator[Row]:
    rng = experiment.trial.generator(name)
    for before, done in pairwise([0, *experiment.trial.checkpoints]):
        learner.train(experiment.visible(done), _SAMPLES * (done - before), rng, decay=experiment.decay)
        yield experiment.row(name, done, learner.policy(), float(learner.q[experiment.probes(done)].mean()))


def _settle(experiment: GameExperiment, learner: QLearning) -> None:
    """Train on until the values stop moving, since the theorems speak of the limit."""
    batch, rng = experiment.batch, experiment.trial.generator("settling")
    settled = 0.1 if experiment.decay else 1e-9
    for _ in range(_MAX_ROUNDS):
        before = learner.q.copy()
        learner.train(batch, _PASSES * len(batch.rewards), rng, decay=experiment.decay)
        if np.abs(learner.q - before)[batch.states, batch.actions].mean() < settled:
            break


def _checks(experiment: GameExperiment, optimistic: QLearning, constrained: QLearning) -> Row:
    """Return the row that tests the theorems on a batch, from optimistic Q-learning and from BCQL."""
    _settle(experiment, optimistic)
    _settle(experiment, constrained)
    mdp, batch, discount = experiment.mdp, experiment.batch, experiment.discount
    believed = solve(theory.batch_mdp(mdp, batch, initial=TOP_GOAL), discount).q
    best = solve(mdp, discount, theory.constrained_pairs(mdp, batch)).v
    found = evaluate(mdp, constrained.policy(), discount).v
    error = partial(theory.extrapolation_error, mdp, batch, discount=discount, initial=TOP_GOAL)
    return {
        "regime": experiment.trial.regime.name,
        "trial": experiment.trial.trial,
        "transitions": len(batch.rewards),
        "coverage": batch.seen(mdp.legal).sum() / mdp.legal.sum(),
        "coherent": batch.coherent,
        "holds_start": bool((batch.states == 0).any()),
        "deterministic": mdp.deterministic,
        "q_learning_gap": np.abs(optimistic.q - believed)[batch.states, batch.actions].mean(),
        "q_learning_error": error(optimistic.policy()).total,
        "bcql_error": error(constrained.policy()).total,
        "bcql_shortfall": (best - found)[batch.states].max(),
    }
