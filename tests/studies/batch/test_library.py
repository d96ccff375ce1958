"""BCQ as a user calls it: on a `Batch` of our environments' observations, and through a saved file."""

import numpy as np
import pytest

pytest.importorskip("stable_baselines3")

import torch

import iggp
from iggp import InputError
from iggp.studies.batch import BCQ, Batch, DiscreteBCQ
from iggp.studies.deep.core import Optimiser, Perceptron, seeded

SMALL = {"hidden": (16, 16), "discount": 0.5}
BITS = np.random.default_rng(0).integers(2, size=(50, 2, 2), dtype=np.int8)
DOORS = """(role r) (init start) (door start a hall) (door start b poor) (door hall c rich) (door hall d poor)
(<= (legal r ?d) (door ?here ?d ?there) (true ?here)) (<= (next ?there) (does r ?d) (door ?here ?d ?there))
(<= terminal (true rich)) (<= terminal (true poor)) (<= (goal r 100) (true rich)) (<= (goal r 0) (not (true rich)))
"""


def discrete():
    actions = np.arange(50) % 3
    return DiscreteBCQ(4, 3, threshold=0.2, **SMALL), Batch(BITS, actions, actions, BITS[::-1], actions == 0)


def continuous(bounds=None):
    actions = np.arange(50) % 7 + 10
    learner = BCQ(4, 1, vae_hidden=(8,), reach=0.2, bounds=bounds, **SMALL)
    return learner, Batch(BITS, actions, actions / 10, BITS[::-1], actions == 10)


def test_discrete_bcq_learns_a_game_from_its_environments_own_observations():
    env, steps = iggp.mdp.TableEnv(iggp.mdp.build(iggp.Source("doors", DOORS).load()), actions="moves"), []
    env.action_space.seed(0)
    for _ in range(60):
        observation, ended = env.reset()[0], False
        while not ended:
            action = env.action_space.sample(observation["action_mask"])
            following, reward, ended, *_ = env.step(action)
            steps.append((observation, action, reward / 100, following, ended))
            observation = following
    assert observation["observation"].dtype == np.int8
    with seeded(0):
        learner = DiscreteBCQ(observation["observation"].size, env.action_space.n, **SMALL)
        learner.train(Batch.of(steps), 1200)
    start = env.reset()[0]
    first = learner.act([start])
    assert learner.value([start], first) == pytest.approx(0.5, abs=0.1)
    assert env.step(learner.act([env.step(first[0])[0]])[0])[1] == 100
    others = {"observation": start["observation"][None], "action_mask": 1 - start["action_mask"][None]}
    assert not start["action_mask"][learner.act(others)]
    with pytest.raises(InputError, match=r"row 0: action . is not legal"):
        learner.train(Batch.of([(start, learner.act(others)[0], 0, start, True)]), 1)


@pytest.mark.parametrize("make", [discrete, continuous, lambda: continuous((0, 20))])
def test_a_loaded_learner_acts_and_trains_on_as_the_saved_one_does(tmp_path, make):
    learner, batch = make()
    learner.train(batch, 5)
    learner.save(tmp_path / "learner.npz")
    found = []
    for each in learner, type(learner).load(tmp_path / "learner.npz"):
        with seeded(0):
            before = each.act(BITS)
            each.train(batch, 5)
            found.append(np.column_stack([before, each.act(BITS), each.value(BITS, batch.actions)]))
    assert np.array_equal(*found)
    with np.load(tmp_path / "learner.npz", allow_pickle=False) as archive:
        assert {array.dtype.kind for array in archive.values()} <= set("biUf")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade iggp"),
        ({"learner": "BCQ"}, "holds a BCQ"),
        ({"settings": "{"}, "Expecting"),
        ({"settings": '{"inputs": 5, "actions": 3}'}, "does not fit"),
        ({"tensor_0": np.array([{}])}, "pickle"),
        (None, "cut short"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, change, message):
    path = tmp_path / "learner.npz"
    discrete()[0].save(path)
    if change:
        with np.load(path) as archive:
            contents = dict(archive) | change
        np.savez(path, **contents)
    else:
        path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match=f"learner.npz: .*{message}"):
        DiscreteBCQ.load(path)


@pytest.mark.parametrize("make", [discrete, continuous])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"states": BITS[:, 0]}, r"states has shape \(50, 2\), but must have shape \(50, 4\)"),
        ({"next_states": BITS[1:]}, "next_states has shape"),
        ({"states": BITS * np.nan}, "NaN"),
        ({"states": [{"facts": 0}] * 50}, "must have the key 'observation'"),
        ({"actions": np.zeros((50, 2), int)}, "actions has shape"),
        ({"rewards": []}, "at least one"),
    ],
)
def test_a_batch_that_does_not_fit_is_refused(make, change, message):
    learner, batch = make()
    with pytest.raises(InputError, match=message):
        learner.train(batch._replace(**change), 1)


def test_the_optimiser_takes_the_steps_of_torchs_adam():
    networks, rows = [], torch.from_numpy(BITS.reshape(50, 4)).float()
    for _ in range(2):
        with seeded(0):
            networks.append(Perceptron(4, (8,), 2))
    ours, theirs = Optimiser(networks[:1], 0.01), torch.optim.Adam(networks[1].parameters(), 0.01)
    for _ in range(10):
        ours.descend(networks[0](rows).square().mean())
        theirs.zero_grad()
        networks[1](rows).square().mean().backward()
        theirs.step()
    torch.testing.assert_close(networks[0](rows), networks[1](rows))
