import numpy as np
import pytest
from pytest import approx

import iggp
from iggp import InputError
from iggp.mdp import END, MDP, Effort, TrainedPolicy, analyze, build, learn, with_sticky_actions
from iggp.mdp.agents.deep import dqn, ppo, sqirl
from iggp.mdp.agents.deep.observing import choose_view, networks_for
from iggp.mdp.agents.deep.training import Steps, best_values
from iggp.mdp.agents.learning import LearningTask
from iggp.mdp.table import Screens
from tests.mdp.examples import random_mdp

TRAP = MDP([[END, 1], [END, END]], [[6, 0], [0, 10]], horizon=2)


def make_network(mdp, design, rng, view="state"):
    with networks_for(mdp, view) as make:
        return make(design, rng)


def with_screens(mdp, shape, codes=256, mapping=None):
    mapping = np.arange(mdp.num_states) if mapping is None else np.array(mapping)
    images = np.random.default_rng(0).integers(codes, size=(mapping.max() + 1, *shape), dtype=np.uint8)
    return mdp.replace(screens=Screens(images, mapping))


def flat(*modules):
    """The weights of torch's layers, in the order of ours."""
    layers = [layer for module in modules for layer in module.modules() if hasattr(layer, "weight")]
    parts = [part.detach().numpy() for layer in layers for part in (layer.weight.flatten(1).T, layer.bias)]
    return np.concatenate(parts, axis=None)


def their_model(name, mdp, **settings):
    sb3, gymnasium = pytest.importorskip("stable_baselines3"), pytest.importorskip("gymnasium")
    env = gymnasium.wrappers.TransformObservation
    states = gymnasium.spaces.Discrete(mdp.num_states)
    make = [lambda: env(iggp.mdp.TableEnv(mdp), lambda seen: seen["observation"], states)]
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
        make_network(mdp, ppo.design(mdp)._replace(rate=1e-3), rng),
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
    network = make_network(mdp, dqn.design(mdp), rng)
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


def test_the_convolutional_network_steps_as_that_of_stable_baselines_does():
    sb3, torch = pytest.importorskip("stable_baselines3"), pytest.importorskip("torch")
    spaces, rng = pytest.importorskip("gymnasium").spaces, np.random.default_rng(0)
    mdp = with_screens(random_mdp(0), (44, 52, 3), mapping=[0, 1, 2, 0, 1, 2, 3])
    torch.manual_seed(0)
    policy = sb3.ppo.CnnPolicy(
        spaces.Box(0, 255, (3, 44, 52), np.uint8), spaces.Discrete(3), lambda _: 2.5e-4
    )
    layers = policy.features_extractor, policy.action_net, policy.value_net
    network = make_network(mdp, ppo.design(mdp), rng, "screen")
    assert np.linalg.norm(network.weights()) == approx(np.linalg.norm(flat(*layers)), rel=1e-4)
    network.set_weights(flat(*layers))
    states, targets = np.array([0, 3, 3, 1, 6], np.int32), rng.normal(size=(5, 4))
    pictures = torch.tensor(mdp.screens.images[mdp.screens.mapping[states]]).permute(0, 3, 1, 2)
    for _ in range(3):
        features = policy.extract_features(pictures)
        theirs = torch.cat([policy.action_net(features), policy.value_net(features)], dim=1)
        assert network.outputs(states) == approx(theirs.detach().numpy(), abs=1e-4)
        policy.optimizer.zero_grad()
        ((theirs - torch.tensor(targets)) ** 2).mean().backward()
        torch.nn.utils.clip_grad_norm_(policy.parameters(), 0.5)
        policy.optimizer.step()
        network.descend(states, sqirl.loss_gradient, np.zeros(5, np.int32), targets)


