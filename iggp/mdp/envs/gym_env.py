"""Gymnasium environments for any table, one episode at a time or many abreast.

    env = TableEnv(iggp.mdp.load("tictactoe.npz"), sticky=0.25)
    observation, info = env.reset(seed=0)
    env.step(env.action_space.sample(observation["action_mask"]))

An observation is a dictionary. Its "observation" is a game's facts as 0s and 1s, or else the state's number;
`observe` picks "facts", "planes", "state" or "screen". Its "action_mask" marks the real actions.

With `actions="slots"`, an action is a column of the table, so any will do: one outside the mask is a copy of
one inside. With `actions="moves"`, an action is the same move in every state, and an illegal one is an error.

With `render_mode="ansi"`, `render` draws a game's state or else gives its number. "rgb_array" gives the screen.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gdl import Board, PlayError, find_board, term
from gdl.jit import kernel
from iggp.mdp.registry import look_up
from iggp.mdp.solving.sticky import check_stickiness
from iggp.mdp.table import END, MDP
from iggp.runtime.arrays import Bools, Floats, Ints
from iggp.runtime.errors import InputError, require, unknown
from iggp.runtime.options import Count, checked
from iggp.runtime.sampling import draw

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", "gym")

_METADATA = {"render_modes": ["ansi", "rgb_array"], "render_fps": 2}
_STATE, _STEPS, _LAST_MOVE, _STATUS = range(4)  # the columns of an array of episodes
_UNDER_WAY, _TERMINATED, _TRUNCATED = range(3)
_Tables = tuple[Ints, Floats, Floats, Ints, int]  # an MDP's outcomes and move_ids, and its horizon or 0


class TableVectorEnv(gymnasium.vector.VectorEnv):
    """Many episodes of an MDP, stepped by array operations. One that has ended starts again at the next step.

    Args:
        mdp: The MDP. An episode is truncated at its horizon, if it has one.
        num_envs: The number of episodes.
        sticky: The probability that the last move is played again in place of the chosen one.
        actions: "slots" for the columns of the table, or "moves" for the same move in every state.
        observe: "facts", "planes" of a board, "state" or "screen". By default it is the facts, if the MDP has any.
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
        self._tables = *mdp.outcomes, mdp.move_ids, mdp.horizon or 0
        self._episodes = np.tile([0, 0, 0, _TERMINATED], (num_envs, 1))
        self._states, self._status = self._episodes[:, _STATE], self._episodes[:, _STATUS]
        spaces = gymnasium.spaces
        seen: dict[str, Any] = {"state": spaces.Discrete(mdp.num_states)}
        if mdp.labels and mdp.labels.facts:
            seen["facts"] = spaces.MultiBinary(len(mdp.labels.facts))
        if observe == "planes" and self._board:
            seen["planes"] = spaces.MultiBinary(
                (len(self._board.layers), len(self._board.rows), len(self._board.columns))
            )
        if mdp.screens:
            seen["screen"] = spaces.Box(0, 255, mdp.screens.images.shape[1:], np.uint8)
        self._view = observe or ("facts" if "facts" in seen else "state")
        space, mask = look_up("observation for this MDP", self._view, seen), spaces.MultiBinary(self._width)
        self.single_observation_space = spaces.Dict(observation=space, action_mask=mask)
        self.single_action_space = spaces.Discrete(self._width)
        self.observation_space = gymnasium.vector.utils.batch_space(self.single_observation_space, num_envs)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        """Start the episodes again in state 0.

        Args:
            seed: What decides all random draws from now on, or None to go on with the present ones.
            options: If it has a "reset_mask" of Booleans with shape (num_envs,), only the marked ones start again.

        Returns:
            The observations of all the episodes, and an empty dictionary.

        Raises:
            InputError: If the mask is not Boolean, or has another shape.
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
        over, live = self._status != _UNDER_WAY, np.flatnonzero(self._status == _UNDER_WAY)
        columns = self.columns(self._states[live], np.asarray(actions)[live]).astype(np.int64)
        sticks = (
            self.np_random.random(len(live)) < self._sticky if self._sticky else np.zeros(len(live), bool)
        )
        uniforms = (np.zeros if self.mdp.probabilities is None else self.np_random.random)(len(live))
        rewards = _advance_all(self._tables, self._episodes, live, columns, sticks, uniforms)
        self._place(over)
        return (
            self.observe(self._states),
            rewards,
            self._status == _TERMINATED,
            self._status == _TRUNCATED,
            {},
        )

    def render(self) -> tuple[Any, ...] | None:
        """Return each episode's state in the form that `render_mode` names, or None if there is no mode."""
        mdp, states = self.mdp, self._states.tolist()
        if self.render_mode == "rgb_array" and mdp.screens:
            return tuple(mdp.screens.images[mdp.screens.mapping[states]])
        if self.render_mode == "ansi":
            as_text = self._board.draw if self._board else "\n".join
            return tuple(as_text(mdp.state(state)) if mdp.labels else f"state {state}" for state in states)
        return None

    def set_state(self, states: Any, steps: Any = 0, last_moves: Any = -1) -> dict[str, Any]:
        """Put the episodes in any states. Each argument is one value for all episodes, or an array with one for each.

        Args:
            states: The numbers of the states.
            steps: How many steps of the horizon count as taken.
            last_moves: The moves that sticky actions would repeat, as in `mdp.move_ids`, or -1 for none.

        Returns:
            The observations.

        Raises:
            InputError: If the MDP has no such state.
        """
        self._place(slice(None), states, steps, last_moves)
        return self.observe(self._states)

    def observe(self, states: Any) -> dict[str, Any]:
        """Observe some states, without moving any episode.

        Args:
            states: The number of one state, or an array of shape (n,).

        Returns:
            A dictionary of "observation" and "action_mask", with a row for each state if an array was given.
        """
        mdp = self.mdp
        if self._by_move:
            masks = np.zeros((*np.shape(states), self._width), np.int8)
            masks[(np.arange(len(masks))[:, None],) * (masks.ndim - 1) + (mdp.move_ids[states],)] = 1
        else:
            masks = mdp.legal[states].astype(np.int8)
        if self._view in ("facts", "planes") and mdp.labels:
            seen: Any = mdp.labels.features(states).view(np.int8)
            seen = self._board.planes(seen) if self._view == "planes" and self._board else seen
        elif self._view == "screen" and mdp.screens:
            seen = mdp.screens.images.take(mdp.screens.mapping[states], axis=0)
        else:
            seen = np.array(states, np.int64)[()]
        return {"observation": seen, "action_mask": masks}

    def columns(self, states: Ints, actions: Ints) -> Ints:
        """Convert actions of this environment into columns of the table.

        Args:
            states: The numbers of n states, with shape (n,).
            actions: An action for each state.

        Returns:
            The columns, with shape (n,).

        Raises:
            PlayError: If an action is not allowed.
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

    @cached_property
    def _board(self) -> Board | None:
        labels = self.mdp.labels
        return find_board(list(map(term, labels.facts)), self.mdp.state(0)) if labels else None

    def _place(self, which: Any, states: Any = 0, clocks: Any = 0, last_moves: Any = -1) -> None:
        """Put some episodes in the given states; by default, at the start."""
        if not np.all((np.asarray(states) >= 0) & (np.asarray(states) < self.mdp.num_states)):
            raise InputError(f"a state must be from 0 to {self.mdp.num_states - 1}, not {states}")
        for column, values in enumerate((states, clocks, last_moves, _UNDER_WAY)):
            self._episodes[which, column] = values


class TableEnv(gymnasium.Env):
    """A Gymnasium environment that plays one episode of a tabular MDP at a time.

    Args:
        mdp: The MDP. An episode is truncated at its horizon, if it has one.
        sticky: The probability that the last move is played again in place of the chosen one.
        actions: "slots" if an action is a column of the table, or "moves" if it is the same move in every state.
        observe: "facts", "planes" of a board, "state" or "screen". By default it is the facts, if the MDP has any.
        render_mode: "ansi", "rgb_array" or None.

    Raises:
        InputError: If an option is wrong, or the MDP lacks the facts or the screens that it asks for.
    """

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
        """Start an episode in state 0.

        Args:
            seed: What decides all random draws from now on, or None to go on with the present ones.
            options: It is ignored.

        Returns:
            The observation, and `{"state": 0}`.
        """
        super().reset(seed=seed)
        self._episode._episodes[0] = 0, 0, -1, _UNDER_WAY
        return self._episode.observe(0), {"state": 0}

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
        env, random = self._episode, self.np_random.random
        state, _, _, status = env._episodes[0].tolist()
        if status != _UNDER_WAY:
            raise PlayError("no episode is under way: call reset or set_state")
        allowed = self.mdp.move_ids[state].tolist() if env._by_move else range(env._width)
        if isinstance(action, (int, np.integer)) and int(action) in allowed:
            column = allowed.index(int(action))
        elif np.size(action) == 1:
            column = int(env.columns(env._states, np.reshape(action, 1))[0])
        else:
            raise PlayError(f"expected one action, not {action!r}")
        sticks = env._sticky > 0 and random() < env._sticky
        uniform = 0.0 if self.mdp.probabilities is None else random()
        reward, state, status = _advance(env._tables, env._episodes, 0, column, sticks, uniform)
        return env.observe(state), reward, status == _TERMINATED, status == _TRUNCATED, {"state": state}

    def render(self) -> Any:
        """Return the state in the form that `render_mode` names, or None if there is no mode."""
        return (self._episode.render() or [None])[0]

    def get_state(self) -> tuple[int, int, int]:
        """Return the arguments of `set_state` that come back to this point."""
        state, steps, last_move, _ = self._episode._episodes[0].tolist()
        return state, steps, last_move

    def set_state(self, state: int, steps: int = 0, last_move: int = -1) -> dict[str, Any]:
        """Go to any state, or back to a point that `get_state` returned.

        Args:
            state: The number of the state.
            steps: How many steps of the horizon count as taken.
            last_move: The move that sticky actions would repeat, as in `mdp.move_ids`, or -1 for none.

        Returns:
            The observation of that state.

        Raises:
            InputError: If the MDP has no such state.
        """
        self._episode._place(0, checked("state", state, int), steps, last_move)
        return self._episode.observe(state)

    def action_masks(self) -> Bools:
        """Return whether each action is legal now, as sb3-contrib's maskable learners ask for it."""
        return np.asarray(self._episode.observe(self.get_state()[0])["action_mask"], np.bool_)


