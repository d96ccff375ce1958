"""The neural learners, on batches whose right answers are known."""

from functools import partial

import numpy as np
import pytest

pytest.importorskip("stable_baselines3")

from iggp import InputError
from iggp.studies.batch import CONCURRENT, IMPERFECT, Batch
from iggp.studies.batch.continuous import BCQ, Cloning, DiscretisedDQN, VAECloning
from iggp.studies.batch.discrete import DiscreteBCQ, lookup
from iggp.studies.batch.experiments.environments import EnvironmentExperiment
from iggp.studies.batch.experiments.networks import train_offline
from iggp.studies.batch.experiments.simulators import Simulator
from iggp.studies.batch.experiments.trials import RegimeTrial
from iggp.studies.deep.baselines import DDPG, DQN
from iggp.studies.deep.core import Replay, seeded

HIDDEN = (32, 32)
ONE = np.ones((1, 1), np.float32)


def bandit(actions, rewards):
    return Replay(Batch.of((ONE[0], a, r, ONE[0], True) for a, r in zip(actions, rewards, strict=True)))


def trained(make, replay, updates):
    with seeded(0):
        learner = make()
        learner.train(replay, updates)
    return learner


@pytest.fixture(scope="module")
def slope():
    """The reward rises with the action, but the batch has only those from -0.6 to -0.2."""
    actions = np.linspace(-0.6, -0.2, 200)[:, None]
    return bandit(actions, 5 * actions[:, 0] + 2)


def test_ddpg_leaves_the_batch_and_bcq_takes_the_best_of_it(slope):
    assert trained(lambda: DDPG(1, 1, hidden=HIDDEN), slope, 400).act(ONE) > 0.5
    bcq = trained(lambda: BCQ(1, 1, hidden=HIDDEN, vae_hidden=HIDDEN), slope, 400)
    with seeded(0):
        assert -0.39 < bcq.act(ONE).item() < -0.15
    assert bcq.value(ONE, -0.3 * ONE) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("kind", [Cloning, VAECloning])
def test_cloning_plays_as_the_batch_does(slope, kind):
    learner = trained(lambda: kind(1, 1, hidden=HIDDEN), slope, 200)
    assert learner.act(np.ones((100, 1))).mean() == pytest.approx(-0.4, abs=0.04)


@pytest.mark.parametrize("bounds", [None, ([25, -9], [45, 0])])
@pytest.mark.parametrize("kind", [partial(BCQ, vae_hidden=HIDDEN), Cloning, VAECloning, DiscretisedDQN])
def test_actions_keep_to_the_range_of_the_caller_or_of_the_batch(kind, bounds):
    actions = np.stack([np.linspace(30, 40, 200), np.full(200, -7.0)], axis=1)
    replay = bandit(actions, 2 - abs(actions[:, 0] - 35) / 5)
    learner = trained(lambda: kind(1, 2, hidden=HIDDEN, bounds=bounds), replay, 300)
    with seeded(0):
        first, second = learner.act(ONE)[0]
    assert first == pytest.approx(35, abs=2.5) and second == pytest.approx(-7, abs=0.5 if bounds else 0)
    if not bounds and kind not in (Cloning, VAECloning):
        best, worst = learner.value(np.ones((2, 1)), np.array([[35.0, -7], [30.5, -7]]))
        assert best > worst + 0.3


@pytest.mark.parametrize("bounds", [(0, 1), (1, -1), (-np.inf, 1), ([-1, -1], [1, 1]), 2])
def test_bounds_that_do_not_fit_the_batch_are_refused(slope, bounds):
    with pytest.raises(InputError, match="bounds"):
        trained(lambda: BCQ(1, 1, hidden=HIDDEN, vae_hidden=HIDDEN, bounds=bounds), slope, 1)


