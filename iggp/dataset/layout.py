"""Where a dataset's folder keeps each file.

>>> TaskFile("nim", "next", "train").path.as_posix()
'data/train/nim_next_train.dat'
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from gdl import TARGETS

SPLITS = ("train", "validate", "test")
MANIFEST = "manifest.json"

_NAME = re.compile(rf"(.+)_({'|'.join(TARGETS)})_({'|'.join(SPLITS)})\.dat")


class TaskFile(NamedTuple):
    """What the name of a `.dat` file says."""

    game: str
    target: str
    split: str

    @classmethod
    def parse(cls, path: Path) -> Self | None:
        """Return what the name of `path` says, or None if it is not `<game>_<target>_<split>.dat`."""
        match = _NAME.fullmatch(path.name)
        return cls(*match.groups()) if match else None

    @property
    def path(self) -> Path:
        """Its place inside the dataset's folder."""
        return Path("data", self.split, f"{self.game}_{self.target}_{self.split}.dat")


def task_paths(game: str, targets: Iterable[str] = TARGETS) -> list[str]:
    """Return the places of a game's task files inside a dataset's folder, as its manifest spells them."""
    return [TaskFile(game, target, split).path.as_posix() for target in targets for split in SPLITS]


def types_path(game: str) -> Path:
    """Return the place of a game's types inside a dataset's folder."""
    return Path("types", f"{game}.typ")
