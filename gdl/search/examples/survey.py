"""What a search for examples finds: states and steps, and which kinds of example each is."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.language.rules import Rule
from gdl.play.sample import Sample
from gdl.search.examples.pairs import Reading

Indices = NDArray[np.intp]


class Aim(Enum):
    """Why an example is worth having."""

    RULE = auto()
    """A sentence that defines a target fires in it."""
    MOVE = auto()
    """A joint move is made in it."""
    ENDED = auto()
    """The game is over."""
    GOAL_VALUE = auto()
    """The game is over, or is not, and a role has a certain goal value."""
    MUTANT = auto()
    """A mutant of the rules is wrong in it."""


class Kind(NamedTuple):
    """One kind of example."""

    aim: Aim
    target: str
    """The target that it tests."""
    sentence: tuple[Rule, ...] = ()
    """The rules of the sentence that fires, if that is the aim."""


class Survey(NamedTuple):
    """Reachable states and steps to choose from. Those of the sample that the search began with come first."""

    kinds: Sequence[Kind]
    of_states: NDArray[np.bool_]
    """States by kinds: which kinds each state is of."""
    of_steps: NDArray[np.bool_]
    """Steps by kinds."""
    origins: Indices
    """The state of each step."""
    sample: Callable[[Indices, Indices], Sample]
    """Makes a sample of some states and of some steps from them, in order. Any other successors come last."""
    proofs: dict[int, str]
    """How it is known, of some kinds, that play cannot reach them."""
    readings: tuple[Reading, Reading] | None = None
    """The contexts and features of the states, and those of the steps. None if only play was searched."""
    reachable: int | None = None
    """How many states the game has, if the search saw them all."""