def test_the_discretised_dqn_finds_the_best_level_of_each_dimension():
    actions = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    replay = bandit(actions, -abs(actions - [1 / 3, -1]).sum(axis=1))
    assert trained(lambda: DiscretisedDQN(1, 2, hidden=HIDDEN, bounds=(-1, 1)), replay, 400).act(ONE)[
        0
    ] == pytest.approx([1 / 3, -1])


def test_dqn_backs_up_the_best_next_value():
    here, there = np.eye(2, dtype=np.float32)
    replay = Replay(
        Batch.of([(here, 0, 0.0, there, False), (there, 0, 0.2, here, True), (there, 1, 1.0, here, True)])
    )
    learner = trained(lambda: DQN(2, 2, hidden=HIDDEN), replay, 1200)
    assert learner.act(there[None]).tolist() == [1]
    assert learner.value(here[None], np.array([0])) == pytest.approx(0.99, abs=0.05)


@pytest.mark.parametrize(("threshold", "choice"), [(0, 2), (0.3, 1), (1, 0)])
def test_the_threshold_leads_from_q_learning_to_cloning(threshold, choice):
    actions = np.repeat([0, 1, 2], [60, 35, 5])
    learner = trained(
        lambda: DiscreteBCQ(1, 3, hidden=HIDDEN, threshold=threshold), bandit(actions, actions / 2), 600
    )
    assert learner.act(ONE).tolist() == [choice]


def test_an_illegal_action_is_neither_played_nor_backed_up():
    """States 1 and 2 look alike, but the rich action is legal only in state 2."""
    features, legal = np.array([[1, 0], [0, 1], [0, 1]], bool), np.array([[1, 0], [1, 0], [1, 1]], bool)
    replay = Replay(Batch.of([(0, 0, 0.0, 1, False), (1, 0, 0.25, -1, True), (2, 1, 1.0, -1, True)]))
    learner = trained(
        lambda: DiscreteBCQ(2, 2, hidden=HIDDEN, threshold=0, describe=lookup(features, legal)), replay, 1500
    )
    assert learner.act(np.arange(3)).tolist() == [0, 0, 1]
    assert learner.value(np.array([0]), np.array([0])) == pytest.approx(0.99 * 0.25, abs=0.02)


def test_a_concurrent_learner_sees_the_batch_grow():
    class Spy:
        def train(self, replay, updates):
            latest.append(replay.sample(2000).rewards.max().item())

    latest, batch = [], Batch.of((0, 0, float(step), 0, False) for step in range(1, 201))
    assert list(train_offline(Spy(), batch, RegimeTrial(CONCURRENT, 0, 0, 200, 80, 2, 8))) == [40, 80]
    assert latest == [50, 100, 150, 200]


def test_true_values_are_those_of_the_pendulums_equations():
    experiment = EnvironmentExperiment("Pendulum-v1", RegimeTrial(IMPERFECT, 0, 0, 450, 1, 1, 8))
    with seeded(0):
        batch, _ = experiment.collect()
    rows, returns = np.array([3, 199, 200, 431]), []
    for (cosine, sine, speed), (action,) in zip(batch.states[rows], batch.actions[rows], strict=True):
        angle, speed, torque, total = float(np.arctan2(sine, cosine)), float(speed), 2 * float(action), 0
        for step in range(501):
            total -= 0.99**step * (
                ((angle + np.pi) % (2 * np.pi) - np.pi) ** 2 + speed**2 / 10 + torque**2 / 1000
            )
            speed = np.clip(speed + (15 * np.sin(angle) + 3 * torque) / 20, -8, 8)
            angle, torque = angle + speed / 20, -2 * np.tanh(speed)
        returns.append(total)
    found = experiment.true_value(lambda observations: -np.tanh(observations[:, 2:]), batch, rows)
    assert found == pytest.approx(np.mean(returns), rel=1e-4)


@pytest.mark.parametrize(("name", "message"), [("Pendulm-v1", "cannot make"), ("FrozenLake-v1", "vectors")])
def test_an_unfit_environment_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        Simulator(name)
