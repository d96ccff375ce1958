"""Predictions as a learner hands them over: a *row* for each example.

A row lists the atoms that hold, maps atoms to probabilities, or has a number for each of the task's atoms. Numbers
are truth values if they are whole, and probabilities if they are floats.
"""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl import Position
from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.ilp.scoring.predictions import spelling_of
from iggp.ilp.scoring.probabilities import Probabilities
from iggp.runtime.errors import InputError


def read_rows(rows: Iterable[Any], task: Task, name: str = "<predictions>") -> AtomTable:
    """Return some rows as a table, which is `Probabilities` if any row has them.

    Args:
        rows: A row for each example. An array or a tensor of shape (examples, atoms) will do.
        task: The task whose atoms the numbers of a row are for.
        name: What errors call the rows.

    Raises:
        InputError: If an atom is malformed, a row of numbers has the wrong length, or a probability is not one.
    """
    atoms = task.positives.spellings
    if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
        raise InputError(f"predictions need a row for each example, and cannot be a {type(rows).__name__}")
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.dtype.kind in "biuf":
        numbers = _checked(rows, atoms, name)
        held = numbers != 0
        table = AtomTable.from_sizes(atoms, held.sum(1), held.nonzero()[1])
        return Probabilities(table, numbers[held].astype(np.float64)) if rows.dtype.kind == "f" else table
    spellings = list(atoms)
    written: dict[str, int] = {}
    columns: list[Indices] = []
    values: dict[int, NDArray[Any]] = {}

    def numbered(listed: Sequence[str]) -> Indices:
        for atom in listed:
            if atom not in written:
                written[atom] = len(spellings)
                spellings.append(spelling_of(atom, Position(name, len(columns) + 1)))
        return np.array([written[atom] for atom in listed], np.int32)

    for place, row in enumerate(rows):
        plain = row.tolist() if hasattr(row, "tolist") else row
        items = [plain] if isinstance(plain, str) or not isinstance(plain, Iterable) else list(plain)
        if isinstance(plain, Mapping):
            listed = list(map(str, items))
            values[place] = _checked(_array(plain.values()), listed, name, place)[0]
            columns.append(numbered(listed))
        elif items and isinstance(items[0], Number | np.bool_):
            numbers = _checked(_array(items), atoms, name, place)[0]
            columns.append(np.flatnonzero(numbers))
            if numbers.dtype.kind == "f":
                values[place] = numbers[columns[-1]]
        else:
            columns.append(numbered(list(dict.fromkeys(map(str, items)))))
    table = AtomTable.from_rows(spellings, columns)
    if not values:
        return table
    filled = [values.get(place, np.ones(len(row))) for place, row in enumerate(columns)]
    return Probabilities(table, np.concatenate(filled, dtype=np.float64))


def _array(numbers: Iterable[Any]) -> NDArray[Any]:
    """One row of numbers, with shape (1, numbers). What is no number becomes NaN."""
    plain = (each.tolist() if hasattr(each, "tolist") else each for each in numbers)
    return np.array([[each if isinstance(each, int | float) else np.nan for each in plain]])


def _checked(numbers: NDArray[Any], atoms: Sequence[str], name: str, first: int = 0) -> NDArray[Any]:
    """Some rows of numbers, with shape (rows, atoms), once each is known to be from 0 to 1."""
    if numbers.shape[1] != len(atoms):
        wanted = f"a row of numbers needs one for each of the {len(atoms):,} atoms, not {numbers.shape[1]:,}"
        raise InputError(wanted, Position(name, first + 1))
    if (wrong := ~((numbers >= 0) & (numbers <= 1))).any():
        row, column = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
        message = f"{atoms[column]} is given {numbers[row, column]}, which is not a number from 0 to 1"
        raise InputError(message, Position(name, first + row + 1))
    return numbers
