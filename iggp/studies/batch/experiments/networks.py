"""Discrete BCQ, double DQN and cloning on a game: they see a state's facts, and choose among its legal moves."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from iggp.mdp import MDP
from iggp.runtime.arrays import Floats, Ints
from iggp.studies.batch.discrete import DiscreteBCQ, lookup
from iggp.studies.batch.experiments.games import TOP_GOAL, GameExperiment, GameTrial
from iggp.studies.batch.experiments.trials import RegimeTrial
from iggp.studies.batch.transitions import Batch
from iggp.studies.deep.core import NeuralLearner, Replay, seeded
from iggp.studies.runs import JobRows

_THRESHOLDS = {"dqn": 0.0, "bcq": 0.3, "cloning": 1.0}
_STATES_AT_ONCE = 10_000
_STRIDE = 20  # updates between two looks at a growing batch


def train_offline(learner: NeuralLearner, batch: Batch, trial: RegimeTrial) -> Iterator[int]:
    """Train a learner on a batch, and at each of the trial's checkpoints yield the number of updates so far."""
    replay = Replay(batch)
    for begin, end in pairwise([0, *trial.checkpoints]):
        for before, after in pairwise([*range(begin, end, _STRIDE), end]):
            replay.size = trial.regime.visible(len(batch.rewards), after, trial.updates)
            learner.train(replay, after - before)
        yield end


def neural(job: GameTrial) -> JobRows:
    """Return the curves of the three networks on a game. They learn from rewards that are scaled from 0 to 1."""
    experiment, trial, rows = GameExperiment(job), job.trial, []
    mdp, batch = experiment.mdp, experiment.batch
    assert mdp.labels is not None
    features = mdp.labels.features(np.arange(mdp.num_states))
    features = features[:, features.any(axis=0)]  # the networks have units only for what occurs
    played, move_ids = np.unique(mdp.move_ids, return_inverse=True)
    move_ids, legal = move_ids.reshape(mdp.legal.shape), np.zeros((mdp.num_states, len(played)), np.bool_)
    np.put_along_axis(legal, move_ids, True, axis=1)
    batch = batch._replace(actions=move_ids[batch.states, batch.actions], rewards=batch.rewards / TOP_GOAL)
    new_learner = partial(DiscreteBCQ, features.shape[1], len(played), describe=lookup(features, legal))
    for name, threshold in _THRESHOLDS.items():
        with seeded(trial.seed_for(name)):
            learner = new_learner(
                hidden=trial.layers(256, 256), threshold=threshold, discount=experiment.discount
            )
            for done in train_offline(learner, batch, trial):
                states, actions = experiment.probes(done)
                estimate = TOP_GOAL * float(learner.value(states, move_ids[states, actions]).mean())
                rows.append(experiment.row(name, done, _policy(learner, mdp, move_ids), estimate))
    return {"curves": rows}


def _policy(learner: DiscreteBCQ, mdp: MDP, move_ids: Ints) -> Floats:
    parts = np.array_split(np.arange(mdp.num_states), 1 + mdp.num_states // _STATES_AT_ONCE)
    moves = np.concatenate([learner.act(states) for states in parts])
    return np.where(mdp.legal & (move_ids == moves[:, None]), 1.0, 0.0)
