"""A Gymnasium vector environment in which an agent plays one role of a game, against a player or against itself.

    env = GameVectorEnv(iggp.game("connect_four"), 256, opponent="random")
    observations, info = env.reset(seed=0)
    env.step(env.action_space.sample(tuple(observations["action_mask"])))

It plays the rules, so the game need not be small. Action i of a role is `env.moves[role][i]`. The agent is not asked
for a move that is its only one. Its reward is its goal value, paid at the end.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from gdl import Game, PlayError, Term
from iggp.catalogue import lookup
from iggp.mdp.envs.policy_player import Encoding, Policy, PolicyPlayer
from iggp.play.observations import Observer
from iggp.play.players import Player
from iggp.play.registry import PlayerSpec, player
from iggp.play.roles import agent, deciding
from iggp.runtime import seeds
from iggp.runtime.arrays import Bools, Floats, Ints
from iggp.runtime.errors import InputError, require
from iggp.runtime.options import Count, checked

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", "gym")

SELF = "self"
_MOST_PASSES = 100  # in a row, after which the agent is asked for one, so that a step always ends


class GameVectorEnv(gymnasium.vector.VectorEnv):
    """Many games at once. One that ends starts again in the same step, with its last observation under "final_obs".

    An observation is a dictionary of "observation" and "action_mask". If the agent plays several roles, "role" marks
    which, and the other two are padded with zeros to the widest of them.

    Args:
        game: A game, its name, or the path of its rules.
        num_envs: The number of games.
        role: The agent's role, or several, which the games take in turn. By default it is the first that is not
            chance, and in self-play all of them.
        opponent: Who plays the other roles: a player as `iggp.player` takes it, or "self" for `policy`.
        observe: "facts", or "planes" for a game whose facts form a board.
        max_steps: The number of joint moves after which a game is truncated, or None for no limit.
        render_mode: "ansi" or None.

    Raises:
        InputError: If an option is wrong, or the opponent may not play a game with hidden information.
        LimitError: If the game's facts or moves are too many to number.
    """

    metadata = {  # noqa: RUF012
        "render_modes": ["ansi"],
        "render_fps": 2,
        "autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP,
    }

    def __init__(
        self,
        game: Game | str | Path,
        num_envs: int,
        *,
        role: str | Sequence[str] | None = None,
        opponent: PlayerSpec = "random",
        observe: str = "facts",
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        checked("num_envs", num_envs, Count), checked("render_mode", render_mode, Literal["ansi", None])
        game = lookup.loaded(game)
        self.game, self.num_envs, self.render_mode = game, num_envs, render_mode
        self._games, players = game.vector(num_envs, max_steps=max_steps), deciding(game)
        self.opponent, self._is_ours = (
            None if opponent == SELF else player(opponent),
            not isinstance(opponent, Player),
        )
        if self.opponent and len(players) > 1:
            self.opponent.check(game)
        self.policy: Policy | None = None
        """In self-play, the function from a batch of observations to their actions that plays the other roles."""
        names = [role] if isinstance(role, str) else role or players[: 1 if self.opponent else None]
        self.roles = [agent(game, name) for name in names]
        """Game i has the agent in `roles[i % len(roles)]`."""
        self._shown = list(dict.fromkeys(self.roles if self.opponent else players))
        self._places = np.resize([game.roles.index(each) for each in self.roles], num_envs)
        self._observers = {each: Observer(game, each, num_envs, observe) for each in self._shown}
        self.facts, self.moves = self._games.facts, self._games.moves
        self.features = {each: observer.features for each, observer in self._observers.items()}
        """For each role, what each entry of a flat observation says. These are `facts`, unless the state is hidden."""
        self._encoding = Encoding(game, self._shown, observe)
        spaces = gymnasium.spaces
        self.single_observation_space = spaces.Dict(
            {
                key: spaces.MultiBinary(shape if len(shape) > 1 else shape[0])
                for key, shape in self._encoding.shapes.items()
            }
        )
        self.single_action_space = spaces.Discrete(*self._encoding.shapes["action_mask"])
        self.observation_space = gymnasium.vector.utils.batch_space(self.single_observation_space, num_envs)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, num_envs)
        self._endings, self._is_under_way = _Endings(num_envs, self._encoding), False

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        """Start the games again, and play on until the agent has a choice in each.

        Args:
            seed: What decides all random draws from now on, or None to go on with the present ones.
            options: If it has a "reset_mask" of Booleans with shape (num_envs,), only the marked ones start again.

        Returns:
            The observations of all the games, and an empty dictionary.

        Raises:
            InputError: If the opponent must move first in self-play, and `policy` is not set yet.
        """
        super().reset(seed=seed)
        if seed is not None or not self._is_under_way:
            seed = int(self.np_random.integers(2**32))
            if self.opponent and self._is_ours:
                self.opponent.random = seeds.generator(seed, "opponent")
        mask = np.array((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        self._now, self._is_under_way = self._games.reset(seed=seed, where=mask), True
        self._endings.is_waiting[mask] = False
        for observer in self._observers.values():
            observer.memory[mask] = False
        self._pass(mask)
        return self._observations(self._now.observation), {}

    def step(self, actions: Any) -> tuple[dict[str, Any], Floats, Bools, Bools, dict[str, Any]]:
        """Make the agent's move in each game, and play on until it has a choice again.

        Args:
            actions: Integers, of shape (num_envs,).

        Returns:
            The observations; the rewards, and whether each game has terminated and whether it is truncated, all of
            shape (num_envs,); and a dictionary with the last observations of the games that ended.

        Raises:
            PlayError: If an action is not legal, or as `gdl.VectorGame.step` does.
        """
        chosen = np.asarray(actions)
        if not self._is_under_way:
            raise PlayError("no games are under way: call reset")
        if chosen.shape != (self.num_envs,) or chosen.dtype.kind not in "iu":
            raise PlayError(f"expected {self.num_envs} integers, not {chosen.dtype} of shape {chosen.shape}")
        endings = self._endings
        asked = ~endings.is_waiting
        self._advance(asked, chosen)
        self._pass(~endings.is_waiting)
        ended, result = endings.is_waiting.copy(), endings.report()
        self._pass(ended)
        return self._observations(self._now.observation), *result

    def render(self) -> tuple[str, ...] | None:
        """Return each game's whole state as text, or None if there is no `render_mode`."""
        return (
            tuple(self.game.draw(self._games.state(row)) for row in self._now.observation)
            if self.render_mode
            else None
        )

    def as_player(self, policy: Policy, *, name: str = "agent") -> Player:
        """Make a player of a policy that was trained in an environment with the same game and options.

        Args:
            policy: A function from a batch of n observations to their actions, which are integers of shape (n,).
            name: What results call the player.

        Returns:
            A player for matches, or to be an opponent. It plays only the roles that this environment observes, and
            raises `InputError` in any other role or game, and `PlayError` if the policy chooses an illegal action.

        Raises:
            InputError: If `policy` is not a function.
        """
        if not callable(policy):
            raise InputError(f"the policy must be a function of observations, not a {type(policy).__name__}")
        return PolicyPlayer(policy, self._encoding, name)

    def _pass(self, games: Bools) -> None:
        """Play on in some games while the agent has only one move. One that ends waits to be reported."""
        for _ in range(_MOST_PASSES):
            games = games & ~self._endings.is_waiting
            for role in self._shown:
                has_choice = np.count_nonzero(self._now.legal[role], axis=1) > 1
                games &= ~(has_choice & (self._places == self.game.roles.index(role)))
            if not games.any():
                return
            self._advance(games, None)

    def _advance(self, games: Bools, chosen: Ints | None) -> None:
        """Make a joint move in some games. The agent makes the `chosen` moves, or else its only ones."""
        now, roles = self._now, self.game.roles
        joint = np.zeros((self.num_envs, len(roles)), np.int64)
        is_choice = np.zeros(joint.shape, np.bool_)
        for place, role in enumerate(roles):
            if role != self.game.chance:
                is_own, legal = self._places == place, now.legal[role]
                is_choice[:, place] = games & (np.count_nonzero(legal, axis=1) > 1)
                joint[:, place] = (
                    legal.argmax(axis=1) if chosen is None else np.where(is_own, chosen, legal.argmax(axis=1))
                )
                if len(rows := np.flatnonzero(is_choice[:, place] & ~is_own)):
                    joint[rows, place] = self._replies(role, rows)
        self._now = now = self._games.step(joint, where=games)
        ended = now.terminated | now.truncated
        for role, observer in self._observers.items():
            place = roles.index(role)
            observer.remember(games, is_choice[:, place], joint[:, place], now.percepts.get(role))
        if ended.any():
            last = self._observations(self._games.final_observation(), ended)
            self._endings.add(ended, now.rewards[ended, self._places[ended]], now.terminated[ended], last)
            for observer in self._observers.values():
                observer.memory[ended] = False

    def _replies(self, role: Term, rows: Ints) -> Any:
        """The opponent's actions for a role in some games."""
        now = self._now
        if self.opponent:
            return self.opponent.choose_actions(self.game, now.observation[rows], now.legal[role][rows], role)
        if self.policy is None:
            raise InputError("self-play needs the agent's policy: set `policy`, or call `play_against`")
        places = np.full(self.num_envs, self.game.roles.index(role))
        return self.policy(self._observations(now.observation, rows, places))

    def _observations(
        self, facts: Bools, games: Any = slice(None), places: Ints | None = None
    ) -> dict[str, Any]:
        """What the roles in some `places`, by default the agent's, observe of some games, given the `facts` of all."""
        indices, owners = np.arange(self.num_envs)[games], (self._places if places is None else places)[games]
        batch = self._encoding.blank(len(indices))
        for role, observer in self._observers.items():
            rows = np.flatnonzero(owners == self.game.roles.index(role))
            seen, legal = observer.observe(facts, indices[rows]), self._now.legal[role][indices[rows]]
            self._encoding.fill(batch, rows, role, seen, legal)
        return batch


