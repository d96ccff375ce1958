import numpy as np
import pytest
from pytest import approx

from iggp.mdp import END, MDP, Effort, TableEnv, build, learn
from iggp.mdp.agents.deep import dqn, ppo
from iggp.mdp.agents.deep.observing import networks_for
from iggp.mdp.agents.deep.training import Steps, best_values
from iggp.mdp.agents.learning import LearningTask
from tests.mdp.examples import random_mdp

TRAP = MDP([[END, 1], [END, END]], [[6, 0], [0, 10]], horizon=2)


def flat(*modules):
    """The weights of torch's layers, in the order of ours."""
    layers = [layer for module in modules for layer in module.modules() if hasattr(layer, "weight")]
    parts = [part.detach().numpy() for layer in layers for part in (layer.weight.T, layer.bias)]
    return np.concatenate(parts, axis=None)


def their_model(name, mdp, **settings):
    sb3, gymnasium = pytest.importorskip("stable_baselines3"), pytest.importorskip("gymnasium")
    env = gymnasium.wrappers.TransformObservation
    states = gymnasium.spaces.Discrete(mdp.num_states)
    make = [lambda: env(TableEnv(mdp), lambda seen: seen["observation"], states)]
    envs = sb3.common.vec_env.DummyVecEnv(make * (8 if name == "PPO" else 1))
    relu = {"activation_fn": pytest.importorskip("torch").nn.ReLU}
    model = getattr(sb3, name)("MlpPolicy", envs, policy_kwargs=relu, gamma=0.9, seed=0, **settings)
    model.set_logger(sb3.common.logger.Logger(None, []))
    return model


def test_ppo_updates_as_stable_baselines_does():
    mdp, rng = random_mdp(1, states=12, horizon=4), np.random.default_rng(0)
    settings = {"clip_range": 0.1, "ent_coef": 0.01, "batch_size": 256, "n_epochs": 40, "n_steps": 32}
    model = their_model("PPO", mdp, learning_rate=1e-3, **settings)
    policy, torch = model.policy, pytest.importorskip("torch")
    towers = (
        policy.mlp_extractor.policy_net,
        policy.action_net,
        policy.mlp_extractor.value_net,
        policy.value_net,
    )
    network, task = (
        networks_for(mdp)(ppo.design(mdp)._replace(rate=1e-3), rng),
        LearningTask(mdp, Effort(), 1, None),
    )
    assert np.linalg.norm(network.weights()) == approx(np.linalg.norm(flat(*towers)))
    network.set_weights(before := flat(*towers))

    nodes, buffer = np.zeros(8, np.int32), model.rollout_buffer
    steps, chances, values = ppo._collect(task, network, nodes, 256, rng)
    states, actions, rewards, arrivals = (each.reshape(32, 8) for each in steps)
    with torch.no_grad():
        for t in range(32):
            value, log_chance, _ = policy.evaluate_actions(torch.tensor(states[t]), torch.tensor(actions[t]))
            buffer.add(states[t], actions[t], rewards[t], arrivals[t - 1] == END, value, log_chance)
        last = policy.predict_values(torch.tensor(task.unrolled.states[nodes]))
    buffer.compute_returns_and_advantage(last, arrivals[-1] == END)
    advantages = ppo.estimate_advantages(steps.rewards, steps.arrivals, values, 0.9)
    assert advantages == approx(buffer.advantages.ravel(), abs=1e-5)

    model.train()
    assert model.logger.name_to_value["train/clip_fraction"] > 0
    rollout = mdp.move_ids, mdp.legal_counts, steps, chances, advantages, advantages + values[:256]
    for _ in range(40):
        network.descend(steps.states, ppo.loss_gradient, np.arange(256), *rollout)
    assert np.linalg.norm(network.weights() - flat(*towers)) < 0.01 * np.linalg.norm(flat(*towers) - before)


def test_dqn_updates_as_stable_baselines_does(monkeypatch):
    mdp, rng = random_mdp(2, states=12), np.random.default_rng(0)
    model = their_model("DQN", mdp, learning_rate=1e-4, buffer_size=64)
    network = networks_for(mdp)(dqn.design(mdp), rng)
    assert np.linalg.norm(network.weights()) == approx(np.linalg.norm(flat(model.q_net)), rel=0.05)
    network.set_weights(before := flat(model.q_net))
    states, actions = rng.integers(12, size=32, dtype=np.int32), rng.integers(3, size=32, dtype=np.int32)
    steps = Steps(states, actions, rng.normal(size=32), mdp.transitions[states, actions])
    for state, action, reward, arrival in zip(*(each[:, None] for each in steps), strict=True):
        model.replay_buffer.add(state, arrival.clip(0), action, reward, arrival == END, [{}])
    monkeypatch.setattr(np.random, "randint", lambda low, high, size: np.arange(32) % high)
    model.train(20, 32)

    every = np.arange(12, dtype=np.int32)
    values = np.append(best_values(network.outputs(every), mdp.move_ids, every), 0)
    for _ in range(20):
        network.descend(states, dqn.loss_gradient, np.arange(32), mdp.move_ids, steps, values, 1.0, 0.9)
    after = flat(model.q_net)
    assert np.linalg.norm(network.weights() - after) < 0.01 * np.linalg.norm(after - before)


@pytest.mark.parametrize("learner", ["ppo", "dqn"])
def test_a_network_learns_a_game_whose_moves_are_not_always_legal(learner):
    mdp = build("tictactoe", opponent="first")
    best = learn(mdp, learner, Effort(budget=12_000, runs=3)).best
    assert best.reward == 100 and best.sample_complexity < 10_000


@pytest.mark.parametrize(("learner", "key"), [("ppo", "n_steps"), ("dqn", "exploration_fraction")])
def test_both_settings_are_measured_and_the_seed_decides_the_runs(learner, key):
    mdp = random_mdp(3, outcomes=2, states=30, horizon=6)
    first, again, other = (learn(mdp, learner, Effort(budget=1101, runs=2, seed=seed)) for seed in (1, 1, 2))
    assert [list(runs.setting) for runs in first.settings] == [[key]] * 2
    assert first.best.details == again.best.details != other.best.details
    assert [curve[-1][0] for curve in first.best.details["learning_curves"]] == [1101, 1101]


def test_a_check_comes_within_a_twentieth_of_the_last():
    task = LearningTask(TRAP, Effort(budget=3000), 1, None)
    task.optimum += 1
    steps = np.array(dqn.attempt(task, 1.0).details["learning_curves"])[0, :, 0]
    assert (steps[0], steps[-1]) == (4, 3000) and len(steps) < 100
    assert (steps[1:] <= 1.05 * steps[:-1] + 4).all()
