"""PettingZoo environments for any GDL game. They play the rules, so the game need not be small.

    env = GameEnv(iggp.game("tictactoe"))
    observations, infos = env.reset(seed=0)
    env.step({role: env.action_space(role).sample(observations[role]["action_mask"]) for role in env.agents})

Each player is an agent, and all move at every step, as in GDL: one that has to wait has a single legal move.
Action i of a role is `env.moves[role][i]`, and entry i of an observation says whether `env.facts[i]` holds.
The reward is the role's goal value, paid at the end. A role named `random` is no agent: the environment draws
its move uniformly at each step.
"""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

import gdl
from gdl import PlayError, goal_value
from iggp.play.roles import deciding
from iggp.runtime.errors import require
from iggp.runtime.options import Count, checked

if TYPE_CHECKING:
    import gymnasium
    import pettingzoo
else:
    gymnasium, pettingzoo = require("gymnasium", "gym"), require("pettingzoo", "gym")


class GameEnv(pettingzoo.ParallelEnv):  # type: ignore[misc]
    """A game in PettingZoo's parallel API. One with several start states draws one at each reset.

    Args:
        game: The game.
        max_steps: The number of steps after which a game is truncated, or None for no limit.
        render_mode: "ansi" or None.

    Raises:
        InputError: If an option is wrong.
        LimitError: If the game's facts or moves are too many to number.
    """

    def __init__(
        self, game: gdl.Game, *, max_steps: int | None = None, render_mode: str | None = None
    ) -> None:
        checked("max_steps", max_steps, Count | None)
        checked("render_mode", render_mode, Literal["ansi", None])
        self.game, self.max_steps, self.render_mode = game, max_steps, render_mode
        self.metadata = {"name": "gdl_v0", "render_modes": ["ansi"], "is_parallelizable": True}
        self.possible_agents = [str(role) for role in deciding(game)]
        self.agents: list[str] = []
        self.facts, moves = game.reasoner.possible_terms()
        self.moves = {str(r): own for r, own in zip(game.roles, moves, strict=True) if r != game.chance}
        self._fact_ids = {fact: index for index, fact in enumerate(self.facts)}
        self._move_ids = {role: {move: i for i, move in enumerate(own)} for role, own in self.moves.items()}
        spaces = gymnasium.spaces
        self.state_space = spaces.Box(0, 1, (len(self.facts),), np.int8)
        self.action_spaces = {role: spaces.Discrete(len(own)) for role, own in self.moves.items()}
        self.observation_spaces = {
            role: spaces.Dict(
                observation=self.state_space, action_mask=spaces.Box(0, 1, (len(own),), np.int8)
            )
            for role, own in self.moves.items()
        }
        self.game_state, self._steps, self._rng = game.initial, 0, np.random.default_rng()

    def observation_space(self, agent: str) -> Any:
        """Return an agent's space of `observation`, of shape (facts,), and `action_mask`, of shape (its moves,)."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        """Return an agent's discrete space, which has an action for each of its `moves`."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        """Start a game, and return each agent's observation and an empty info.

        Args:
            seed: What decides the start states and the moves of chance from now on, or None to go on drawing.
            options: Is ignored.

        Raises:
            PlayError: If the start state is terminal, or a role cannot move in it.
        """
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.game_state, self._steps = self.game.starts[self._rng.integers(len(self.game.starts))], 0
        if self.game.is_terminal(self.game_state):
            raise PlayError(f"the game is over in its start state: {self.game_state}")
        self.agents = self.possible_agents.copy()
        return self._observations(), {role: {} for role in self.agents}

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
        for role, action in actions.items():
            if role not in self.moves or not self.action_spaces[role].contains(action):
                raise PlayError(f"{action!r} is not an action of {role}")
        moves = {role: self.moves[role][action] for role, action in actions.items()}
        for role, legal in self.game.legal(self.game_state).items():
            if role == self.game.chance:
                moves[role] = legal[self._rng.integers(len(legal))]
        self.game_state, self._steps = self.game.next(self.game_state, moves), self._steps + 1
        roles, ended = self.agents, self.game.is_terminal(self.game_state)
        cut = not ended and self._steps == self.max_steps
        rewards = {role: self._goal(role) if ended else 0.0 for role in roles}
        self.agents = [] if ended or cut else roles
        infos: dict[str, Any] = {role: {} for role in roles}
        return self._observations(), rewards, dict.fromkeys(roles, ended), dict.fromkeys(roles, cut), infos

    def state(self) -> Any:
        """Return which of `facts` hold now, as zeros and ones of shape (facts,)."""
        return _indicator(self._fact_ids, self.game_state)

    def render(self) -> str:
        """Return the facts that hold now, one to a line."""
        return "\n".join(self.game_state)

    def close(self) -> None:
        """End the game that is under way, if there is one."""
        self.agents = []

    def aec(self) -> Any:
        """Return this environment with the roles choosing one after another. None sees the others' choices."""
        return require("pettingzoo.utils", "gym").parallel_to_aec(self)

    def _goal(self, role: str) -> float:
        atoms = self.game.reasoner.evaluate(self.game_state).goal_atoms(self.game.term(role))
        if len(atoms) != 1:
            fault = "several goal values" if atoms else "no goal value"
            raise PlayError(f"the game ends with {fault} for {role} in the state {self.game_state}")
        return float(goal_value(atoms[0]))

    def _observations(self) -> dict[str, Any]:
        state, facts, observations = self.game_state, self.state(), {}
        ended = self.game.is_terminal(state)
        for role, legal in self.game.legal(state).items():
            if not legal and not ended:
                raise PlayError(
                    f"{role} has no legal move, though the game is not over, in the state {state}"
                )
            if role != self.game.chance:
                mask = _indicator(self._move_ids[role], () if ended else legal)
                observations[str(role)] = {"observation": facts.copy(), "action_mask": mask}
        return observations


def _indicator(ids: dict[gdl.Term, int], terms: Any) -> Any:
    bits = np.zeros(len(ids), np.int8)
    bits[[ids[term] for term in terms]] = 1
    return bits
