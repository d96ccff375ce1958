"""What a search for examples finds: states and steps, and which kinds of example each is."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.language.rules import GOAL, NEXT, TERMINAL, Rule
from gdl.play.sample import Sample, Unfinished
from gdl.search.examples.pairs import PairValues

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


class ExampleKind(NamedTuple):
    """One kind of example."""

    aim: Aim
    target: str
    """The target that it tests."""
    sentence: tuple[Rule, ...] = ()
    """The rules of the sentence that fires, if that is the aim."""

    @staticmethod
    def main(sentences: Sequence[tuple[Rule, ...]], goal_values: int) -> list["ExampleKind"]:
        """Return the kinds that need no mutant: one for each sentence, a move, an end, and so many goal values."""
        rules = [ExampleKind(Aim.RULE, group[0].head.name, group) for group in sentences]
        kinds = [*rules, ExampleKind(Aim.MOVE, NEXT[0]), ExampleKind(Aim.ENDED, TERMINAL[0])]
        return kinds + [ExampleKind(Aim.GOAL_VALUE, GOAL[0])] * goal_values


def with_step_kinds(
    of_states: NDArray[np.bool_], of_steps: NDArray[np.bool_], origins: Indices
) -> NDArray[np.bool_]:
    """Return which kinds each state or one of its steps is of. The arguments are as in `Candidates`."""
    holds, (steps, kinds) = of_states.copy(), np.nonzero(of_steps)
    holds[origins[steps], kinds] = True
    return holds


class Candidates(NamedTuple):
    """Reachable states and steps to choose from. Those of the episodes come first."""

    kinds: Sequence[ExampleKind]
    of_states: NDArray[np.bool_]
    """Which kinds each state is of, of shape (states, kinds)."""
    of_steps: NDArray[np.bool_]
    """Which kinds each step is of, of shape (steps, kinds)."""
    origins: Indices
    """The state of each step, of shape (steps,)."""
    sample: Callable[[Indices, Indices], Sample]
    """Makes a sample of some states and of some steps from them, in order. Any other successors come last."""
    proofs: dict[int, str]
    """How it is known, of some kinds, that play cannot reach them."""
    pair_values: tuple[PairValues, PairValues] | None = None
    """The contexts and features of the states, and those of the steps. None if only play was searched."""
    reachable: int | None = None
    """How many states the game has, if the search saw them all."""
    played_states: int = 0
    """How many of the first states are from the episodes."""
    played_steps: int = 0
    """How many of the first steps are from the episodes."""
    unfinished: Unfinished = Unfinished(0, 0)
    """How many of the episodes did not end."""
