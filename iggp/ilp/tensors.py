"""A task as arrays for networks: a tensor for each predicate, the statics included.

The layout depends on the task's facts, atoms, statics and types, and not on its examples. So it is the same for all
the splits of a task, and for any slice of one.

>>> table = AtomTable.from_rows(["true_on(2)", "true_on(10)"], [[1]])
>>> view = Tensors(Task(["succ(2, 10)"], table, AtomTable.from_rows(["terminal()"], [[0]])))
>>> view.axes["true_on/1"], view.inputs["true_on/1"].tolist(), view.labels["terminal/0"].tolist()
((('2', '10'),), [[0.0, 1.0]], [1.0])
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl import LimitError, Symbol
from iggp.dataset.atoms import Atom, by_symbol, in_natural_order, spell
from iggp.dataset.folder import types_beside
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.options import checks_options

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]

MAX_CELLS = 1 << 28
"""The most numbers in all the tensors of a task, or in one graph, by default. They take 1 GB."""


def indicator(symbol: Symbol) -> str:
    """Return the name of a predicate with its arity, as in `true_cell/3`."""
    return f"{symbol[0]}/{symbol[1]}"


def arguments_of(atoms: Iterable[str]) -> list[list[str]]:
    """Return the arguments of each of some flat atoms, as they are spelled."""
    return [list(map(spell, Atom(atom).args)) for atom in atoms]


def checked_task(task: Task) -> Task:
    """Return `task`, or raise an `InputError` if it is something else, such as a path."""
    if not isinstance(task, Task):
        raise InputError(f"expected an iggp.Task, as iggp.read gives, not {task!r}")
    return task


class Tensors:
    """A task as a tensor of ones and zeros for each flat predicate, by names such as `true_cell/3`.

    Args:
        task: The examples. Give a slice of them, such as `task[:256]`, for a batch.
        types: The game's types, by default those of the task's dataset. An axis has the terms of its argument's type,
            or without types those that the argument takes. Numbers are in order.
        one_axis: Whether every axis has all the terms instead, as relational networks need.
        max_cells: The most numbers in all the tensors together.

    Attributes:
        inputs: The tensor of each predicate of states and moves, with shape (examples, *axes).
        statics: That of each static predicate, with shape (*axes,).
        labels: That of each sub-target, with shape (examples, *axes).
        masks: Which cells of each sub-target are atoms of the task, with shape (*axes,). The others are not scored.
        axes: For each predicate, the terms along the axis of each argument.

    Raises:
        LimitError: If the tensors would have more than `max_cells` numbers.
    """

    @checks_options
    def __init__(
        self,
        task: Task,
        types: Signature | None = None,
        *,
        one_axis: bool = False,
        max_cells: int = MAX_CELLS,
    ) -> None:
        self._task = checked_task(task)
        vocabulary = Vocabulary(task, types or (types_beside(task.path) if task.path else None))
        parts = task.backgrounds.spellings, task.static_spellings, task.positives.spellings
        groups = [by_symbol(atoms) for atoms in parts]
        arguments = list(map(arguments_of, parts))
        terms: dict[str, list[set[str]]] = {}
        for group, rows in zip(groups, arguments, strict=True):
            for symbol, columns in group.items():
                declared = vocabulary.declared.get(symbol, ())
                axes = terms.setdefault(indicator(symbol), [set() for _ in range(symbol[1])])
                for place, axis in enumerate(axes):
                    axis.update(rows[column][place] for column in columns)
                    axis.update(map(spell, vocabulary.type_terms(declared[place])) if declared else ())
        every = in_natural_order(term for axes in terms.values() for axis in axes for term in axis)
        self.axes = {
            name: tuple(every if one_axis else in_natural_order(axis) for axis in axes)
            for name, axes in terms.items()
        }
        self._check_size(groups, max_cells)
        facts, statics, self._atoms = (self._cells(*pair) for pair in zip(groups, arguments, strict=True))
        self.inputs, self.labels = (
            self._varying(facts, task.backgrounds),
            self._varying(self._atoms, task.positives),
        )
        self.statics = {name: self._marked(name, cells) for name, (_, cells) in statics.items()}
        self.masks = {
            name: self._marked(name, cells).astype(np.bool_) for name, (_, cells) in self._atoms.items()
        }

    def __repr__(self) -> str:
        shapes = (
            f"{name} {each.shape}"
            for part in (self.inputs, self.statics, self.labels)
            for name, each in part.items()
        )
        return f"<Tensors: {', '.join(shapes)}>"

    def matrix(self, outputs: Mapping[str, ArrayLike]) -> NDArray[Any]:
        """Return a network's outputs as a matrix of shape (examples, atoms), which `score_predictions` takes.

        Args:
            outputs: Probabilities or truth values for each sub-target, shaped as in `labels`. One that is left out
                is false.

        Raises:
            InputError: If a sub-target is unknown, or its output has another shape.
        """
        arrays = {name: np.asarray(output) for name, output in outputs.items()}
        shape = len(self._task), len(self._task.positives.spellings)
        matrix = np.zeros(shape, np.result_type(np.bool_, *arrays.values()))
        for name, array in arrays.items():
            if name not in self.labels:
                raise unknown("sub-target", name, self.labels)
            if array.shape != self.labels[name].shape:
                raise InputError(f"{name} must have the shape {self.labels[name].shape}, not {array.shape}")
            columns, cells = self._atoms[name]
            matrix[:, columns] = array.reshape(len(matrix), self.masks[name].size)[:, cells]
        return matrix

    def _shape(self, name: str) -> tuple[int, ...]:
        return tuple(map(len, self.axes[name]))

    def _check_size(self, groups: Sequence[Mapping[Symbol, list[int]]], max_cells: int) -> None:
        copies = (
            len(self._task),
            1,
            len(self._task) + 1,
        )  # of the inputs, the statics, and the labels with their mask
        sizes = [
            (count * math.prod(self._shape(indicator(symbol))), indicator(symbol))
            for group, count in zip(groups, copies, strict=True)
            for symbol in group
        ]
        if (total := sum(size for size, _ in sizes)) > max_cells:
            name = max(sizes)[1]
            raise LimitError(
                f"the tensors would hold {total:,} numbers, and the limit is {max_cells:,}: the largest is {name}, "
                f"with the axes {self._shape(name)}. Take a slice of the examples, or use graphs"
            )

    def _cells(
        self, group: Mapping[Symbol, list[int]], rows: Sequence[list[str]]
    ) -> dict[str, tuple[Ints, Ints]]:
        """For each predicate, the columns of its atoms and the cell of each in the flattened axes."""
        found = {}
        for symbol, columns in group.items():
            cells: Ints = np.zeros(len(columns), np.int64)
            for place, axis in enumerate(self.axes[indicator(symbol)]):
                index = {term: at for at, term in enumerate(axis)}
                cells = cells * len(axis) + np.array([index[rows[each][place]] for each in columns], np.int64)
            found[indicator(symbol)] = np.array(columns, np.int64), cells
        return found

    def _marked(self, name: str, cells: Ints) -> Floats:
        tensor = np.zeros(self._shape(name), np.float32)
        tensor.flat[cells] = 1
        return tensor

    def _varying(self, places: Mapping[str, tuple[Ints, Ints]], table: AtomTable) -> dict[str, Floats]:
        tensors = {}
        for name, (columns, cells) in places.items():
            own = table.over(table.spellings[column] for column in columns)
            flat = np.zeros((len(table), math.prod(self._shape(name))), np.float32)
            flat[own.rows, cells[own.indices]] = 1
            tensors[name] = flat.reshape(len(table), *self._shape(name))
        return tensors
