"""A 4 by 4 grid that wraps around. One of its two colours is cheap to enter, and the other ruinous."""

from functools import cache

from numpy.random import Generator

from iggp.studies.reward_access.families.family import Family, Numbers, Transition

SIDE = 4
CELLS = "BBBO" + "OOOO" + "BBOO" + "OBBG"
"""Blue, orange or the goal, row by row from the start at the top left."""

_MOVES = (0, 1), (0, -1), (-1, 0), (1, 0)  # right, left, up, down


class Grid(Family):
    """The grid's two tasks. A state is a cell's index, and a task is the cheap colour."""

    name = "grid"
    approaches = ("random", "single-task", "single-task-augmented", "multi-task", "multi-task-augmented")
    tasks = ("B", "O")
    actions = len(_MOVES)
    limit = 1000

    def start(self, rng: Generator) -> int:
        """Return the top left cell."""
        return 0

    def move(self, state: int, action: int, rng: Generator) -> int:
        """Return the neighbouring cell in the action's direction, wrapping round at the edges."""
        (row, column), (down, right) = divmod(state, SIDE), _MOVES[action]
        return (row + down) % SIDE * SIDE + (column + right) % SIDE

    def reward(self, task: str, transition: Transition) -> float:
        """Return what the task pays for entering the transition's next cell."""
        return _rewards(task)[int(transition.next_state)]

    def ends(self, task: str, state: int) -> bool:
        """Return whether the cell is the goal."""
        return CELLS[state] == "G"

    def observe(self, state: int) -> Numbers:
        """Return the cell's row and column."""
        return divmod(state, SIDE)

    def table(self, task: str) -> Numbers:
        """Return what the task pays for entering each of the 16 cells."""
        return _rewards(task)


@cache
def _rewards(cheap: str) -> Numbers:
    return tuple(10.0 if cell == "G" else -1.0 if cell == cheap else -100.0 for cell in CELLS)
