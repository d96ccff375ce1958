"""PPO and DQN from stable-baselines3, with BRIDGE's settings, kept to the legal moves.

The networks see a game's facts, or else which state they are in. Every so often the greedy policy's return
is worked out exactly from the table.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from iggp.mdp.agents.episodes import EXPLORE, exact_return
from iggp.mdp.arrays import Ints
from iggp.mdp.solving.unrolled import unroll
from iggp.mdp.table import END, EPSILON, MDP
from iggp.runtime.errors import require

if TYPE_CHECKING:
    import stable_baselines3 as sb3
    import torch
else:
    sb3, torch = require("stable_baselines3", "learn"), require("torch", "learn")

from iggp.mdp.envs.gym_env import TableEnv

EVALUATE_EVERY = 10_000
_FORBIDDEN = -1e9
_SETTINGS: dict[str, dict[str, Any]] = {
    "ppo": {
        "learning_rate": 2.5e-4,
        "n_epochs": 4,
        "batch_size": 256,
        "clip_range": 0.1,
        "vf_coef": 0.5,
        "ent_coef": 0.01,
        "policy_kwargs": {"activation_fn": torch.nn.ReLU},  # DQN's default, but not PPO's
    },
    "dqn": {
        "learning_rate": 1e-4,
        "buffer_size": 100_000,
        "batch_size": 32,
        "train_freq": 4,
        "learning_starts": 0,
        "target_update_interval": 1000,
        "exploration_final_eps": 0.01,
    },
}


class _Episodes(TableEnv):
    """Scales the rewards, and makes the horizon a true end: no value lies beyond it."""

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = super().step(action)
        return observation, reward / self.mdp.source.reward_factor, terminated or truncated, False, info


class _MaskedDQN(sb3.DQN):
    def predict(self, observation: Any, *_: Any, deterministic: bool = False, **__: Any) -> tuple[Any, None]:
        """Explore among the legal moves only."""
        if deterministic or np.random.random() >= self.exploration_rate:
            return self.policy.predict(observation, deterministic=True)[0], None
        masks = observation["action_mask"]
        return ((1 + np.random.random(masks.shape)) * masks).argmax(axis=-1), None


def run(
    mdp: MDP,
    learner: str,
    setting: dict[str, Any],
    budget: int,
    optimum: float,
    seed: int,
) -> tuple[float, float]:
    """Train until the greedy policy is optimal: the steps taken, or infinity, and its last return."""
    model, unrolled = make_model(mdp, learner, setting, seed), unroll(mdp)
    env, cost, value, due = TableEnv(mdp, actions="moves"), np.inf, np.nan, EVALUATE_EVERY

    def keep_going(*_: Any) -> bool:
        nonlocal cost, value, due
        if model.num_timesteps < min(due, budget):
            return True
        value = exact_return(unrolled, greedy_policy(model, env)[unrolled.states], False)
        due += EVALUATE_EVERY
        if value >= optimum - EPSILON:
            cost = model.num_timesteps
        return bool(cost == np.inf and model.num_timesteps < budget)

    model.learn(budget, callback=keep_going)
    return float(cost), float(value)


def make_model(mdp: MDP, learner: str, setting: dict[str, Any], seed: int) -> Any:
    """An untrained model, whose outputs for illegal moves are forced far down."""
    options = {"policy": "MultiInputPolicy", "seed": seed, "device": "cpu", **_SETTINGS[learner], **setting}
    if learner == "ppo":
        envs = sb3.common.vec_env.DummyVecEnv([lambda: _Episodes(mdp, actions="moves")] * 8)
        ppo = sb3.PPO(env=envs, **options)
        _mask(ppo.policy.features_extractor, ppo.policy.action_net)
        return ppo
    model = _MaskedDQN(env=_Episodes(mdp, actions="moves"), **options)
    for network in model.q_net, model.q_net_target:
        _mask(network.features_extractor, network)
    return model


def _mask(reader: Any, writer: Any) -> None:
    """Apply the mask in what one layer reads to what a later one writes."""
    latest: dict[str, Any] = {}
    reader.register_forward_pre_hook(lambda _, inputs: latest.update(inputs[0]))
    writer.register_forward_hook(lambda *call: call[-1].masked_fill(latest["action_mask"] == 0, _FORBIDDEN))


def greedy_policy(model: Any, env: TableEnv) -> Ints:
    """Return the model's action in each state, with shape (S,), asking only about the states that it reaches."""
    mdp = env.mdp
    actions, frontier = np.full(mdp.num_states, EXPLORE), np.zeros(1, np.int64)
    for _ in range(mdp.steps):
        if len(frontier) == 0:
            break
        for batch in np.array_split(frontier, 1 + len(frontier) // 512):
            actions[batch] = _greedy_actions(model, env, batch)
        arrivals = np.unique(mdp.transitions[frontier, actions[frontier]])
        frontier = arrivals[(arrivals != END) & (actions[arrivals] == EXPLORE)]
    return actions


def _greedy_actions(model: Any, env: TableEnv, states: Ints) -> Ints:
    moves, _ = model.predict(env.table.observe(states), deterministic=True)
    return env.table.slots(states, moves)
