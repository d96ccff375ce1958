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
from iggp.mdp.solving.sticky import check_stickiness
from iggp.mdp.table import END, MDP
from iggp.runtime.errors import InputError, require, unknown

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", "gym")

_METADATA = {"render_modes": ["ansi", "rgb_array"], "render_fps": 2}


class _Table:
    """The episodes of either environment, each an entry of `states`, `clocks` and `last_moves`."""

    def __init__(
        self, mdp: MDP, count: int, sticky: float, actions: str, observe: str | None, render_mode: str | None
    ) -> None:
        check_stickiness(sticky)
        modes = ["ansi", "rgb_array"] if mdp.screens else ["ansi"]
        if render_mode is not None and render_mode not in modes:
            raise unknown("render mode for this MDP", render_mode, modes)
        self.render_mode = render_mode
        if actions not in ("slots", "moves"):
            raise unknown("kind of action", actions, ("slots", "moves"))
        self.mdp, self.sticky, self.by_move = mdp, sticky, actions == "moves"
        self.states, self.clocks, self.last_moves = np.zeros((3, count), np.int64)
        self.over = np.ones(count, np.bool_)
        spaces = gymnasium.spaces
        seen: dict[str, Any] = {"state": spaces.Discrete(mdp.num_states)}
        if mdp.labels and mdp.labels.facts:
            seen["facts"] = spaces.MultiBinary(len(mdp.labels.facts))
        if mdp.screens:
            seen["screen"] = spaces.Box(0, 255, mdp.screens.images.shape[1:], np.uint8)
        self.view = observe or ("facts" if "facts" in seen else "state")
        if self.view not in seen:
            raise unknown("observation for this MDP", self.view, seen)
        self.width = mdp.num_moves if self.by_move else mdp.num_actions
        self.observation_space = spaces.Dict(
            observation=seen[self.view], action_mask=spaces.MultiBinary(self.width)
        )

    def place(self, which: Any, states: Any = 0, clocks: Any = 0, last_moves: Any = -1) -> None:
        """Put some episodes in the given states; by default, at the start."""
        if not np.all((np.asarray(states) >= 0) & (np.asarray(states) < self.mdp.num_states)):
            raise InputError(f"a state must be from 0 to {self.mdp.num_states - 1}, not {states}")
        self.states[which], self.clocks[which], self.last_moves[which] = states, clocks, last_moves
        self.over[which] = False

    def observe(self, states: Ints) -> dict[str, Any]:
        mdp, masks = self.mdp, np.zeros((len(states), self.width), np.int8)
        if self.by_move:
            masks[np.arange(len(states))[:, None], mdp.move_ids[states]] = 1
        else:
            masks[:] = mdp.legal[states]
        seen = states.copy()
        if self.view == "facts" and mdp.labels:
            seen = mdp.labels.features(states).view(np.int8)
        elif self.view == "screen" and mdp.screens:
            seen = mdp.screens.images[mdp.screens.mapping[states]]
        return {"observation": seen, "action_mask": masks}

    def render(self, episode: int) -> Any:
        """One episode's state as text or as an image, or None without a render mode."""
        mdp, state = self.mdp, int(self.states[episode])
        if self.render_mode == "rgb_array" and mdp.screens:
            return mdp.screens.images[mdp.screens.mapping[state]].copy()
        if self.render_mode == "ansi":
            return "\n".join(mdp.state(state)) if mdp.labels else f"state {state}"
        return None

    def slots(self, states: Ints, actions: Ints) -> Ints:
        """The columns of the table that the actions stand for."""
        if actions.dtype.kind not in "iu" or not ((actions >= 0) & (actions < self.width)).all():
            raise PlayError(f"an action must be an integer from 0 to {self.width - 1}, not {actions}")
        if not self.by_move:
            return actions
        matches = self.mdp.move_ids[states] == actions[:, None]
        if not matches.any(axis=1).all():
            fault = matches.any(axis=1).argmin()
            raise PlayError(f"action {actions[fault]} is not legal in state {states[fault]}: see action_mask")
        return np.asarray(matches.argmax(axis=1))

    def advance(self, which: Ints, actions: Ints, rng: np.random.Generator) -> tuple[Floats, Bools, Bools]:
        """Step some episodes. The table has no row for the end of one, so that is seen as its last state."""
        mdp, states = self.mdp, self.states[which]
        slots = self.slots(states, actions)
        if self.sticky:
            repeats = mdp.move_ids[states] == self.last_moves[which, None]
            sticks = repeats.any(axis=1) & (rng.random(len(which)) < self.sticky)
            slots = np.where(sticks, repeats.argmax(axis=1), slots)
        arrivals, rewards = mdp.sample(states, slots, rng)
        ended = arrivals == END
        self.states[which], self.last_moves[which] = (
            np.where(ended, states, arrivals),
            mdp.move_ids[states, slots],
        )
        self.clocks[which] += 1
        cut = ~ended & (self.clocks[which] >= (mdp.horizon or np.inf))
        self.over[which] = ended | cut
        return rewards, ended, cut


