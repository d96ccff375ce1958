"""PettingZoo environments for any GDL game. They play the rules, so the game need not be small.

    env = GameEnv(iggp.game("tictactoe"))
    observations, infos = env.reset(seed=0)
    env.step({role: env.action_space(role).sample(observations[role]["action_mask"]) for role in env.agents})

Each player is an agent, and all move at every step, as in GDL: one that has to wait has a single legal move.
Action i of a role is `env.moves[role][i]`, and entry i of an observation says whether `env.facts[i]` holds. With
hidden information an observation holds only what its role knows, and `env.features[role]` says what that is.
The reward is the role's goal value, paid at the end. A role named `random` is no agent: the environment draws
its move uniformly at each step.
"""

from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

import gdl
from gdl import PlayError
from iggp.catalogue import lookup
from iggp.play.observations import Observer
from iggp.play.roles import deciding
from iggp.runtime.errors import require
from iggp.runtime.options import Count, checked

if TYPE_CHECKING:
    import gymnasium
    import pettingzoo
    from pettingzoo.utils import conversions
else:
    gymnasium, pettingzoo = require("gymnasium", "gym"), require("pettingzoo", "gym")
    conversions = require("pettingzoo.utils.conversions", "gym")

_INTEGERS, _BYTE = (int, np.integer), np.dtype(np.int8)


