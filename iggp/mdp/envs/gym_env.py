"""Gymnasium environments for any table, one episode at a time or many abreast.

    env = TableEnv(iggp.mdp.load("tictactoe.npz"), sticky=0.25)
    observation, info = env.reset(seed=0)
    env.step(env.action_space.sample(observation["action_mask"]))

An observation is a dictionary. Its "observation" is a game's facts as 0s and 1s, or else the state's number;
`observe` picks "facts", "state" or "screen". Its "action_mask" marks the real actions.

With `actions="slots"`, an action is a column of the table, so any will do: one outside the mask is a copy of
one inside. With `actions="moves"`, an action is the same move in every state, and an illegal one is an error.

With `render_mode="ansi"`, `render` gives a game's facts or else the state's number. "rgb_array" gives the screen.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from gdl import PlayError
from iggp.mdp.arrays import Bools, Floats, Ints
from iggp.mdp.registry import look_up
from iggp.mdp.solving.sticky import check_stickiness
from iggp.mdp.table import END, MDP
from iggp.runtime.errors import InputError, require, unknown
from iggp.runtime.options import Count, checked

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", "gym")

_METADATA = {"render_modes": ["ansi", "rgb_array"], "render_fps": 2}


class TableVectorEnv(gymnasium.vector.VectorEnv):
    """Many episodes of an MDP, stepped by array operations. One that has ended starts again at the next step.

    Args:
        mdp: The MDP. An episode is truncated at its horizon, if it has one.
        num_envs: The number of episodes.
        sticky: The probability that the last move is played again in place of the chosen one.
        actions: "slots" for the columns of the table, or "moves" for the same move in every state.
        observe: "facts", "state" or "screen". By default it is the facts, if the MDP has any.
        render_mode: "ansi", "rgb_array" or None.

    Raises:
        InputError: If an option is wrong, or the MDP lacks the facts or the screens that it asks for.
    """

    metadata = _METADATA | {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        mdp: MDP,
        num_envs: int,
        *,
        sticky: float = 0.0,
        actions: str = "slots",
        observe: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        checked("num_envs", num_envs, Count)
        check_stickiness(sticky)
        modes = ["ansi", "rgb_array"] if mdp.screens else ["ansi"]
        if render_mode is not None and render_mode not in modes:
            raise unknown("render mode for this MDP", render_mode, modes)
        self.mdp, self.num_envs, self.render_mode, self._sticky = mdp, num_envs, render_mode, sticky
        widths = {"slots": mdp.num_actions, "moves": mdp.num_moves}
        self._width, self._by_move = look_up("kind of action", actions, widths), actions == "moves"
        self._states, self._clocks, self._last_moves = np.zeros((3, num_envs), np.int64)
        self._over = np.ones(num_envs, np.bool_)
        spaces = gymnasium.spaces
        seen: dict[str, Any] = {"state": spaces.Discrete(mdp.num_states)}
        if mdp.labels and mdp.labels.facts:
            seen["facts"] = spaces.MultiBinary(len(mdp.labels.facts))
        if mdp.screens:
            seen["screen"] = spaces.Box(0, 255, mdp.screens.images.shape[1:], np.uint8)
        self._view = observe or ("facts" if "facts" in seen else "state")
        space, mask = look_up("observation for this MDP", self._view, seen), spaces.MultiBinary(self._width)
        self.single_observation_space = spaces.Dict(observation=space, action_mask=mask)
        self.single_action_space = spaces.Discrete(self._width)
        self.observation_space = gymnasium.vector.utils.batch_space(self.single_observation_space, num_envs)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        """Start every episode again, or only those that `options["reset_mask"]` marks, and observe them all.

        Raises `InputError` unless the mask is Boolean, with shape (num_envs,).
        """
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} Booleans, not {mask.dtype} {mask.shape}")
        super().reset(seed=seed)
        self._place(mask)
        return self.observe(self._states), {}

    def step(self, actions: Any) -> tuple[dict[str, Any], Floats, Bools, Bools, dict[str, Any]]:
        """Take an action in each episode. An episode that had ended ignores its action, and starts again.

        Args:
            actions: Integers, with shape (num_envs,).

        Returns:
            The observations; the rewards, and whether each episode has terminated and whether it is truncated,
            all with shape (num_envs,); and an empty dictionary.

        Raises:
            PlayError: If the actions have the wrong shape, or one is not allowed.
        """
        if np.shape(actions) != (self.num_envs,):
            raise PlayError(f"expected {self.num_envs} actions, not an array of shape {np.shape(actions)}")
        over, live = self._over.copy(), np.flatnonzero(~self._over)
        rewards, (ended, cut) = np.zeros(self.num_envs), np.zeros((2, self.num_envs), np.bool_)
        rewards[live], ended[live], cut[live] = self._advance(live, np.asarray(actions)[live], self.np_random)
        self._place(over)
        return self.observe(self._states), rewards, ended, cut, {}

    def render(self) -> tuple[Any, ...] | None:
        """Return each episode's state in the form that `render_mode` names, or None if there is no mode."""
        mdp, states = self.mdp, self._states.tolist()
        if self.render_mode == "rgb_array" and mdp.screens:
            return tuple(mdp.screens.images[mdp.screens.mapping[states]])
        if self.render_mode == "ansi":
            return tuple("\n".join(mdp.state(state)) if mdp.labels else f"state {state}" for state in states)
        return None

    def set_state(self, states: Any, steps: Any = 0, last_moves: Any = -1) -> dict[str, Any]:
        """Do as `TableEnv.set_state` does. Each argument is one value for all episodes, or one for each."""
        self._place(slice(None), states, steps, last_moves)
        return self.observe(self._states)

    def observe(self, states: Ints) -> dict[str, Any]:
        """Return the observation and the action mask of each of `states`, which has shape (n,)."""
        mdp, masks = self.mdp, np.zeros((len(states), self._width), np.int8)
        if self._by_move:
            masks[np.arange(len(states))[:, None], mdp.move_ids[states]] = 1
        else:
            masks[:] = mdp.legal[states]
        seen = states.copy()
        if self._view == "facts" and mdp.labels:
            seen = mdp.labels.features(states).view(np.int8)
        elif self._view == "screen" and mdp.screens:
            seen = mdp.screens.images[mdp.screens.mapping[states]]
        return {"observation": seen, "action_mask": masks}

    def columns(self, states: Ints, actions: Ints) -> Ints:
        """Return the columns of the table that `actions` stand for in `states`, all with shape (n,).

        Raises `PlayError` if an action is not allowed.
        """
        if actions.dtype.kind not in "iu" or not ((actions >= 0) & (actions < self._width)).all():
            raise PlayError(f"an action must be an integer from 0 to {self._width - 1}, not {actions}")
        if not self._by_move:
            return actions
        matches = self.mdp.move_ids[states] == actions[:, None]
        if not matches.any(axis=1).all():
            fault = matches.any(axis=1).argmin()
            raise PlayError(f"action {actions[fault]} is not legal in state {states[fault]}: see action_mask")
        return np.asarray(matches.argmax(axis=1))

    def _place(self, which: Any, states: Any = 0, clocks: Any = 0, last_moves: Any = -1) -> None:
        """Put some episodes in the given states; by default, at the start."""
        if not np.all((np.asarray(states) >= 0) & (np.asarray(states) < self.mdp.num_states)):
            raise InputError(f"a state must be from 0 to {self.mdp.num_states - 1}, not {states}")
        self._states[which], self._clocks[which], self._last_moves[which] = states, clocks, last_moves
        self._over[which] = False

    def _advance(self, which: Ints, actions: Ints, rng: np.random.Generator) -> tuple[Floats, Bools, Bools]:
        """Step some episodes. The table has no row for the end of one, so that is seen as its last state."""
        mdp, states = self.mdp, self._states[which]
        columns = self.columns(states, actions)
        if self._sticky:
            repeats = mdp.move_ids[states] == self._last_moves[which, None]
            sticks = repeats.any(axis=1) & (rng.random(len(which)) < self._sticky)
            columns = np.where(sticks, repeats.argmax(axis=1), columns)
        arrivals, rewards = mdp.sample(states, columns, rng)
        ended = arrivals == END
        self._states[which] = np.where(ended, states, arrivals)
        self._last_moves[which] = mdp.move_ids[states, columns]
        self._clocks[which] += 1
        cut = ~ended & (self._clocks[which] >= (mdp.horizon or np.inf))
        self._over[which] = ended | cut
        return rewards, ended, cut


