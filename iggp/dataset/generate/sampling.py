"""A dataset's settings, the uniform sampler, and dealing examples into train, validate and test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gdl import Sample
from gdl.search import Unfinished, play_one_by_one
from iggp.dataset.formats.manifest import Unfired
from iggp.dataset.layout import SPLITS
from iggp.dataset.sets import Indices
from iggp.runtime.errors import InputError, unknown

if TYPE_CHECKING:
    from gdl import Game

SPLIT_BY = "state", "example"


@dataclass(frozen=True)
class Settings:
    """All that decides a dataset's bytes, beside its rules and types."""

    episodes: int = 100
    max_steps: int | None = None
    seed: int = 0
    sampler: str = "covering"
    split_by: str = "state"
    rename: bool = False

    def __post_init__(self) -> None:
        from iggp.dataset.generate.samplers import SAMPLERS  # the samplers import this class

        for name, least in ("episodes", 1), ("max_steps", 1), ("seed", 0):
            value = getattr(self, name)
            if not ((isinstance(value, int) and value >= least) or (name, value) == ("max_steps", None)):
                raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
        if self.sampler not in SAMPLERS:
            raise unknown("sampler", self.sampler, SAMPLERS)
        if self.split_by not in SPLIT_BY:
            raise unknown("way to split", self.split_by, SPLIT_BY)


class Splits(NamedTuple):
    """A number for each split."""

    train: int
    validate: int
    test: int


class Dealt(NamedTuple):
    """What a sampler gives: a game's examples, and which go to each split."""

    sample: Sample
    splits: dict[str, dict[str, Indices]]
    """For each target and split, the indices of its examples, shuffled."""
    unfired: list[Unfired] | None = None
    """The rules that fire in no example, if the sampler knows."""
    gaps: Sequence[str] = ()
    """Plain sentences on what else the examples cannot show."""
    reachable: int | None = None
    """How many states the game has, if the sampler saw them all."""


def sample_uniformly(game: "Game", settings: Settings, random: np.random.Generator) -> Dealt:
    """The uniform sampler: the examples of random play and no others, dealt at random."""
    sample, unfinished = play_one_by_one(game, settings.episodes, settings.max_steps, random)
    if settings.split_by == "example":
        sizes = dict.fromkeys(("goal", "legal", "terminal"), len(sample.states)) | {"next": len(sample.steps)}
        splits = {target: cut(shuffled(size, random)) for target, size in sizes.items()}
    else:
        origins = np.array([step.state for step in sample.steps], np.int64)
        splits = with_steps(cut(shuffled(len(sample.states), random)), origins, random)
    return Dealt(sample, splits, gaps=unfinished_gaps(unfinished, settings))


def unfinished_gaps(unfinished: Unfinished, settings: Settings) -> list[str]:
    """A sentence for each reason why some episodes did not reach their end."""
    limit = f"within {settings.max_steps:,} moves" if settings.max_steps else "and were given up"
    reasons = (unfinished.cut_short, limit), (unfinished.stuck, "because a role had no legal move")
    return [
        f"{count} of {settings.episodes} episodes did not reach a terminal state {reason}"
        for count, reason in reasons
        if count
    ]


def with_steps(
    states: dict[str, Indices], origins: Indices, random: np.random.Generator
) -> dict[str, dict[str, Indices]]:
    """The examples of each target and split, given the states of each split. A step goes where its origin does."""
    order = shuffled(len(origins), random)
    steps = {split: order[np.isin(origins[order], states[split])] for split in SPLITS}
    return {"goal": states, "legal": states, "terminal": states, "next": steps}


def shuffled(size: int, random: np.random.Generator) -> Indices:
    """A permutation made from plain draws alone, so that it does not rest on how NumPy shuffles."""
    return np.argsort(random.random(size), kind="stable")


def cut(order: Indices) -> dict[str, Indices]:
    train, validate = 2 * len(order) // 3, len(order) // 6
    return dict(zip(SPLITS, np.split(order, [train, train + validate]), strict=True))