@pytest.mark.parametrize("shape", [(36, 36, 3), (4, 4, 3)])
def test_a_network_on_screens_cannot_tell_apart_states_that_look_alike(shape):
    pytest.importorskip("torch")
    lock = MDP([[1, END], [END, END]], [[0, 0], [0, 1]], horizon=2)
    for mapping, reward in ([0, 1], 1), ([0, 0], 0):
        mdp = with_screens(lock, shape, 256 if shape[0] > 4 else 4, mapping)
        runs = ppo.attempt(LearningTask(mdp, Effort(budget=2048), 1, None), 128)
        assert (runs.reward, runs.details["observe"]) == (reward, "screen")
    assert ppo.attempt(LearningTask(mdp, Effort(observe="state"), 1, None), 128).reward == 1


def test_a_large_screen_is_made_grey_and_small():
    pytest.importorskip("torch")
    from iggp.mdp.agents.deep.convolutional import shrunk

    images = np.zeros((1, 210, 160, 3), np.uint8)
    images[0, :105, :, 1] = 100
    assert shrunk(images)[0, :, :, 0].tolist() == [[59] * 84] * 42 + [[0] * 84] * 42


def test_a_view_that_the_mdp_lacks_is_refused():
    assert choose_view(with_screens(TRAP, (8, 8, 3)), None) == "state"  # neither a picture nor a grid
    with pytest.raises(InputError, match="'screen': choose from facts, state"):
        learn(build("nim"), "ppo", Effort(observe="screen"))


def test_sqirl_with_a_network_needs_the_lookahead_that_the_analysis_gives():
    mdp = MDP([[END, 1], [END, END]], [[0.6, 0], [-1, 1]], horizon=2)
    shallow, deep = (sqirl.attempt(LearningTask(mdp, Effort(), 3, None), k, 8000) for k in (1, 2))
    assert (analyze(mdp).k_min, shallow.returns.tolist(), deep.returns.tolist()) == (2, [0.6] * 3, [1] * 3)
    guided = LearningTask(mdp, Effort(), 3, np.tile([0.02, 0.98], (2, 3, 1)))
    assert sqirl.attempt(guided, 1, 8000).reward == 1


def test_the_search_from_below_finds_the_fewest_episodes_without_trying_many_more():
    task, tried = LearningTask(TRAP, Effort(max_k=1), 1, None), []

    def attempt(task, k, m):
        tried.append(m)
        return task.judge([(m, 10 * (m >= 11))], {"m": m})

    assert (task.search_from_below(attempt, 1)[0].setting, max(tried)) == ({"m": 11}, 16)


@pytest.mark.parametrize("learner", ["ppo", "dqn", "neural-sqirl"])
def test_a_stored_policy_has_the_return_that_its_run_reported(learner, tmp_path):
    mdp = with_sticky_actions(random_mdp(4, states=20, horizon=6, copies=True))
    for runs in learn(mdp, learner, Effort(budget=300, runs=2, max_k=2)).settings:
        for policy, reported in zip(runs.policies, runs.returns, strict=True):
            (tmp_path / "policy.npz").write_bytes(policy.to_bytes())
            table = TrainedPolicy.load(tmp_path / "policy.npz").table(mdp, epsilon=0.1)
            assert (table[:, :-1] > 0).tolist() == [mdp.legal.tolist()] * 6
            assert (len(np.unique(table)) > 20) == (learner == "ppo")
            best = np.eye(mdp.num_actions)[table.argmax(axis=2)]
            assert analyze(mdp, best).reward_exploration == approx(reported)


def test_a_policy_moves_to_another_opponent_unless_it_names_states():
    first, other = (build("tictactoe", opponent=name) for name in ("first", "random"))
    effort = Effort(budget=25, runs=1, max_k=1)
    policy = learn(first, "ppo", effort).best.policies[0]
    assert policy.table(other)[0, 0] == approx(policy.table(first)[0, 0])
    with pytest.raises(InputError, match="another MDP"):
        policy.table(build("nim"))
    with pytest.raises(InputError, match="another MDP"):
        learn(first, "neural-sqirl", effort).best.policies[0].table(other)
