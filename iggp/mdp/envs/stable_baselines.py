"""A game as a vector environment of stable-baselines3, with the action masks that sb3-contrib's `MaskablePPO` needs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gdl import Game
from iggp.mdp.envs.game_vector import GameVectorEnv
from iggp.mdp.envs.policy_player import Policy
from iggp.play.players import Player
from iggp.runtime.arrays import Bools
from iggp.runtime.errors import InputError, require
from iggp.runtime.options import checks_options

if TYPE_CHECKING:
    from stable_baselines3.common import vec_env
else:
    vec_env = require("stable_baselines3.common.vec_env", "learn")


class GameVecEnv(vec_env.VecEnv):
    """Many games at once, as a vector environment of stable-baselines3 that has action masks.

    The agent plays one role, and its reward is that role's goal value at the end of a game. Train it with a learner
    that uses the masks, such as sb3-contrib's `MaskablePPO`.

    Args:
        game: A game, its name, or the path of its rules.
        num_envs: The number of games.
        **options: `role`, `opponent`, `observe`, `max_steps` and `render_mode`, as in `GameVectorEnv`.

    Raises:
        InputError: If an option is wrong, or the opponent may not play a game with hidden information.
        LimitError: If the game's facts or moves are too many to number.
    """

    def __init__(self, game: Game | str | Path, num_envs: int, **options: Any) -> None:
        self.env = checks_options(GameVectorEnv)(game, num_envs, **options)
        """The Gymnasium environment that does the work."""
        super().__init__(num_envs, self.env.single_observation_space, self.env.single_action_space)

    def play_against(self, model: Any) -> None:
        """In self-play, let a model play the other roles. It draws its moves from its probabilities.

        Args:
            model: A maskable model of sb3-contrib, such as the one that is learning or an earlier copy of it.

        Raises:
            InputError: If the model was made for other observations.
        """
        self.env.policy = self._policy(model, deterministic=False)

    def as_player(self, model: Any, *, deterministic: bool = True, name: str = "agent") -> Player:
        """Make a player of a model that was trained in an environment with the same game and options.

        Args:
            model: A maskable model of sb3-contrib, such as `MaskablePPO`.
            deterministic: Whether it takes its likeliest move. If not, it draws moves with PyTorch's random
                generator, which `torch.manual_seed` seeds.
            name: What results call the player.

        Returns:
            A player for matches, or to be an opponent. It plays only the roles that this environment observes.

        Raises:
            InputError: If the model was made for other observations.
        """
        player = self.env.as_player(self._policy(model, deterministic=deterministic), name=name)
        player.is_repeatable = deterministic
        return player

    def _policy(self, model: Any, *, deterministic: bool) -> Policy:
        if not hasattr(model, "predict"):
            raise InputError(
                f"expected a model, such as MaskablePPO.load returns, not a {type(model).__name__}"
            )
        if (space := getattr(model, "observation_space", self.observation_space)) != self.observation_space:
            raise InputError(
                f"the model observes {space}, but this environment gives {self.observation_space}: make it with "
                "the game, role and observe that the model was trained with, and opponent='self' after self-play"
            )
        return lambda seen: model.predict(
            seen, action_masks=seen["action_mask"], deterministic=deterministic
        )[0]

    def reset(self) -> dict[str, Any]:
        """Start every game again, with any seed that `seed` was given, and return the observations."""
        self._seen, _ = self.env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return self._seen

    def step_async(self, actions: Any) -> None:
        """Keep an action for each game, of shape (num_envs,), for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> tuple[dict[str, Any], Any, Bools, list[dict[str, Any]]]:
        """Take the actions, and return the observations, the rewards, which games ended, and an info for each."""
        self._seen, rewards, terminated, truncated, info = self.env.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for game in np.flatnonzero(terminated | truncated):
            infos[game] = {
                "terminal_observation": info["final_obs"][game],
                "TimeLimit.truncated": truncated[game],
            }
        return self._seen, rewards.astype(np.float32), terminated | truncated, infos

    def action_masks(self) -> Bools:
        """Return which actions are legal in each game, of shape (num_envs, moves)."""
        return np.asarray(self._seen["action_mask"], np.bool_)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **options: Any) -> list[Any]:
        """Return each chosen game's part of what a method gives for all: `action_masks` or `render`."""
        results = self.get_attr(method_name)[0](*args, **options)
        return [results[game] for game in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """Return an attribute, which all the games share, once for each chosen game."""
        owner = self if attr_name == "action_masks" else self.env
        return [getattr(owner, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Set an attribute, which all the games share."""
        setattr(self.env, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        """Return False for each chosen game, since none has a wrapper of its own."""
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """Do nothing, since the games hold nothing but memory."""