class TableEnv(gymnasium.Env):
    """One episode of an MDP at a time. The arguments and errors are those of `TableVectorEnv`."""

    metadata = _METADATA

    def __init__(
        self,
        mdp: MDP,
        *,
        sticky: float = 0.0,
        actions: str = "slots",
        observe: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.mdp, self.render_mode = mdp, render_mode
        self._episode = TableVectorEnv(
            mdp, 1, sticky=sticky, actions=actions, observe=observe, render_mode=render_mode
        )
        self.observation_space = self._episode.single_observation_space
        self.action_space = self._episode.single_action_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        """Start an episode in state 0, and return its observation and `{"state": 0}`. `options` is not used."""
        super().reset(seed=seed)
        return self.set_state(0), {"state": 0}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take an action.

        Args:
            action: A column of the table, or with `actions="moves"` the number of a legal move.

        Returns:
            The observation, the reward, whether the episode has terminated, whether it is truncated at the
            horizon, and a dictionary with the number of the "state". An ended episode is seen in its last state.

        Raises:
            PlayError: If the action is not allowed, or no episode is under way.
        """
        if self._episode._over[0]:
            raise PlayError("no episode is under way: call reset or set_state")
        if np.size(action) != 1:
            raise PlayError(f"expected one action, not {action!r}")
        reward, ended, cut = self._episode._advance(np.zeros(1, int), np.reshape(action, 1), self.np_random)
        info = {"state": self.get_state()[0]}
        return self._observation(), float(reward[0]), bool(ended[0]), bool(cut[0]), info

    def render(self) -> Any:
        """Return the state in the form that `render_mode` names, or None if there is no mode."""
        return (self._episode.render() or [None])[0]

    def get_state(self) -> tuple[int, int, int]:
        """Return the arguments of `set_state` that come back to this point."""
        return int(self._episode._states[0]), int(self._episode._clocks[0]), int(self._episode._last_moves[0])

    def set_state(self, state: int, steps: int = 0, last_move: int = -1) -> dict[str, Any]:
        """Go to `state`, as if after so many `steps` and with `last_move` ready to stick, and observe it.

        Raises `InputError` if the MDP has no such state.
        """
        self._episode._place(0, checked("state", state, int), steps, last_move)
        return self._observation()

    def action_masks(self) -> Bools:
        """Return whether each action is legal now, as sb3-contrib's maskable learners ask for it."""
        return np.asarray(self._observation()["action_mask"], np.bool_)

    def _observation(self) -> dict[str, Any]:
        return {key: batch[0] for key, batch in self._episode.observe(self._episode._states).items()}
