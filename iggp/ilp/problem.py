"""What a learner is given: training examples, perhaps fewer or mislabelled, and the game's types."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress
from numbers import Number
from typing import Any

import numpy as np

from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.ilp.programs.vocabulary import by_symbol
from iggp.runtime.errors import InputError


@dataclass(frozen=True)
class Problem:
    """All that a learner knows of a task."""

    train: Task
    types: Signature | None = None
    seed: int = 0
    seconds: float = float("inf")
    """How long the learner has."""
    noise: float = 0.0
    """The share of positives that are mislabelled, if the learner is told it, and otherwise 0."""


@dataclass(frozen=True)
class Sampling:
    """How a training set is drawn from a training file."""

    seed: int = 0
    examples: int | None = None
    """How many examples to keep. With one seed, a smaller set is part of every larger one."""
    noise: float = 0.0
    """This share of each sub-target's positives become negatives, and as many negatives become positives."""

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError(f"a seed cannot be below 0, as {self.seed} is")
        if self.examples is not None and self.examples < 1:
            raise InputError(f"a training set needs at least 1 example, not {self.examples}")
        if not 0 <= self.noise <= 1:
            raise InputError(f"noise is a share from 0 to 1, not {self.noise}")

    def draw(self, task: Task) -> Task:
        """The training set. It has no path, which would lead to the other splits."""
        if self.examples is not None:
            task = task.take(
                np.sort(generator(self.seed, "examples").permutation(len(task))[: self.examples])
            )
        return replace(task, positives=self._mislabelled(task) if self.noise else task.positives, path=None)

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
    """A task's backgrounds and atoms, with no positives and no path."""
    empty = AtomTable.from_sizes(
        task.positives.spellings, np.zeros(len(task), np.int64), np.empty(0, np.int32)
    )
    return replace(task, positives=empty, path=None, listing=None)


def generator(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def positive_cells(table: AtomTable, columns: Indices | list[int]) -> Indices:
    """The positives in some columns, in order. A *cell* is `example * atoms + column`."""
    return np.sort((table.rows * len(table.spellings) + table.indices)[np.isin(table.indices, columns)])


def negative_cells(
    table: AtomTable, columns: Indices | list[int], count: int, random: np.random.Generator
) -> Indices:
    """A uniform sample of at most `count` negatives in some columns, drawn without listing the others."""
    positive, total = positive_cells(table, columns), len(table) * len(columns)
    rows, places = np.divmod(
        random.choice(total, min(total, count + len(positive)), False), len(columns) or 1
    )
    cells = rows * len(table.spellings) + np.asarray(columns, np.int64)[places]
    return np.sort(cells[~np.isin(cells, positive)][:count])


def informative_negatives(table: AtomTable, columns: list[int], count: int, seed: int) -> Indices:
    """At most `count` negatives. Half are atoms that hold in other examples, which uniform samples miss."""
    random = generator(seed, "negatives")
    seen = np.intersect1d(columns, table.indices)
    unseen = np.setdiff1d(columns, seen)
    near = negative_cells(table, seen, max(count // 2, count - len(table) * len(unseen)), random)
    return np.union1d(near, negative_cells(table, unseen, count - len(near), random))


def predicted_atoms(predicted: Iterable[Any], test: Task) -> Iterator[list[str]]:
    """Each example's atoms, from a row that lists them, or that has a truth value for each of `test.atoms`."""
    for row in predicted:
        plain = row.tolist() if hasattr(row, "tolist") else row
        values = [plain] if isinstance(plain, str) or not isinstance(plain, Iterable) else list(plain)
        if not (values and isinstance(values[0], Number | np.bool_)):
            yield list(map(str, values))
        elif len(values) == len(test.atoms) and set(values) <= {0, 1}:
            yield list(compress(test.atoms, values))
        else:
            raise InputError(f"a row of numbers needs a 0 or a 1 for each of the {len(test.atoms):,} atoms")
