"""Saving a learner as an `.npz` file of plain arrays, which loads without pickle."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from iggp.mdp.npz import opened, scalar, typed
from iggp.runtime import files
from iggp.runtime.errors import InputError

FORMAT_VERSION = 1


class Storable(ABC):
    """A learner that can be saved whole, with its target networks and its optimisers, and so can train on."""

    @abstractmethod
    def _settings(self) -> dict[str, Any]:
        """Return the arguments that make an untrained learner like this one, as plain values."""

    @abstractmethod
    def _tensors(self) -> list[Tensor]:
        """Return all that training changes, always in the same order."""

    def save(self, path: str | Path) -> None:
        """Write the learner to a file of plain arrays.

        Args:
            path: The `.npz` file, which is replaced if it exists.

        Raises:
            InputError: If `path` is a folder.
            OSError: If it cannot be written.
        """
        about = {"learner": type(self).__name__, "settings": json.dumps(self._settings())}
        contents: dict[str, Any] = {"format_version": FORMAT_VERSION, **about}
        contents |= {f"tensor_{index}": each.detach().numpy() for index, each in enumerate(self._tensors())}
        with files.atomic(Path(path)) as file:
            np.savez(file, **contents)

    @classmethod
    def load(cls, path: str | Path, **unsaved: Any) -> Self:
        """Read a learner that `save` wrote. Nothing in the file is run.

        Args:
            path: The `.npz` file.
            **unsaved: The learner's arguments that are functions, which a file cannot hold.

        Returns:
            The learner, which acts and trains as the saved one did.

        Raises:
            InputError: If the file is damaged, holds another kind of learner, or has a later format.
            OSError: If it cannot be opened.
        """
        with opened(path, FORMAT_VERSION) as archive, torch.random.fork_rng(devices=[]):
            if (kind := scalar(archive, "learner", "U")) != cls.__name__:
                raise InputError(f"it holds a {kind}, not a {cls.__name__}")
            try:
                learner = cls(**json.loads(scalar(archive, "settings", "U")) | unsaved)
            except TypeError as error:
                raise InputError(f"its settings do not make a {kind}: {error}") from None
            for index, tensor in enumerate(learner._tensors()):
                stored = typed(archive, f"tensor_{index}", "bf", tensor.ndim)
                if stored.shape != tensor.shape:
                    raise InputError(f"tensor_{index} does not fit the learner's settings")
                tensor.detach().copy_(torch.from_numpy(stored))
        return learner
