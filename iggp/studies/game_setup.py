"""How a study plays a game: as one role, against a kind of opponent."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from iggp.catalogue import lookup
from iggp.mdp import MDP, Labels, build
from iggp.runtime.arrays import Bools, Ints
from iggp.studies.runs import fingerprint

MAX_STATES = 500_000
_CYCLIC_DISCOUNT = 0.99


class GameSetup(NamedTuple):
    """A game, the role that learns, and how the other roles play. Make one with `GameSetup.of`."""

    source: lookup.Source
    role: str | None
    opponent: str

    @classmethod
    def of(cls, game: str | Path, role: str | None = None, opponent: str | None = None) -> "GameSetup":
        """Find a game, and say who plays it.

        Args:
            game: A path, a built-in name or `published/NAME`.
            role: The role that learns. By default it is the first that is not chance.
            opponent: How the other roles play, as in `iggp.mdp.build`. By default they move at random.

        Returns:
            The setup.

        Raises:
            InputError: If there is no such game.
        """
        return cls(lookup.source(game), role, opponent or "random")

    def settings(self) -> dict[str, object]:
        """Return what `settings.json` records of the setup, with a fingerprint in place of the rules."""
        rules = fingerprint([self.source.text, self.source.starts])
        return {"game": self.source.name, "rules": rules, "role": self.role, "opponent": self.opponent}

    def mdp(self, seed: int) -> MDP:
        """Build the role's MDP, which is over its information states if the game hides anything.

        Args:
            seed: The opponent's seed.

        Returns:
            The MDP.

        Raises:
            gdl.Error: If the MDP cannot be built, as when the game has more than 500,000 states.
        """
        game = self.source.load()
        return build(game, role=self.role, opponent=self.opponent, seed=seed, max_states=MAX_STATES)


AnyGame: TypeAlias = str | Path | GameSetup
"""A game's name or path, for its first role against random opponents, or else a `GameSetup`."""


def setup_of(game: AnyGame | None) -> GameSetup | None:
    """Return the setup that a study's `game` argument stands for. Raises `InputError` if it names no game."""
    return game if game is None or isinstance(game, GameSetup) else GameSetup.of(game)


def discount_for(mdp: MDP) -> float:
    """Return the discount for a game's MDP: 1, so that a return is a goal value, or 0.99 if it has a cycle."""
    return _CYCLIC_DISCOUNT if mdp.longest_path is None else 1.0


def state_numbers(labels: Labels, facts: Sequence[str], holds: Bools) -> Ints:
    """Find states of a game's MDP by their facts.

    Args:
        labels: The labels of the MDP.
        facts: The names of F facts. The MDP need not have them all.
        holds: Which of those facts hold in each of N states, with shape (N, F).

    Returns:
        The number of each state in the MDP, or -1 if it has no such state, with shape (N,).
    """
    columns = {fact.lower(): column for column, fact in enumerate(labels.facts)}
    places = np.array([columns.get(fact.lower(), -1) for fact in facts], np.int64)
    rows = np.zeros((len(holds), len(columns)), np.bool_)
    rows[:, places[places >= 0]] = holds[:, places >= 0]
    numbers = {bits.tobytes(): number for number, bits in enumerate(labels.bits)}
    found = [numbers.get(bits.tobytes(), -1) for bits in np.packbits(rows, axis=1)]
    return np.where(holds[:, places < 0].any(axis=1), -1, found)
