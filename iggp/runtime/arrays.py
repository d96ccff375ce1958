"""Names for array types, and the checks that name what is wrong with a user's array."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from iggp.runtime.errors import InputError

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Shape: TypeAlias = tuple[int, ...]

_SLACK = 1e-4  # how far from 1 a sum of float32 probabilities may be
_SMALL_BLOCK, _MOST_BLOCKS = 2**18, 128


def blocks(shape: Shape) -> list[slice]:
    """Return slices of the first axis of a table of this `shape`, so that temporary arrays can stay small."""
    rows = max(_SMALL_BLOCK // max(1, math.prod(shape[1:])), 1 + shape[0] // _MOST_BLOCKS)
    return [slice(first, first + rows) for first in range(0, shape[0], rows)]


def integers(name: str, values: ArrayLike, shape: Shape, allowed: range) -> Ints:
    """Return `values` as int32, or raise an `InputError` about `name` unless they have this `shape` and range."""
    array = _checked(name, values, shape, "iu", "integers")
    outside = array < allowed.start
    outside |= array >= allowed.stop
    _refuse(name, array, outside, f"out of the range {allowed.start} to {allowed.stop - 1}")
    return np.require(array, np.int32, ["C", "W"])


def reals(name: str, values: ArrayLike, shape: Shape) -> Floats:
    """Return `values` as float64, or raise an `InputError` about `name` unless they are finite, with this `shape`."""
    array = _checked(name, values, shape, "biuf", "numbers")
    _refuse(name, array, ~np.isfinite(array), "but NaN and infinity are not allowed")
    return np.require(array, np.float64, ["C", "W"])


def distributions(name: str, values: ArrayLike, shape: Shape) -> Floats:
    """Check and return `values` as `reals` does. Their last axis must also hold probabilities that sum to 1."""
    array = reals(name, values, shape)
    _refuse(name, array, array < 0, "but a probability cannot be negative")
    totals = np.atleast_1d(array.sum(axis=-1))
    _refuse(f"the sum of {name}", totals, np.abs(totals - 1) > _SLACK, "not 1")
    return array


def _checked(name: str, values: ArrayLike, shape: Shape, kinds: str, meaning: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in kinds:
        raise InputError(f"{name} must hold {meaning}, not dtype {array.dtype}")
    if array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}, but must have shape {shape}")
    return array


def _refuse(name: str, array: NDArray[Any], wrong: Bools, reason: str) -> None:
    if wrong.any():
        index = np.unravel_index(wrong.argmax(), wrong.shape)
        place = f"[{', '.join(map(str, index))}]" if index else ""
        raise InputError(f"{name}{place} is {array[index]}, {reason}")
