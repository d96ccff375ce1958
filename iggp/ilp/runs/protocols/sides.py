"""Where a job's training and test examples come from: the dataset, another one, or new draws of either."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from gdl import GameWarning
from iggp.catalogue.lookup import Source
from iggp.dataset.folder import Dataset
from iggp.dataset.layout import TaskFile
from iggp.dataset.task import Task
from iggp.runtime.errors import InputError


class Side(NamedTuple):
    """One game of a dataset, as a job trains or is tested on it."""

    dataset: Dataset
    game: str
    seed: int | None = None
    """The seed that the examples are generated with, in a run that redraws them."""
    folder: Path | None = None
    """Where the examples are, if they are not the dataset's own."""

    def read(self, target: str, split: str) -> Task | None:
        """Return the examples of one file, or None if there is no such file."""
        examples, file = (
            Dataset(self.folder) if self.folder else self.dataset,
            TaskFile(self.game, target, split),
        )
        return examples.read(*file) if file in examples.files else None

    def source(self) -> Source | None:
        """Return the game's rules, or None if the dataset lacks them."""
        try:
            return self.dataset.source(self.game)
        except InputError:
            return None


def draw(side: Side) -> None:
    """Generate the examples of a `side` in its folder."""
    from iggp.dataset.generate.redrawing import redraw

    assert side.folder and side.seed is not None
    with warnings.catch_warnings(
        action="ignore", category=GameWarning
    ):  # a job's row says if it is degenerate
        redraw(side.dataset, side.game, side.seed, side.folder)


@dataclass(frozen=True)
class Sides:
    """The two sides of every job of a run."""

    train: Dataset
    test: Dataset | None = None
    """The dataset to test on, if it is another."""
    partners: Mapping[str, str] = field(default_factory=dict)
    """The game of `test` for each game of `train`."""
    drafts: Path | None = None
    """Where new draws go, in a run that redraws."""

    def check_redrawable(self, games: Iterable[str]) -> None:
        """Raise `InputError` unless these games and their partners can be generated again."""
        from iggp.dataset.generate.redrawing import check_redrawable

        for game in games:
            for side in self.of(game, 0):
                check_redrawable(side.dataset, side.game)

    def redrawn_in(self, drafts: Path) -> Self:
        """Return these sides with data of its own for each seed, which `draw` puts under `drafts`."""
        return replace(self, drafts=drafts)

    def of(self, game: str, seed: int) -> tuple[Side, Side]:
        """Return the training side and the test side of a job on `game` with this `seed`."""
        train = self._side("train", self.train, game, seed)
        return train, self._side("test", self.test, self.partners[game], seed) if self.test else train

    def _side(self, name: str, dataset: Dataset, game: str, seed: int) -> Side:
        """A job's seed is added to the dataset's, so seed 0 gets the dataset itself."""
        if not self.drafts:
            return Side(dataset, game)
        first = dataset.manifest[game].settings["seed"]
        assert isinstance(first, int)
        return Side(dataset, game, first + seed, self.drafts / name / f"{game}-seed{seed}" if seed else None)