class GameEnv(pettingzoo.ParallelEnv):  # type: ignore[misc]
    """A game in PettingZoo's parallel API. One with several start states draws one at each reset.

    Args:
        game: A game, its name, or the path of its rules.
        max_steps: The number of steps after which a game is truncated, or None for no limit.
        observe: "facts", or "planes" for a game whose facts form a board.
        render_mode: "ansi" or None.

    Raises:
        InputError: If an option is wrong.
        LimitError: If the game's facts or moves are too many to number.
    """

    def __init__(
        self,
        game: gdl.Game | str | Path,
        *,
        max_steps: int | None = None,
        observe: str = "facts",
        render_mode: str | None = None,
    ) -> None:
        checked("max_steps", max_steps, Count | None)
        checked("render_mode", render_mode, Literal["ansi", None])
        game = lookup.loaded(game)
        self.game, self.max_steps, self.render_mode = game, max_steps, render_mode
        self.metadata = {"name": "gdl_v0", "render_modes": ["ansi"], "is_parallelizable": True}
        self._facts, moves, self._percepts = game.reasoner.numbering
        self._moves: dict[Any, gdl.Columns] = {str(role): moves[role] for role in deciding(game)}
        self._observers = {role: Observer(game, game.term(role), 1, observe) for role in self._moves}
        self._is_plain = observe == "facts" and not game.has_percepts
        self.possible_agents = list(self._moves)
        self.agents: list[str] = []
        self.facts, self.moves = (
            self._facts.terms,
            {role: own.terms for role, own in self._moves.items()},
        )
        self.features = {role: observer.features for role, observer in self._observers.items()}
        """For each agent, what each entry of a flat observation says. These are `facts`, unless the state is hidden."""
        spaces = gymnasium.spaces
        self.state_space = spaces.Box(0, 1, (len(self.facts),), np.int8)
        self.action_spaces = {role: spaces.Discrete(len(own)) for role, own in self.moves.items()}
        self.observation_spaces = {
            role: spaces.Dict(
                observation=spaces.Box(0, 1, observer.shape, np.int8),
                action_mask=spaces.Box(0, 1, (len(self._moves[role]),), np.int8),
            )
            for role, observer in self._observers.items()
        }
        self.game_state, self._steps, self._rng = game.initial, 0, np.random.default_rng()

    def observation_space(self, agent: str) -> Any:
        """Return an agent's space of `observation`, and of `action_mask`, which has the shape (its moves,)."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        """Return an agent's discrete space, which has an action for each of its `moves`."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        """Start a game.

        Args:
            seed: What decides the start states and the moves of chance from now on, or None to go on drawing.
            options: It is ignored.

        Returns:
            Each agent's observation, and an empty info for each.

        Raises:
            PlayError: If the start state is terminal, or a role cannot move in it.
        """
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        starts = self.game.starts
        self.game_state, self._steps = starts[self._rng.integers(len(starts)) if starts[1:] else 0], 0
        if self.game.is_terminal(self.game_state):
            raise PlayError(f"the game is over in its start state: {self.game_state}")
        self.agents = self.possible_agents.copy()
        for observer in () if self._is_plain else self._observers.values():
            observer.memory[:] = False
        return self._observations(False), {role: {} for role in self.agents}

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        """Make one joint move.

        Args:
            actions: An action for each agent.

        Returns:
            The observations, rewards, terminations, truncations and infos, each by agent.

        Raises:
            PlayError: If no game is under way, an action is missing or illegal, a role is left with no move, or the
                game ends without exactly one goal value for each agent.
        """
        if not self.agents:
            raise PlayError("no game is under way: call reset")
        game, before, roles, moves = self.game, self.game_state, self.agents, {}
        for role, action in actions.items():
            options = self.moves.get(role, ())
            is_plain = isinstance(action, _INTEGERS) and 0 <= action < len(options)
            if not (is_plain or (options and self.action_spaces[role].contains(action))):
                raise PlayError(f"{action!r} is not an action of {role}")
            moves[role] = options[action]
        if game.chance:
            legal = game.legal(before)[game.chance]
            moves[game.chance] = legal[self._rng.integers(len(legal))]
        self.game_state, self._steps = game.next(before, moves), self._steps + 1
        if game.has_percepts:
            self._remember(before, moves)
        ended = game.is_terminal(self.game_state)
        cut = not ended and self._steps == self.max_steps
        infos: dict[str, Any] = {}
        rewards, terminations, truncations, paid = {}, {}, {}, self._goals() if ended else {}
        for role in roles:
            rewards[role] = float(paid[role]) if ended else 0.0
            terminations[role], truncations[role], infos[role] = ended, cut, {}
        self.agents = [] if ended or cut else roles
        return self._observations(ended), rewards, terminations, truncations, infos

    def get_state(self) -> Any:
        """Return a value that `set_state` takes to come back to this point, with the same moves of chance to come."""
        memories = [observer.memory.copy() for observer in self._observers.values()]
        return self.game_state, self._steps, self.agents.copy(), memories, self._rng.bit_generator.state

    def set_state(self, saved: Any) -> dict[str, Any]:
        """Go back to a saved point, or go to any state of the game.

        Args:
            saved: What `get_state` returned, or a `gdl.State`. A bare state starts a new game there, in which the roles
                have seen nothing yet.

        Returns:
            Each agent's observation.

        Raises:
            PlayError: If play cannot reach one of the state's facts.
        """
        if isinstance(saved, gdl.State):
            if strange := [fact for fact in saved if fact not in self._facts]:
                raise PlayError(f"play cannot reach a state with the fact {strange[0]}")
            agents = [] if self.game.is_terminal(saved) else self.possible_agents
            saved = saved, 0, agents, [False] * len(self._observers), self._rng.bit_generator.state
        self.game_state, self._steps, agents, memories, self._rng.bit_generator.state = saved
        self.agents = agents.copy()
        for observer, memory in zip(self._observers.values(), memories, strict=True):
            observer.memory[:] = memory
        return self._observations(self.game.is_terminal(self.game_state))

    def state(self) -> Any:
        """Return which of `facts` hold now, as zeros and ones of shape (facts,)."""
        return self._facts.holding([self.game_state])[0].view(np.int8)

    def render(self) -> str:
        """Return the whole state as text, with a board if its facts form one."""
        return self.game.draw(self.game_state)

    def close(self) -> None:
        """End the game that is under way, if there is one."""
        self.agents = []

    def aec(self) -> Any:
        """Return this environment with the roles choosing one after another. None sees the others' choices."""
        return _TurnEnv(self)

    def _remember(self, before: gdl.State, moves: dict[str, gdl.Term]) -> None:
        """Tell each role's observer of its move and its percepts."""
        seen, legal, moved = self.game.percepts(before, moves), self.game.legal(before), np.ones(1, np.bool_)
        for role, observer in self._observers.items():
            percepts = self._percepts[role].holding([seen[role]]) if self._percepts else None
            observer.remember(
                moved, moved & (len(legal[role]) > 1), np.array([self._moves[role][moves[role]]]), percepts
            )

    def _goals(self) -> dict[Any, int]:
        goals = self.game.goals(self.game_state)
        if lacking := self._moves.keys() - goals:
            raise PlayError(
                f"the game ends with no goal value for {min(lacking)} in the state {self.game_state}"
            )
        return goals

    def _observations(self, ended: bool) -> dict[str, Any]:
        """Each agent's observation. For one game, bytes are filled in several times quicker than an array is."""
        legal: dict[Any, tuple[gdl.Term, ...]] = self.game.legal(self.game_state)
        columns, observations = self._facts, {}
        if not (ended or all(legal.values())):
            role = min(legal, key=lambda each: len(legal[each]))
            raise PlayError(
                f"{role} has no legal move, though the game is not over, in the state {self.game_state}"
            )
        facts = bytearray(len(columns))
        for fact in self.game_state.facts:
            facts[columns[fact]] = 1
        bits = np.frombuffer(facts, _BYTE)
        for role in self.possible_agents:
            seen = bits.copy() if self._is_plain else self._observers[role].observe(bits[None] > 0)[0]
            mask = _mask(self._moves[role], () if ended else legal[role])
            observations[role] = {"observation": seen, "action_mask": mask.copy()}
        return observations


class _TurnEnv(conversions.parallel_to_aec_wrapper):  # type: ignore[misc]
    """PettingZoo's own conversion to its other API, whose state can be saved in the middle of a joint move too."""

    def get_state(self) -> Any:
        """Return a value that `set_state` takes to come back to this point."""
        return self.env.get_state(), deepcopy(
            {name: value for name, value in vars(self).items() if name != "env"}
        )

    def set_state(self, saved: Any) -> None:
        """Go back to a point that `get_state` gave."""
        self.env.set_state(saved[0])
        self.__dict__.update(deepcopy(saved[1]))


@lru_cache(256)
def _mask(columns: gdl.Columns, legal: tuple[gdl.Term, ...]) -> Any:
    """A role's action mask, which must be copied. The same moves are often legal again, above all a lone pass."""
    mask = bytearray(len(columns))
    for move in legal:
        mask[columns[move]] = 1
    return np.frombuffer(mask, _BYTE)
