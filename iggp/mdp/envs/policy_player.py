"""A policy that was trained in a `GameVectorEnv`, as a player, and the layout of the observations that it reads."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from gdl import Game, PlayError, State, Term
from iggp.play.observations import Observer
from iggp.play.players import InformationState, Player, Situation, legal_moves
from iggp.runtime.arrays import Bools, Ints
from iggp.runtime.errors import InputError

Observations: TypeAlias = dict[str, NDArray[np.int8]]
Policy: TypeAlias = Callable[[Observations], Any]
"""A function from n observations to their actions, which are integers of shape (n,)."""


class Encoding:
    """How the observations of some `roles` fit in the same arrays, under a `view` that `Observer` takes."""

    def __init__(self, game: Game, roles: Sequence[Term], view: str) -> None:
        self.game, self.roles, self.view = game, roles, view
        moves = game.reasoner.numbering.moves
        self.shapes = {
            "observation": max(Observer(game, role, 1, view).shape for role in roles),
            "action_mask": (max(len(moves[role]) for role in roles),),
        } | ({"role": (len(roles),)} if len(roles) > 1 else {})
        """The shape of each part of one observation."""

    def blank(self, count: int) -> Observations:
        """Return `count` observations that are all zeros."""
        return {key: np.zeros((count, *shape), np.int8) for key, shape in self.shapes.items()}

    def fill(self, batch: Observations, rows: Any, role: Term, seen: NDArray[np.int8], legal: Bools) -> None:
        """Write what a role has `seen`, and its `legal` moves, in some `rows` of a blank `batch`."""
        batch["observation"][rows, : seen.shape[1]] = seen
        batch["action_mask"][rows, : legal.shape[1]] = legal
        if "role" in batch:
            batch["role"][rows, self.roles.index(role)] = 1


class PolicyPlayer(Player):
    """Shows a policy the observations that its environment would, and plays the actions that it returns."""

    def __init__(self, policy: Policy, encoding: Encoding, name: str) -> None:
        super().__init__(name)
        self._policy, self._encoding = policy, encoding

    def check(self, game: Game) -> None:
        """Raise an `InputError` unless `game` numbers its facts and moves as the environment's game does."""
        own = self._encoding.game
        if game is not own and game.reasoner.numbering != own.reasoner.numbering:
            raise InputError(
                f"{self.name} observes {own.rulebook.name}, and {game.rulebook.name} has other facts or moves: "
                "use the same game, with the same size and engine"
            )

    def choose(self, game: Game, states: Sequence[Situation], role: Term) -> list[Term]:
        """Ask the policy about all the states together."""
        facts, moves, _ = game.reasoner.numbering
        legal = moves[role].holding(legal_moves(game, state, role) for state in states)
        if game.has_percepts:
            if not all(
                isinstance(s, InformationState) and len(s.had_choice) == len(s.history) for s in states
            ):
                raise InputError(
                    f"{self.name} needs whole information states, as a match gives: see iggp.match"
                )
            seen = Observer(game, role, len(states)).recall(cast(Sequence[InformationState], states))
            actions = self._ask(seen, legal, role)
        else:
            actions = self.choose_actions(game, facts.holding(cast(Sequence[State], states)), legal, role)
        return [moves[role].terms[action] for action in actions]

    def choose_actions(self, game: Game, observation: Bools, legal: Bools, role: Term) -> Ints:
        """Ask the policy about all the observations together."""
        if game.has_percepts:
            return super().choose_actions(game, observation, legal, role)
        seen = Observer(game, role, len(legal), self._encoding.view).observe(observation)
        return self._ask(seen, legal, role)

    def _ask(self, seen: NDArray[np.int8], legal: Bools, role: Term) -> Ints:
        encoding, count = self._encoding, len(legal)
        if role not in encoding.roles:
            raise InputError(
                f"{self.name} plays only {', '.join(encoding.roles)}, and not {role}: keep it in its role, "
                "as swap_roles=False or --no-swap-roles does in a match, or train it in all the roles"
            )
        batch = encoding.blank(count)
        encoding.fill(batch, slice(None), role, seen, legal)
        actions = np.asarray(self._policy(batch))
        if actions.shape != (count,) or actions.dtype.kind not in "iu":
            raise PlayError(
                f"{self.name} must give {count} integers, not {actions.dtype} of shape {actions.shape}"
            )
        is_legal = (legal & (np.arange(legal.shape[1]) == actions[:, None])).any(axis=1)
        if not is_legal.all():
            raise PlayError(
                f"{self.name} chose action {actions[is_legal.argmin()]}, which is not legal for {role}: "
                "it must keep to action_mask"
            )
        return actions
