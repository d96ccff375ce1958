"""PPO and DQN from stable-baselines3, with BRIDGE's settings, kept to the legal moves.

The networks see a game's facts, or else which state they are in. Every so often the greedy policy's return
is worked out exactly from the table.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from iggp.mdp.agents.episodes import EXPLORE, horizon_return
from iggp.mdp.agents.learning import LearningTask, Runs
from iggp.mdp.table import END, EPSILON, MDP
from iggp.runtime.arrays import Ints
from iggp.runtime.errors import require

if TYPE_CHECKING:
    import stable_baselines3 as sb3
    import torch
else:
    sb3, torch = require("stable_baselines3", "learn"), require("torch", "learn")

from iggp.mdp.envs.gym_env import TableEnv, TableVectorEnv

EVALUATE_EVERY = 10_000
_FORBIDDEN = -1e9
_PPO_ENVS, _STATES_AT_ONCE = 8, 512
_PPO: dict[str, Any] = {
    "learning_rate": 2.5e-4,
    "n_epochs": 4,
    "batch_size": 256,
    "clip_range": 0.1,
    "vf_coef": 0.5,
    "ent_coef": 0.01,
    "policy_kwargs": {"activation_fn": torch.nn.ReLU},  # DQN's default, but not PPO's
}
_DQN: dict[str, Any] = {
    "learning_rate": 1e-4,
    "buffer_size": 100_000,
    "batch_size": 32,
    "train_freq": 4,
    "learning_starts": 0,
    "target_update_interval": 1000,
    "exploration_final_eps": 0.01,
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


def measure_ppo(task: LearningTask) -> list[Runs]:
    """Return PPO's runs on `task`, for each of BRIDGE's two lengths of rollout."""
    return [_attempt(task, make_ppo, {"n_steps": steps}) for steps in (128, 1280)]


def measure_dqn(task: LearningTask) -> list[Runs]:
    """Return DQN's runs on `task`, for each of BRIDGE's two schedules of exploration."""
    return [_attempt(task, make_dqn, {"exploration_fraction": share}) for share in (0.1, 1.0)]


def _attempt(
    task: LearningTask, make: Callable[[MDP, dict[str, Any]], Any], setting: dict[str, float]
) -> Runs:
    seeds = [int(rng.integers(2**31)) for rng in task.streams()]
    models = (make(task.mdp, setting | {"gamma": task.effort.discount, "seed": seed}) for seed in seeds)
    return task.judge([train(model, task) for model in models], setting)


def train(model: Any, task: LearningTask) -> tuple[float, float]:
    """Train `model` until its greedy policy is optimal in `task`, or the budget is spent.

    Returns the steps taken, or infinity if they were not enough; and the greedy policy's last return.
    """
    env, budget = TableVectorEnv(task.mdp, 1, actions="moves"), task.effort.budget
    cost, value, due = np.inf, np.nan, EVALUATE_EVERY

    def keep_going(*_: Any) -> bool:
        nonlocal cost, value, due
        if model.num_timesteps < min(due, budget):
            return True
        value = horizon_return(task.unrolled, _greedy_policy(model, env)[task.unrolled.states], False)
        due += EVALUATE_EVERY
        if value >= task.optimum - EPSILON:
            cost = model.num_timesteps
        return bool(cost == np.inf and model.num_timesteps < budget)

    model.learn(budget, callback=keep_going)
    return float(cost), float(value)


def make_ppo(mdp: MDP, setting: dict[str, Any]) -> Any:
    """Return an untrained PPO for `mdp` that makes only legal moves. `setting` overrides BRIDGE's arguments."""
    envs = sb3.common.vec_env.DummyVecEnv([lambda: _Episodes(mdp, actions="moves")] * _PPO_ENVS)
    model = sb3.PPO("MultiInputPolicy", envs, device="cpu", **_PPO | setting)
    _mask(model.policy.features_extractor, model.policy.action_net)
    return model


def make_dqn(mdp: MDP, setting: dict[str, Any]) -> Any:
    """Return an untrained DQN for `mdp` that makes only legal moves. `setting` overrides BRIDGE's arguments."""
    model = _MaskedDQN("MultiInputPolicy", _Episodes(mdp, actions="moves"), device="cpu", **_DQN | setting)
    for network in model.q_net, model.q_net_target:
        _mask(network.features_extractor, network)
    return model


def _mask(reader: Any, writer: Any) -> None:
    """Apply the mask in what one layer reads to what a later one writes."""
    latest: dict[str, Any] = {}
    reader.register_forward_pre_hook(lambda _, inputs: latest.update(inputs[0]))
    writer.register_forward_hook(lambda *call: call[-1].masked_fill(latest["action_mask"] == 0, _FORBIDDEN))


def _greedy_policy(model: Any, env: TableVectorEnv) -> Ints:
    """Return the model's action in each state, with shape (S,), asking only about the states that it reaches."""
    mdp = env.mdp
    actions, frontier = np.full(mdp.num_states, EXPLORE), np.zeros(1, np.int64)
    for _ in range(mdp.steps):
        if len(frontier) == 0:
            break
        for batch in np.array_split(frontier, 1 + len(frontier) // _STATES_AT_ONCE):
            moves, _ = model.predict(env.observe(batch), deterministic=True)
            actions[batch] = env.columns(batch, moves)
        arrivals = np.unique(mdp.transitions[frontier, actions[frontier]])
        frontier = arrivals[(arrivals != END) & (actions[arrivals] == EXPLORE)]
    return actions
