"""Choosing some of a dataset's tasks, and finding their types."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gdl import TARGETS
from iggp.dataset.folder import Dataset
from iggp.dataset.layout import types_path
from iggp.dataset.typing.signature import Signature
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.options import CheckedRecord


@dataclass(frozen=True)
class Selection(CheckedRecord):
    """Some of a dataset's tasks: by game, by target, and by name, such as `nim_next`.

    Each field is one name or several, which may hold `*`. An empty one stands for all.
    """

    games: str | Sequence[str] = ()
    targets: str | Sequence[str] = ()
    tasks: str | Sequence[str] = ()

    def of(self, dataset: Dataset) -> list[tuple[str, str]]:
        """Return the game and the target of each task of `dataset` that meets all three conditions.

        Raises `InputError` if a name matches nothing, or no task is left.
        """
        names = {f"{game}_{target}": (game, target) for game, target in dataset.tasks}
        games = _matching("game", self.games, dataset.games)
        targets = _matching("target", self.targets, list(TARGETS))
        tasks = [names[name] for name in _matching("task", self.tasks, list(names))]
        chosen = [(game, target) for game, target in tasks if game in games and target in targets]
        if not chosen:
            raise InputError(f"no task of {dataset.folder} is among those asked for")
        return chosen


def types_of(dataset: Dataset, game: str) -> Signature | None:
    """Return the types of `game`, if `dataset` has them."""
    return dataset.types(game) if (dataset.folder / types_path(game)).is_file() else None


def _matching(kind: str, patterns: str | Sequence[str], names: list[str]) -> list[str]:
    found = set() if patterns else set(names)
    for pattern in [patterns] if isinstance(patterns, str) and patterns else patterns:
        matches = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
        if not matches:
            raise unknown(kind, pattern, names)
        found.update(matches)
    return [name for name in names if name in found]
