"""Zero-sum matrix games. The row player is paid the entry, and the column player wants it low.

A game's graph can hold millions of small ones, so they are solved inside a kernel and not by a call to SciPy.

>>> strategy = np.empty(2)
>>> round(solve_matrix_game(np.array([[3.0, 0.0], [0.0, 1.0]]), strategy), 9), strategy.round(9)
(0.75, array([0.25, 0.75]))
"""

import numpy as np

from gdl.jit import inner, kernel
from iggp.runtime.arrays import Floats, Ints

_ROUNDING = 1e-11  # smaller differences, in payoffs or in the tableau, are taken for rounding
_LEAST_PIVOT = 1e-9


@kernel
def solve_matrix_game(payoffs: Floats, strategy: Floats) -> float:
    """Return the value of the game whose `payoffs` have shape (rows, columns).

    An optimal mix of the columns is put in `strategy`, of shape (columns,). If some one column is optimal, the
    strategy is the first such.
    """
    rows, columns = payoffs.shape
    ceiling, floor, chosen = np.inf, -np.inf, 0
    for column in range(columns):
        highest = -np.inf
        for row in range(rows):
            highest = max(highest, payoffs[row, column])
        if highest < ceiling - _ROUNDING:
            ceiling, chosen = highest, column
    for row in range(rows):
        lowest = np.inf
        for column in range(columns):
            lowest = min(lowest, payoffs[row, column])
        floor = max(floor, lowest)
    if floor < ceiling - 2 * _ROUNDING:  # no saddle point
        return _mix(payoffs, strategy)
    for column in range(columns):
        strategy[column] = column == chosen
    return ceiling


@kernel
def _mix(payoffs: Floats, strategy: Floats) -> float:
    """The simplex method on: maximise sum(y), with P @ y <= 1 and y >= 0. P is the payoffs, scaled to [1, 2]."""
    rows, columns = payoffs.shape
    low, high = payoffs.min(), payoffs.max()
    tableau = np.ones((rows + 1, columns + 1))  # the last column holds the limits, and the last row the costs
    for column in range(columns):
        strategy[column], tableau[rows, column] = 0.0, -1.0
        for row in range(rows):
            tableau[row, column] += (payoffs[row, column] - low) / (high - low)
    tableau[rows, columns] = 0.0
    variables = np.arange(columns + rows)  # the variable of each column of the tableau, then of each row
    stalled = 0
    while True:
        column = _entering(tableau, variables, stalled > rows + columns)
        if column < 0:
            break
        row = _leaving(tableau, variables[columns:], column)
        stalled = stalled + 1 if tableau[row, columns] <= _ROUNDING else 0
        _pivot(tableau, row, column)
        variables[column], variables[columns + row] = variables[columns + row], variables[column]
    for row in range(rows):
        if variables[columns + row] < columns and tableau[row, columns] > _ROUNDING:
            strategy[variables[columns + row]] = tableau[row, columns]
    total = strategy.sum()
    for column in range(columns):
        strategy[column] /= total
    return float(low + (1 / tableau[rows, columns] - 1) * (high - low))


@inner
def _entering(tableau: Floats, variables: Ints, by_number: bool) -> int:
    """The column that gains fastest, or -1 if none gains. `by_number` is Bland's rule, which cannot cycle."""
    best = -1
    for column in range(tableau.shape[1] - 1):
        better = variables[column] < variables[best] if by_number else tableau[-1, column] < tableau[-1, best]
        if tableau[-1, column] < -_ROUNDING and (best < 0 or better):
            best = column
    return best


@inner
def _leaving(tableau: Floats, variables: Ints, column: int) -> int:
    """The row whose limit is met first, and of several the one with the lowest variable."""
    best, least = 0, np.inf
    for row in range(len(variables)):
        if tableau[row, column] > _LEAST_PIVOT:
            ratio = max(0.0, tableau[row, -1]) / tableau[row, column]
            if ratio < least - _ROUNDING or (ratio <= least + _ROUNDING and variables[row] < variables[best]):
                best, least = row, ratio
    return best


@inner
def _pivot(tableau: Floats, row: int, column: int) -> None:
    """Exchange the variables of `row` and `column` of the `tableau`, in place."""
    pivot, tableau[row, column] = tableau[row, column], 1.0
    for place in range(tableau.shape[1]):
        tableau[row, place] /= pivot
    for other in range(tableau.shape[0]):
        if other != row:
            factor, tableau[other, column] = tableau[other, column], 0.0
            for place in range(tableau.shape[1]):
                tableau[other, place] -= factor * tableau[row, place]
