"""A batch: the fixed transitions that an agent must learn from.

>>> len(Batch.of([(0, 0, 0.0, 1, False), (1, 0, 2.0, -1, True)]).rewards)
2
"""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from iggp.mdp import END
from iggp.runtime import arrays
from iggp.runtime.arrays import Bools, Floats, Ints
from iggp.runtime.errors import InputError

TransitionRow: TypeAlias = tuple[Any, Any, float, Any, bool]
"""A state, an action, the reward, the next state, and whether the episode ended."""


class Batch(NamedTuple):
    """A fixed set of N transitions, as five arrays with a row for each. `Batch.of` makes one from its rows.

    For a tabular learner, states and actions are indices. For a network they may have more axes, and the states may be
    the dictionaries that our environments give. A column of single numbers may have the shape (N,) or (N, 1), and
    indices may be stored as whole floats.

    Attributes:
        states: The state in which each step began.
        actions: The action that was taken.
        rewards: The reward that was paid.
        next_states: The state that each step led to. In a table, it may be `END`, NaN or None if the episode ended.
        terminals: Whether the episode ended. Reaching a time limit does not count.
    """

    states: NDArray[Any]
    actions: NDArray[Any]
    rewards: NDArray[np.float64]
    next_states: NDArray[Any]
    terminals: NDArray[np.bool_]

    @classmethod
    def of(cls, steps: Iterable[TransitionRow]) -> Self:
        """Make a batch from its rows.

        Args:
            steps: For each transition, the state, the action, the reward, the next state, and whether the episode
                ended. A pandas table with those five columns, in that order, will do too.

        Returns:
            The batch.

        Raises:
            InputError: If there are no transitions, or one does not have five parts.
        """
        rows = list(steps.itertuples(index=False) if isinstance(steps, pd.DataFrame) else steps)
        if not rows:
            raise InputError("a batch needs at least one transition")
        for number, row in enumerate(rows):
            if len(row) != len(cls._fields):
                parts = "a state, an action, a reward, a next state and whether the episode terminated"
                raise InputError(f"row {number} has {len(row)} parts, but a transition has five: {parts}")
        return cls(*map(np.array, zip(*rows, strict=True)))

    def first(self, count: int) -> "Batch":
        """Return the batch of the first `count` transitions."""
        return Batch._make(column[:count] for column in self)

    def checked(self, legal: Bools) -> "Batch":
        """Check the batch against a table, and convert it to the form that tabular learners use.

        Args:
            legal: Which actions are legal in each state of the table, with shape (S, A).

        Returns:
            A batch of indices, in which `END` is the next state of every step that ends an episode.

        Raises:
            InputError: If a state or an action is out of range or not legal, or a reward is not a finite number.
        """
        rewards, terminals = self.outcomes()
        shape, (states, actions) = rewards.shape, legal.shape
        following = _column(self.next_states)
        if following.shape == shape and following.dtype.kind in "fO":  # an ended step may have NaN or None
            following = np.array(np.where(terminals, END, following).tolist())
        next_states = indices("next_states", following, len(rewards), range(END, states))
        batch = Batch(
            indices("states", self.states, len(rewards), range(states)),
            indices("actions", self.actions, len(rewards), range(actions)),
            rewards,
            np.where(terminals, END, next_states),
            terminals | (next_states == END),
        )
        if not (allowed := legal[batch.states, batch.actions]).all():
            row = allowed.argmin()
            state, action = batch.states[row], batch.actions[row]
            raise InputError(f"row {row}: action {action} is not legal in state {state}")
        return batch

    def outcomes(self) -> tuple[Floats, Bools]:
        """Check and convert the rewards and the terminal flags.

        Returns:
            Those two arrays, each with shape (N,).

        Raises:
            InputError: If there are none, they differ in number, or one is not a finite number.
        """
        shape = np.shape(self.rewards)[:1]
        if shape in [(), (0,)]:
            raise InputError("a batch needs at least one transition")
        rewards = arrays.reals("rewards", _column(self.rewards), shape)
        return rewards, arrays.reals("terminals", _column(self.terminals), shape) != 0

    def seen(self, legal: Bools) -> Bools:
        """Return which pairs the batch holds, with the shape (S, A) of `legal`."""
        seen = np.zeros_like(legal)
        seen[self.states, self.actions] = True
        return seen

    @property
    def dead_ends(self) -> Ints:
        """The states of a table that the batch leads to but never acts in."""
        going = ~self.terminals & (self.next_states != END)
        return np.setdiff1d(self.next_states[going], self.states)

    @property
    def coherent(self) -> bool:
        """Whether every state of a table that the batch leads to is also one that it acts in."""
        return not len(self.dead_ends)


def indices(name: str, values: Any, count: int, allowed: range) -> Ints:
    """Return a batch's column of states or actions as `count` integers. They may be stored as whole floats.

    Raises an `InputError` about `name` unless they are whole numbers in the `allowed` range.
    """
    column = _column(values)
    if column.dtype.kind == "f" and ((column == column.round()) & (np.abs(column) < 2**31)).all():
        column = column.astype(np.int64)
    return arrays.integers(name, column, (count,), allowed)


def _column(values: Any) -> NDArray[Any]:
    """The values with shape (N,) in place of (N, 1), which is how replay buffers often store them."""
    array = np.asarray(values)
    return array[:, 0] if array.shape[1:] == (1,) else array