class _Endings:
    """The games that have ended since the last report.

    A game can end before the agent has had a choice. It is then reported by the next step, whose action it ignores.
    """

    def __init__(self, count: int, encoding: Encoding) -> None:
        self.is_waiting, self._terminated = np.zeros((2, count), np.bool_)
        self._rewards = np.zeros(count)
        self._last = encoding.blank(count)

    def add(self, games: Bools, rewards: Any, terminated: Bools, last: dict[str, Any]) -> None:
        self.is_waiting[games], self._rewards[games], self._terminated[games] = True, rewards, terminated
        for key in last.keys() - {"action_mask"}:  # no move is legal in a game that has ended
            self._last[key][games] = last[key]

    def report(self) -> tuple[Floats, Bools, Bools, dict[str, Any]]:
        """Return the last four results of a step, and forget the games."""
        ended, info = self.is_waiting.copy(), {}
        self.is_waiting[:] = False
        if ended.any():
            rows = zip(*(each[ended] for each in self._last.values()), strict=True)
            last = np.full(len(ended), None, object)
            last[ended] = [dict(zip(self._last, row, strict=True)) for row in rows]
            info = {"final_obs": last, "_final_obs": ended, "final_info": {}, "_final_info": ended.copy()}
        return self._rewards * ended, ended & self._terminated, ended & ~self._terminated, info
