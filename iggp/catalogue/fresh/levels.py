"""The five levels: the structure that defines each, and the recipe that aims at it."""

from collections.abc import Sequence, Set
from typing import NamedTuple

import gdl
from iggp.catalogue.fresh.grammar import COUNTING, PLAIN, RECURSIVE, Layers
from iggp.catalogue.fresh.mechanics import IS_RECURSIVE
from iggp.catalogue.fresh.structure import measure

_SHORT = 50  # the most literals at level 1
_DEEP = 4  # the fewest helpers on the longest path down from each target at level 5


def measured_level(rules: Sequence[gdl.Rule]) -> int:
    """Return the level that the structure of a game's rules gives it."""
    targets = [measure(rules, [target]) for target in gdl.COMMON_TARGETS.values()]
    if all(target.counting and target.depth >= _DEEP for target in targets):
        return 5
    if all(target.recursive for target in targets):
        return 4
    if any(target.recursive for target in targets):
        return 3
    return 1 if measure(rules).literals <= _SHORT else 2


class Recipe(NamedTuple):
    """What the games of one level are made of, and what they must show in play."""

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
    1: Recipe(([], [], []), 0, 10_000, rarest=8, barred=IS_RECURSIVE | {"three"}, is_timed=True),
    2: Recipe(([PLAIN], [PLAIN], []), 0, 10_000, rarest=6, barred=IS_RECURSIVE),
    3: Recipe(([RECURSIVE], [PLAIN], [PLAIN]), 1, 20_000, rarest=4),
    4: Recipe(
        ([RECURSIVE, PLAIN], [PLAIN, RECURSIVE], [RECURSIVE, RECURSIVE]),
        2,
        60_000,
        rarest=3,
        barred={"points"},
    ),
    5: Recipe(
        ([PLAIN, COUNTING, RECURSIVE], [COUNTING, PLAIN], [RECURSIVE, COUNTING]),
        2,
        60_000,
        rarest=2,
        barred={"points"},
    ),
}
"""Each level's recipe."""
