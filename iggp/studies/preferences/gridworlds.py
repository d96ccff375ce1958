"""The delivery gridworlds: drive to the goal, past coins and roadblocks, and keep off the sheep.

>>> world = Gridworld([[Cell.BLANK], [Cell.BLANK], [Cell.GOAL]], Weights(step=-1, goal=1.5))
>>> world.optimal.v
array([0.4985, 1.5   , 0.    ])
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from iggp.mdp import END, MDP
from iggp.runtime.arrays import Floats
from iggp.runtime.errors import InputError, unknown
from iggp.studies.preferences.world import DISCOUNT, World

ACTIONS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
_REVERSE = [1, 0, 3, 2]


class Cell(IntEnum):
    """What a cell of a board holds. The numbers are those of the source's boards."""

    BLANK = 0
    GOAL = 1
    SHEEP = 3
    COIN = 4
    ROADBLOCK = 5


class Weights(NamedTuple):
    """The reward's components. Each move pays `step`, unless it ends on the goal or a sheep."""

    step: float = -1
    goal: float = 0
    sheep: float = 0
    coin: float = 1
    roadblock: float = 0
    mud: float = 0
    """No board has mud, but the source's reward has this sixth component."""


class Gridworld(World):
    """A board as a world. State `row * width + column` is a cell, and the actions are `ACTIONS`.

    Episodes and segments start on any cell but the goal and the sheep, which end an episode when entered.

    Args:
        board: A `Cell` for each place, with shape (height, width).
        weights: What each component of the reward pays.

    Raises:
        InputError: If the board is not a table of cells, or has no cell to start on.
    """

    def __init__(self, board: ArrayLike, weights: Weights) -> None:
        self.board, self.weights = np.asarray(board), weights
        if self.board.ndim != 2 or not np.isin(self.board, list(Cell)).all():
            kinds = ", ".join(f"{cell.value} ({cell.name.lower()})" for cell in Cell)
            raise InputError(f"a board is a table of {kinds}")
        cells, (height, width) = self.board.ravel(), self.board.shape
        terminal = np.isin(cells, [Cell.GOAL, Cell.SHEEP])
        if terminal.all():
            raise InputError("the board has no cell to start on")
        here, (down, right) = np.arange(cells.size)[:, None], np.transpose(list(ACTIONS.values()))
        rows, columns = (here // width + down).clip(0, height - 1), (here % width + right).clip(0, width - 1)
        targets = rows * width + columns
        entered = np.where(targets == here, Cell.BLANK, cells[targets])
        items = (entered == cell for cell in (Cell.GOAL, Cell.SHEEP, Cell.COIN, Cell.ROADBLOCK))
        components = np.stack([~terminal[targets], *items, np.zeros(targets.shape)], axis=2)
        components[terminal] = 0
        transitions = np.where(terminal[here] | terminal[targets], END, targets)
        super().__init__(MDP(transitions, components @ weights), discount=DISCOUNT)
        self.components = sparse.csr_array(components.reshape(-1, len(weights)))
        self.starts = self.live = np.flatnonzero(~terminal)

    def action_names(self, state: int) -> list[str]:
        """Return the four directions, which are legal in every state."""
        return list(ACTIONS)

    def largest_loop(self, table: Floats) -> float:
        """Return the largest sum of an (S, A) table round a bump on the edge, or round a step there and back."""
        states, actions = np.nonzero(self.mdp.transitions != END)
        targets = self.mdp.transitions[states, actions]
        back = np.where(targets == states, 0, table[targets, np.take(_REVERSE, actions)])
        return float((table[states, actions] + back).max(initial=-np.inf))


def delivery_world(rng: np.random.Generator) -> Gridworld:
    """Draw a gridworld of the paper's main family.

    Args:
        rng: The source of randomness.

    Returns:
        A gridworld of 15 to 150 cells. Its goal may be out of reach.
    """
    shape = rng.choice([3, 6, 10, 15]), rng.choice([5, 6, 10])
    cells, taken = np.full(np.prod(shape), Cell.BLANK), 0
    for item, tenths in {Cell.SHEEP: [0, 1, 3], Cell.ROADBLOCK: [0, 1, 5, 8], Cell.COIN: [0, 1, 2]}.items():
        share = rng.choice([share for share in tenths if taken + share < 10])
        cells[rng.choice(np.flatnonzero(cells == Cell.BLANK), share * cells.size // 10, replace=False)] = item
        taken += share
    cells[rng.integers(cells.size)] = Cell.GOAL
    choices = [-1], [0, 1, 5, 10, 50], [-5, -10, -50, -100], [1], [-2, -5, -10], [-1, -2, -3]
    return Gridworld(cells.reshape(shape), Weights(*(float(rng.choice(values)) for values in choices)))


def loop_world(rng: np.random.Generator, kind: int) -> Gridworld:
    """Draw a gridworld of the loop family from `rng`, in the class `kind`. Raises `InputError` for another class.

    It is best to end the episode in classes 1 and 2, and never to end it in class 3.
    """
    classes = {1: (-1, [-5, -10]), 2: (-1, [-10]), 3: (1, [-10])}
    if kind not in classes:
        raise unknown("class", str(kind), map(str, classes))
    step, sheep = classes[kind]
    height, width = rng.choice([3, 5]), rng.choice([1, 2])
    cells = np.full(height * width, Cell.BLANK)
    corners = rng.permutation(np.unique([0, width - 1, cells.size - width, cells.size - 1]))
    cells[corners[:2]] = Cell.GOAL, rng.choice([Cell.BLANK, Cell.SHEEP])
    weights = Weights(step, goal=float(rng.choice([0, 1.5, 10])), sheep=float(rng.choice(sheep)))
    return Gridworld(cells.reshape(height, width), weights)
