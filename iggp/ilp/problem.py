"""What a learner is given: training examples, perhaps fewer or mislabelled, and the game's types."""

import math
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from iggp.dataset.atoms import by_symbol
from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.runtime.options import CheckedRecord, NonNegative
from iggp.runtime.seeds import generator


@dataclass(frozen=True)
class Problem:
    """All that a learner knows of a task.

    Attributes:
        train: The training examples.
        types: The game's types, if the dataset has them.
        seed: The seed for the learner's own random choices.
        seconds: How long the learner has.
        noise: The share of positives that are mislabelled, if the learner is told it, and otherwise 0.
        validate: Examples for tuning and for stopping early, with the same noise as `train` and cut down in the
            same proportion. It is None if the task has none, or if they are what the answer is scored on.
    """

    train: Task
    types: Signature | None = None
    seed: int = 0
    seconds: float = float("inf")
    noise: float = 0.0
    validate: Task | None = None


@dataclass(frozen=True)
class Sampling(CheckedRecord):
    """How a training set is drawn from a training file. A bad field raises `InputError`."""

    seed: NonNegative = 0
    examples: Annotated[int, Meta(ge=1)] | None = None
    """How many examples to keep. With one seed, a smaller set is part of every larger one."""
    noise: Annotated[float, Meta(ge=0, le=1)] = 0.0
    """This share of each sub-target's positives become negatives, and as many negatives become positives."""

    def draw(self, task: Task) -> Task:
        """Return the training set that is drawn from `task`. It has no path, which would lead to the other splits."""
        if self.examples is not None:
            shuffled = generator(self.seed, "examples").permutation(len(task))
            task = task.take(np.sort(shuffled[: self.examples]))
        return replace(task, positives=self._mislabelled(task) if self.noise else task.positives, path=None)

    def draw_validation(self, validate: Task, training_size: int) -> Task:
        """Return the validation set that goes with what `draw` takes from `training_size` examples.

        It is the same share of `validate`, and has the same noise, so that it is no way round either.
        """
        share = min(1, (self.examples or training_size) / training_size)
        return replace(self, examples=math.ceil(share * len(validate))).draw(validate)

    def _mislabelled(self, task: Task) -> AtomTable:
        table, random = task.positives, generator(self.seed, "noise")
        cells: list[Indices] = [np.empty(0, np.int64)]
        for columns in by_symbol(table.spellings).values():
            positive = positive_cells(table, columns)
            flips = round(self.noise * min(len(positive), len(task) * len(columns) - len(positive)))
            cells.append(random.permutation(positive)[round(self.noise * len(positive)) :])
            cells.append(negative_cells(table, columns, flips, random))
        rows, indices = np.divmod(np.sort(np.concatenate(cells)), len(table.spellings))
        return AtomTable.from_sizes(table.spellings, np.bincount(rows, minlength=len(task)), indices)


def unlabelled(task: Task) -> Task:
    """Return the backgrounds and atoms of `task`, with no positives and no path."""
    sizes, indices = np.zeros(len(task), np.int64), np.empty(0, np.int32)
    empty = AtomTable.from_sizes(task.positives.spellings, sizes, indices)
    return replace(task, positives=empty, path=None, listing=None)


def positive_cells(table: AtomTable, columns: Indices | list[int]) -> Indices:
    """Return the positives that `table` has in `columns`, as sorted cells of shape (positives,).

    A *cell* is one atom in one example, numbered `example * atoms + column`.
    """
    return np.sort((table.rows * len(table.spellings) + table.indices)[np.isin(table.indices, columns)])


def negative_cells(
    table: AtomTable, columns: Indices | list[int], count: int, random: np.random.Generator
) -> Indices:
    """Draw a uniform sample of negatives, without listing the others.

    Args:
        table: The positives of each example.
        columns: The atoms to draw among.
        count: The most negatives to draw.
        random: The source of the draws.

    Returns:
        Sorted cells, of shape (at most `count`,).
    """
    positive, total = positive_cells(table, columns), len(table) * len(columns)
    drawn = random.choice(total, min(total, count + len(positive)), replace=False)
    rows, places = np.divmod(drawn, len(columns) or 1)
    cells = rows * len(table.spellings) + np.asarray(columns, np.int64)[places]
    return np.sort(cells[~np.isin(cells, positive)][:count])


def informative_negatives(table: AtomTable, columns: list[int], count: int, seed: int) -> Indices:
    """Draw negatives as `negative_cells` does, from the stream of `seed`, but with more near misses.

    Half of them are atoms that hold in other examples, which a uniform sample of a large task would miss.
    """
    random = generator(seed, "negatives")
    seen = np.intersect1d(columns, table.indices)
    unseen = np.setdiff1d(columns, seen)
    near = negative_cells(table, seen, max(count // 2, count - len(table) * len(unseen)), random)
    return np.union1d(near, negative_cells(table, unseen, count - len(near), random))
