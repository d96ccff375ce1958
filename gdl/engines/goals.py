"""Goal values in arrays, where a role may have none or several."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.errors import PlayError
from gdl.jit import inner, kernel
from gdl.language.rules import GOAL
from gdl.language.terms import Term
from gdl.state import State

NO_GOAL = -(2**15)
SEVERAL_GOALS = NO_GOAL + 1
UNFIT = NO_GOAL + 2
"""What stands for a value that is not a whole number that fits in 16 bits. It is the greatest of the three."""


class Endings(NamedTuple):
    """The arrays in which an engine writes how some playouts ended."""

    lengths: NDArray[np.int32]
    """How many joint moves each made, of shape (playouts,)."""
    goals: NDArray[np.int16]
    """The values in its last state, of shape (playouts, roles). They start as `NO_GOAL`."""
    finished: NDArray[np.bool_]
    """Whether that state is terminal, of shape (playouts,)."""

    @staticmethod
    def empty(count: int, roles: int) -> "Endings":
        """Return the arrays for `count` playouts of a game that has so many roles."""
        values = np.full((count, roles), NO_GOAL, np.int16)
        return Endings(np.zeros(count, np.int32), values, np.zeros(count, np.bool_))


def fault(role: Term, value: int, state: State) -> PlayError:
    """Return the error for a terminal state in which a role's value is `NO_GOAL`, `SEVERAL_GOALS` or `UNFIT`."""
    what = ("no goal value", "several goal values", "a goal value that is not a small whole number")[
        value - NO_GOAL
    ]
    return PlayError(f"the game ends with {what} for {role} in the state {state}")


def goal_value(goal: Term) -> int:
    """Return the number in a `goal` atom, or raise a `PlayError` if it is not a whole number."""
    if not re.fullmatch(r"[-+]?[0-9]{1,18}", goal.args[1]):
        raise PlayError(f"the value in {goal} is not a whole number")
    return int(goal.args[1])


def table(atoms: Sequence[Term], roles: Sequence[Term]) -> NDArray[np.int32]:
    """Return a row `index of the atom, index of its role, value` for each atom that is a role's goal: shape (goals,
    3).
    """
    rows = []
    for index, atom in enumerate(atoms):
        if atom.symbol == GOAL and atom.args[0] in roles:
            fits = re.fullmatch(r"[-+]?[0-9]{1,5}", atom.args[1]) and abs(goal_value(atom)) < -UNFIT
            rows.append((index, roles.index(atom.args[0]), goal_value(atom) if fits else UNFIT))
    return np.array(rows, np.int32).reshape(-1, 3)


def of_states(holds: NDArray[np.bool_], goals: NDArray[np.int32], roles: int) -> NDArray[np.int16]:
    """Return each role's value, or `NO_GOAL` or `SEVERAL_GOALS`, in each state, of shape (states, roles).

    Args:
        holds: Which of some atoms hold in each state, of shape (states, atoms).
        goals: The `table` of those atoms.
        roles: How many roles there are.

    Raises:
        PlayError: If a value that holds is not a whole number that fits in 16 bits.
    """
    return _checked(_values(np.ascontiguousarray(holds), goals, roles))


@kernel
def _values(holds: NDArray[np.bool_], goals: NDArray[np.int32], roles: int) -> NDArray[np.int16]:
    values = np.empty((len(holds), roles), np.int16)
    for state in range(len(holds)):
        for role in range(roles):
            values[state, role] = NO_GOAL
        for goal in range(len(goals)):
            if holds[state, goals[goal, 0]]:
                record(values, state, goals[goal, 1], goals[goal, 2])
    return values


@inner
def record(values: NDArray[np.int16], row: int, role: int, value: int) -> None:
    """Add a role's goal value to a row of `values`, of shape (rows, roles), which starts as `NO_GOAL`."""
    values[row, role] = value if values[row, role] == NO_GOAL else SEVERAL_GOALS


def _checked(values: NDArray[np.int16]) -> NDArray[np.int16]:
    if (values == UNFIT).any():
        raise PlayError(f"play reaches a goal value that is not a whole number within ±{-UNFIT - 1:,}")
    return values


def of_state(atoms: Sequence[Term], roles: Sequence[Term]) -> NDArray[np.int16]:
    """Return each role's value, of shape (roles,), in the state where these atoms hold, as `of_states` does."""
    return of_states(np.ones((1, len(atoms)), np.bool_), table(atoms, roles), len(roles)).ravel()


def as_floats(values: NDArray[np.int16]) -> NDArray[np.float64]:
    """Return an array of goal values as floats of the same shape, with NaN where a role has none or several."""
    floats = _checked(values).astype(np.float64)
    floats[values <= SEVERAL_GOALS] = np.nan
    return floats