class TableEnv(gymnasium.Env):
    """One episode at a time. It is truncated at the MDP's horizon, if it has one."""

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
        self.table = _Table(mdp, 1, sticky, actions, observe, render_mode)
        self.observation_space = self.table.observation_space
        self.action_space = gymnasium.spaces.Discrete(self.table.width)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        super().reset(seed=seed)
        return self.set_state(0), {"state": 0}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Act: the observation, the reward, whether the episode has terminated or is truncated, and the state.

        Raises `gdl.PlayError` if the action is not allowed, or no episode is under way.
        """
        if self.table.over[0]:
            raise PlayError("no episode is under way: call reset or set_state")
        rewards, ended, cut = self.table.advance(np.zeros(1, np.int64), np.reshape(action, 1), self.np_random)
        return (
            self._observation(),
            float(rewards[0]),
            bool(ended[0]),
            bool(cut[0]),
            {"state": self.get_state()[0]},
        )

    def render(self) -> Any:
        """The state in the form that `render_mode` names."""
        return self.table.render(0)

    def get_state(self) -> tuple[int, int, int]:
        """The arguments of `set_state` that come back to this point."""
        return int(self.table.states[0]), int(self.table.clocks[0]), int(self.table.last_moves[0])

    def set_state(self, state: int, steps: int = 0, last_move: int = -1) -> dict[str, Any]:
        """Go to a state, as if after some steps and with some move to stick, and observe it."""
        self.table.place(0, state, steps, last_move)
        return self._observation()

    def action_masks(self) -> Bools:
        return np.asarray(self._observation()["action_mask"], np.bool_)

    def _observation(self) -> dict[str, Any]:
        return {key: batch[0] for key, batch in self.table.observe(self.table.states).items()}


class TableVectorEnv(gymnasium.vector.VectorEnv):
    """Many episodes, stepped by array operations. One that has ended starts again at the next step."""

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
        if num_envs < 1:
            raise InputError(f"num_envs is {num_envs}, but must be at least 1")
        self.mdp, self.num_envs, self.render_mode = mdp, num_envs, render_mode
        self.table = _Table(mdp, num_envs, sticky, actions, observe, render_mode)
        self.single_observation_space = self.table.observation_space
        self.single_action_space = gymnasium.spaces.Discrete(self.table.width)
        self.observation_space = gymnasium.vector.utils.batch_space(self.single_observation_space, num_envs)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        """Start every episode again, or only those that `options["reset_mask"]` marks, and observe them all.

        Raises `InputError` unless the mask is Boolean, with shape (num_envs,).
        """
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise InputError(
                f"reset_mask must be {self.num_envs} Booleans, not {mask.dtype} of shape {mask.shape}"
            )
        super().reset(seed=seed)
        self.table.place(mask)
        return self.table.observe(self.table.states), {}

    def render(self) -> tuple[Any, ...] | None:
        """Each episode's state in the form that `render_mode` names."""
        return tuple(map(self.table.render, range(self.num_envs))) if self.render_mode else None

    def step(self, actions: Any) -> tuple[dict[str, Any], Floats, Bools, Bools, dict[str, Any]]:
        if np.shape(actions) != (self.num_envs,):
            raise PlayError(f"expected {self.num_envs} actions, not an array of shape {np.shape(actions)}")
        over, live = self.table.over.copy(), np.flatnonzero(~self.table.over)
        rewards, (ended, cut) = np.zeros(self.num_envs), np.zeros((2, self.num_envs), np.bool_)
        rewards[live], ended[live], cut[live] = self.table.advance(
            live, np.asarray(actions)[live], self.np_random
        )
        self.table.place(over)
        return self.table.observe(self.table.states), rewards, ended, cut, {}

    def set_state(self, states: Any, steps: Any = 0, last_moves: Any = -1) -> dict[str, Any]:
        """As for `TableEnv`, with one value for all episodes or one for each."""
        self.table.place(slice(None), states, steps, last_moves)
        return self.table.observe(self.table.states)
