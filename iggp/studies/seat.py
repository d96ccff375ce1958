"""The place from which a study plays a game: one role, against a kind of opponent."""

from pathlib import Path
from typing import NamedTuple

from iggp.catalogue import lookup
from iggp.mdp.building.games import build
from iggp.mdp.table import MDP
from iggp.studies.runs import fingerprint

MAX_STATES = 500_000


class Seat(NamedTuple):
    """A game, the role that learns, and how the other roles play."""

    source: lookup.Source
    role: str | None
    opponent: str

    @classmethod
    def of(cls, game: str | Path, role: str | None = None, opponent: str | None = None) -> "Seat":
        """By default the first role that is not chance learns, and the others move at random."""
        return cls(lookup.source(game), role, opponent or "random")

    def settings(self) -> dict[str, object]:
        rules = fingerprint([self.source.text, self.source.starts])
        return {"game": self.source.name, "rules": rules, "role": self.role, "opponent": self.opponent}

    def mdp(self, seed: int) -> MDP:
        return build(
            self.source.load(), role=self.role, opponent=self.opponent, seed=seed, max_states=MAX_STATES
        )


def discount_for(mdp: MDP) -> float:
    """1, so that a return is a goal value; or 0.99 if the game can go on for ever."""
    return 0.99 if mdp.longest_path is None else 1.0
