"""What the games of each level are made of, and what they must show in play."""

from collections.abc import Set
from typing import NamedTuple

from iggp.catalogue.fresh.composing.grammar import COUNTING, PLAIN, RECURSIVE, Layers
from iggp.catalogue.fresh.composing.mechanics import IS_RECURSIVE


class Recipe(NamedTuple):
    """How to aim at one level."""

    conditions: tuple[Layers, Layers, Layers]
    """The features of the three conditions, which are dealt at random to the move, the effect and the aim."""
    sites: int
    """How many more sites a board has than at level 1."""
    most_states: int
    rarest: int
    """The fewest of a hundred random games in which each rule must fire."""
    barred: Set[str] = frozenset()
    """The mechanics that it does without."""
    is_timed: bool = False
    """Whether every game has a clock, and so none ends with a player stuck."""


RECIPES = {
    1: Recipe(
        ([], [], []), sites=0, most_states=10_000, rarest=8, barred=IS_RECURSIVE | {"three"}, is_timed=True
    ),
    2: Recipe(([PLAIN], [PLAIN], []), sites=0, most_states=10_000, rarest=6, barred=IS_RECURSIVE),
    3: Recipe(([RECURSIVE], [PLAIN], [PLAIN]), sites=1, most_states=20_000, rarest=4),
    4: Recipe(
        ([RECURSIVE, PLAIN], [PLAIN, RECURSIVE], [RECURSIVE, RECURSIVE]),
        sites=2,
        most_states=60_000,
        rarest=3,
        barred={"points"},
    ),
    5: Recipe(
        ([PLAIN, COUNTING, RECURSIVE], [COUNTING, PLAIN], [RECURSIVE, COUNTING]),
        sites=2,
        most_states=60_000,
        rarest=2,
        barred={"points"},
    ),
}
"""Each level's recipe."""
