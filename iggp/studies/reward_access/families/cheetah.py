"""HalfCheetah, paid for running forwards in one task and backwards in the other. It needs MuJoCo."""

import logging
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from iggp.runtime.errors import require
from iggp.studies.reward_access.families.family import Family, Numbers, Transition

_log = logging.getLogger(__name__)

_CONTROL_COST = 0.05
_LEAST_MOVE = 1e-3  # a transition that moves less than this says too little about the direction
_NOISE = 0.1
_RANDOM_STEPS, _FIRST_UPDATE, _UPDATE_EVERY = 10_000, 1000, 50


class Pose(NamedTuple):
    """The position along the track, which only the reward function sees, and the 17 observed numbers."""

    x: float
    joints: Numbers = ()


class Cheetah(Family):
    """The cheetah's two tasks, each a direction. Raises `InputError` without the `mujoco` extra."""

    name = "cheetah"
    approaches = ("multi-task", "oracle", "one-query", "automatic-query")
    tasks = (-1, 1)
    actions = 6
    continuous = True
    limit = 1000
    queries = (Transition(Pose(0.0), np.zeros(6), Pose(0.057)),)

    def __init__(self) -> None:
        mujoco = require("mujoco", "mujoco")
        handler = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(_log.info)  # or its notes on Gymnasium's model go to ./MUJOCO_LOG.TXT
        try:
            self._simulator = require("gymnasium.envs.mujoco.half_cheetah_v5", "mujoco").HalfCheetahEnv()
        finally:
            mujoco.set_mju_user_warning(handler)

    def start(self, rng: Generator) -> Pose:
        """Reset the simulator with a seed from `rng`, and return its pose."""
        joints, info = self._simulator.reset(seed=int(rng.integers(2**31)))
        return Pose(float(info["x_position"]), tuple(joints.tolist()))

    def move(self, state: Pose, action: Any, rng: Generator) -> Pose:
        """Apply an action of shape (6,), and return the new pose. The simulator goes on from its own latest state."""
        joints, *_, info = self._simulator.step(action)
        return Pose(float(info["x_position"]), tuple(joints.tolist()))

    def reward(self, task: int, transition: Transition) -> float:
        """Return the transition's speed in the task's direction, less the cost of its action."""
        speed = (transition.next_state.x - transition.state.x) / self._simulator.dt
        return float(task * speed - _CONTROL_COST * np.square(transition.action).sum())

    def ends(self, task: int, state: Pose) -> bool:
        """Return False, since an episode is only ever truncated."""
        return False

    def observe(self, state: Pose) -> Numbers:
        """Return the 17 numbers of the joints, which leave out the position."""
        return state.joints

    def answer(self, task: int, query: Transition) -> float:
        """Return the task's reward for the query, scaled to lie from -1 to 1."""
        return self.reward(task, query) / max(abs(self.reward(other, query)) for other in self.tasks)

    def keeps(self, transition: Transition, probes: Sequence[Transition], met: Collection[int]) -> bool:
        """Return whether the transition moves far enough to show the direction."""
        return bool(abs(transition.next_state.x - transition.state.x) > _LEAST_MOVE)


class CheetahAgent:
    """DDPG that starts with random actions, and then updates once a step, 50 at a time.

    Args:
        inputs: How many numbers an observation has.
        steps: How many steps its buffer must hold.
        rng: The source of its exploration.
    """

    def __init__(self, inputs: int, steps: int, rng: Generator) -> None:
        from iggp.studies.deep.baselines import DDPG
        from iggp.studies.deep.core import Replay

        self._learner = DDPG(inputs, Cheetah.actions, hidden=(256, 256))
        self._replay = Replay.empty(steps, np.zeros(inputs), np.zeros(Cheetah.actions))
        self._rng = rng

    def act(self, observation: Numbers, choices: int, explore: bool) -> Any:
        """Return an action of shape (6,) for the observation, with noise if it is to `explore`."""
        if explore and self._replay.size < _RANDOM_STEPS:
            return self._rng.uniform(-1, 1, Cheetah.actions)
        action = self._learner.act(np.array([observation]))[0]
        return np.clip(self._rng.normal(action, _NOISE), -1, 1) if explore else action

    def learn(
        self, observation: Numbers, action: Any, reward: float, following: Numbers, ended: bool
    ) -> None:
        """Keep a step in the buffer, and train if a round of updates is due."""
        self._replay.add(observation, action, reward, following, ended)
        if self._replay.size >= _FIRST_UPDATE and self._replay.size % _UPDATE_EVERY == 0:
            self._learner.train(self._replay, _UPDATE_EVERY)
