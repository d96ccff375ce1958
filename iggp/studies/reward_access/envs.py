"""The families as Gymnasium environments. Importing this module needs Gymnasium, and registers three of them.

>>> gymnasium.make("iggp/Slider-v0", approach="two-queries").observation_space.shape
(4,)
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from iggp.runtime.errors import InputError
from iggp.studies.reward_access.cheetah import Cheetah
from iggp.studies.reward_access.family import Episodes, Family, Transition
from iggp.studies.reward_access.grid import Grid
from iggp.studies.reward_access.slider import Slider

Observation: TypeAlias = NDArray[np.float32]

_HUGE = float(np.finfo(np.float32).max)


class RewardAccessEnv(gymnasium.Env[Observation, Any]):
    """Each reset draws a task. The approach decides what of its reward is appended to the observation.

    `info["transition"]` is the step just taken, in the form that `query` takes.
    """

    def __init__(self, family: Family, approach: str = "multi-task", render_mode: str | None = None) -> None:
        if render_mode is not None:
            raise InputError(
                f"this environment draws nothing, so render_mode must be None, not {render_mode!r}"
            )
        self._episodes, self._playing = Episodes(family, approach), False
        self.observation_space = spaces.Box(-_HUGE, _HUGE, (len(self._episodes.reset()),))
        self.action_space = (
            spaces.Box(-1, 1, (family.actions,)) if family.continuous else spaces.Discrete(family.actions)
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._playing = True
        return np.array(self._episodes.reset(seed), np.float32), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise InputError("no episode is under way: call reset")
        state, action = self._episodes.state, self._checked(action)
        observation, reward, ended, cut = self._episodes.step(action)
        self._playing = not ended
        info = {"transition": Transition(state, action, self._episodes.state)}
        return np.array(observation, np.float32), reward, ended, cut, info

    def query(self, transition: Transition) -> float:
        """The present task's reward for any transition, feasible or not. It costs no step."""
        return self._episodes.query(transition)

    def _checked(self, action: Any) -> Any:
        if self._episodes.family.continuous:
            if np.shape(action) == self.action_space.shape and np.isfinite(action).all():
                return np.clip(action, -1, 1)
        elif action in self.action_space:
            return int(action)
        raise InputError(f"{action!r} is not an action of {self.action_space}")


def _make(
    family: Callable[[], Family], approach: str = "multi-task", render_mode: str | None = None
) -> RewardAccessEnv:
    return RewardAccessEnv(family(), approach, render_mode)


gymnasium.register("iggp/TorusGrid-v0", partial(_make, Grid))
gymnasium.register("iggp/Slider-v0", partial(_make, Slider))
gymnasium.register("iggp/CheetahDirection-v0", partial(_make, Cheetah))