@kernel
def _advance(
    tables: _Tables, episodes: Ints, index: int, column: int, sticks: bool, uniform: float
) -> tuple[float, int, int]:
    """Step one of some episodes, and return its reward, state and status. `uniform` chooses the outcome.

    The table has no row for the end of an episode, so that is seen as its last state.
    """
    (arrivals, rewards, probabilities, move_ids, horizon), episode = tables, episodes[index]
    state = episode[_STATE]
    for repeat in range(move_ids.shape[1] * sticks - 1, -1, -1):
        if move_ids[state, repeat] == episode[_LAST_MOVE]:
            column = repeat
    weights = probabilities[state, column]
    outcome = state, column, draw(weights, uniform * weights.sum())
    episode[_STEPS] += 1
    episode[_LAST_MOVE] = move_ids[state, column]
    if arrivals[outcome] == END:
        episode[_STATUS] = _TERMINATED
    else:
        episode[_STATE] = arrivals[outcome]
        episode[_STATUS] = _TRUNCATED if 0 < horizon <= episode[_STEPS] else _UNDER_WAY
    return rewards[outcome], episode[_STATE], episode[_STATUS]


@kernel
def _advance_all(
    tables: _Tables, episodes: Ints, live: Ints, columns: Ints, sticks: Bools, uniforms: Floats
) -> Floats:
    """Step the `live` episodes, for each of which the last three arrays have an entry, and return all the rewards."""
    paid = np.zeros(len(episodes))
    for at, index in enumerate(live):
        paid[index] = _advance(tables, episodes, index, columns[at], sticks[at], uniforms[at])[0]
    return paid
