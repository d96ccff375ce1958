"""The range of a learner's continuous actions, which its networks see scaled to lie from -1 to 1."""

from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from iggp.runtime.errors import InputError
from iggp.studies.deep.core import Array

Bounds: TypeAlias = tuple[ArrayLike, ArrayLike]
"""The lowest and the highest action. Each is one number, or has one for each dimension."""


class ActionRange:
    """The range of actions that have `dimensions` numbers each. All actions come as (rows, dimensions).

    Without `bounds`, it is the range of all the actions observed so far. Bounds that are not finite, not in order
    or not of the actions' shape raise an `InputError`.
    """

    def __init__(self, dimensions: int, bounds: Bounds | None = None) -> None:
        self._is_given, self._has_observed = bounds is not None, False
        try:
            low, high = (
                np.full(dimensions, end, np.float32) for end in ((-1, 1) if bounds is None else bounds)
            )
        except (TypeError, ValueError):
            raise InputError(f"bounds must be (low, high), each 1 or {dimensions} numbers") from None
        if not (np.isfinite([low, high]).all() and (low <= high).all()):
            raise InputError(f"bounds must be finite, with the lower first, unlike {bounds}")
        self._low, self._high = torch.from_numpy(low), torch.from_numpy(high)

    def observe(self, actions: Tensor) -> Tensor:
        """Take in some training actions, and return them scaled. One outside given bounds raises an `InputError`."""
        low, high = actions.float().aminmax(dim=0)
        if self._is_given or self._has_observed:
            low, high = low.minimum(self._low), high.maximum(self._high)
        if self._is_given and not (low.equal(self._low) and high.equal(self._high)):
            raise InputError(
                f"the batch has actions outside the bounds {self._low.tolist()} to {self._high.tolist()}"
            )
        self._low, self._high, self._has_observed = low, high, True
        return self.scale(actions)

    def scale(self, actions: Tensor) -> Tensor:
        """Return the actions as the networks see them. A dimension that has only one value keeps its unit."""
        middle, radius = self._middle_and_radius()
        return (actions - middle) / radius.where(radius > 0, 1)

    def restore(self, scaled: Tensor) -> Array:
        """Return the actions that the networks' outputs stand for."""
        middle, radius = self._middle_and_radius()
        return (middle + radius * scaled).clamp(self._low, self._high).numpy()

    def _middle_and_radius(self) -> tuple[Tensor, Tensor]:
        return (self._high + self._low) / 2, (self._high - self._low) / 2
