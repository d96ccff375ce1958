"""Predictions as a learner hands them over: a *row* for each example.

A row lists the atoms that hold, maps atoms to probabilities, or has a number for each of the task's atoms. Numbers
are truth values if they are whole, and probabilities if they are floats.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, filterfalse
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl import Position
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.ilp.scoring.predictions import spelling_of
from iggp.ilp.scoring.probabilities import Probabilities
from iggp.runtime.errors import InputError


def read_rows(rows: Iterable[Any], task: Task, name: str = "<predictions>") -> AtomTable:
    """Return some rows as a table, which is `Probabilities` if any row has them.

    Args:
        rows: A row for each example. An array or a tensor of shape (examples, atoms) will do, and so will a data
            frame, whose columns may be named by atoms.
        task: The task whose atoms the numbers of a row are for.
        name: What errors call the rows.

    Raises:
        InputError: If an atom is malformed, a row of numbers has the wrong length, or a probability is not one.
    """
    atoms = task.positives.spellings
    if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
        raise InputError(f"predictions need a row for each example, and cannot be a {type(rows).__name__}")
    if hasattr(rows, "columns") and hasattr(rows, "to_numpy"):
        if all(isinstance(column, str) for column in rows.columns):
            atoms = [spelling_of(column, Position(name, 1)) for column in rows.columns]
        rows = rows.to_numpy()
    listed = rows if isinstance(rows, np.ndarray) else list(map(_plain, rows))
    if (matrix := _matrix(listed)) is not None:
        held = _checked(matrix, atoms, name) != 0
        table = AtomTable.from_sizes(atoms, held.sum(1), held.nonzero()[1])
        return Probabilities(table, matrix[held].astype(np.float64)) if matrix.dtype.kind == "f" else table
    return _read_each(map(_plain, listed) if listed is rows else listed, atoms, name)


def _plain(row: Any) -> Collection[Any]:
    """A row as a collection of Python's own values. A single atom or number is a row of one."""
    if isinstance(row, (list, set, dict)):
        return row
    row = row.tolist() if hasattr(row, "tolist") else row
    if isinstance(row, Mapping):
        return dict(row)
    return [row] if isinstance(row, str) or not isinstance(row, Iterable) else list(row)


def _has_numbers(row: Collection[Any]) -> bool:
    first = next(iter(row), "")
    return not isinstance(first, str) and isinstance(first, Number | np.bool_)


def _matrix(rows: NDArray[Any] | Sequence[Collection[Any]]) -> NDArray[Any] | None:
    """The rows as one array of shape (examples, atoms), if they are all numbers, and all of one length."""
    if isinstance(rows, np.ndarray) or (rows and _has_numbers(rows[0])):
        with suppress(ValueError, TypeError, RuntimeError):
            matrix = np.asarray(rows)
            return matrix if matrix.ndim == 2 and matrix.dtype.kind in "biuf" else None
    return None


def _read_each(rows: Iterable[Collection[Any]], atoms: Sequence[str], name: str) -> AtomTable:
    """Rows of any kinds. An atom that is written gets a column after the task's `atoms`."""
    spellings, written = list(atoms), dict[str, int]()
    offsets, columns, values = [0], list[int](), dict[int, list[float]]()
    for place, row in enumerate(rows):
        if isinstance(row, dict) or not _has_numbers(row):
            texts: Collection[str]
            if isinstance(row, dict):
                texts = list(map(str, row))
                values[place] = _probabilities(list(row.values()), texts, name, place)
            else:
                texts = dict.fromkeys(map(str, row))
            for text in filterfalse(written.__contains__, texts):
                written[text] = len(spellings)
                spellings.append(spelling_of(text, Position(name, place + 1)))
            columns += map(written.__getitem__, texts)
        else:
            numbers = _checked(_array(row), atoms, name, place)[0]
            columns += np.flatnonzero(numbers).tolist()
            if numbers.dtype.kind == "f":
                values[place] = numbers[numbers != 0].tolist()
        offsets.append(len(columns))
    table = AtomTable(spellings, np.array(offsets), np.array(columns, np.int32))
    if not values:
        return table
    filled = (values.get(place) or [1.0] * size for place, size in enumerate(table.sizes.tolist()))
    return Probabilities(table, np.fromiter(chain.from_iterable(filled), np.float64))


def _probabilities(given: list[Any], atoms: Sequence[str], name: str, place: int) -> list[float]:
    """The values of one row's dictionary, once each is known to be from 0 to 1."""
    if not all(type(each) is float and 0 <= each <= 1 for each in given):
        given = _checked(_array(given), atoms, name, place)[0].tolist()
    return given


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
