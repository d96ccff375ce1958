"""Users' observations and actions, checked and in the form that a network takes."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iggp.runtime import arrays
from iggp.runtime.errors import InputError

Observations: TypeAlias = Any
"""N observations: an array of any numeric type whose first axis has length N, a dictionary of such arrays under
`observation` and `action_mask`, or N dictionaries with one observation each."""

_KEYS = "observation", "action_mask"


def split(name: str, observations: Observations) -> tuple[Any, Any]:
    """Return what is seen in some observations, and their action masks or None.

    Raises an `InputError` about `name` if a dictionary has no `observation`.
    """
    if not isinstance(observations, Mapping):
        rows = np.asarray(observations)
        if rows.dtype != object or rows.ndim != 1 or not all(isinstance(row, Mapping) for row in rows):
            return rows, None
        observations = {key: [row[key] for row in rows] for key in _KEYS if all(key in row for row in rows)}
    seen, masks = map(observations.get, _KEYS)
    if seen is None:
        raise InputError(f"{name} that are dictionaries must have the key {_KEYS[0]!r}")
    return seen, masks


def matrix(name: str, values: Any, width: int, count: int | None = None) -> NDArray[np.float32]:
    """Return some arrays of numbers as the rows of a table, with shape (N, width).

    Args:
        name: What an error calls the values.
        values: N arrays of any shape, each with `width` numbers.
        width: How many numbers a row must have.
        count: What N must be, if that is known.

    Raises:
        InputError: If the values have another size, or are not finite numbers.
    """
    array = np.asarray(values)
    if not array.ndim or math.prod(array.shape[1:]) != width or count not in (None, len(array)):
        wanted = f"({'N' if count is None else count}, {width})"
        raise InputError(f"{name} has shape {array.shape}, but must have shape {wanted}")
    if array.dtype.kind not in "biu":
        arrays.reals(name, array, array.shape)
    return array.reshape(len(array), width).astype(np.float32)
