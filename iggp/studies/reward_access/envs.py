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
from iggp.studies.reward_access.families.cheetah import Cheetah
from iggp.studies.reward_access.families.family import Episodes, Family, Transition
from iggp.studies.reward_access.families.grid import Grid
from iggp.studies.reward_access.families.slider import Slider

Observation: TypeAlias = NDArray[np.float32]

_HUGE = float(np.finfo(np.float32).max)


class RewardAccessEnv(gymnasium.Env[Observation, Any]):
    """An environment in which each reset draws a task, and some of its reward is appended to the observation.

    Args:
        family: The tasks.
        approach: One of `family.approaches`. It decides what is appended.
        render_mode: It must be None, since nothing is drawn.

    Raises:
        InputError: If the approach is unknown, or a render mode is given.
    """

    def __init__(self, family: Family, approach: str = "multi-task", render_mode: str | None = None) -> None:
        if render_mode is not None:
            raise InputError(f"this environment draws nothing, so render_mode cannot be {render_mode!r}")
        self._episodes, self._playing = Episodes(family, approach), False
        self.observation_space = spaces.Box(-_HUGE, _HUGE, (len(self._episodes.reset()),))
        count = family.actions
        self.action_space = spaces.Box(-1, 1, (count,)) if family.continuous else spaces.Discrete(count)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observation, dict[str, Any]]:
        """Draw a task, and start an episode of it.

        Args:
            seed: If it is given, the whole run starts again from that seed.
            options: It is ignored.

        Returns:
            The first observation, and an empty info.
        """
        super().reset(seed=seed)
        self._playing = True
        return np.array(self._episodes.reset(seed), np.float32), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take one step.

        Args:
            action: An element of `action_space`. A continuous action is clipped to its bounds.

        Returns:
            The observation, the reward, `terminated`, `truncated` and the info. `info["transition"]` is the step
            just taken, in the form that `query` takes.

        Raises:
            InputError: If no episode is under way, or the action is not of the action space.
        """
        if not self._playing:
            raise InputError("no episode is under way: call reset")
        state, action = self._episodes.state, self._checked(action)
        observation, reward, ended, cut = self._episodes.step(action)
        self._playing = not ended
        info = {"transition": Transition(state, action, self._episodes.state)}
        return np.array(observation, np.float32), reward, ended, cut, info

    def query(self, transition: Transition) -> float:
        """Ask what the present task pays for a transition. This costs no step.

        Args:
            transition: Any transition, even one that cannot happen.

        Returns:
            The reward.
        """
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
