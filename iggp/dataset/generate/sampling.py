"""A dataset's settings, the uniform sampler, and dealing examples into train, validate and test."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gdl import MOVE_TARGETS, TARGETS, Game, Sample, Unfinished, play_episodes
from iggp.dataset.formats.manifest import LATER_SETTINGS, Unfired
from iggp.dataset.layout import SPLITS
from iggp.dataset.sets import Indices
from iggp.runtime.errors import unknown
from iggp.runtime.options import CheckedRecord, Count, NonNegative

SPLIT_BY = "state", "example"
MATCHES = "matches"
"""What stands for the sampler of a game whose examples come from recorded matches."""
Played: TypeAlias = tuple[Sample, Unfinished]
"""What is kept of some episodes, and how many of them did not end."""


@dataclass(frozen=True)
class Settings(CheckedRecord):
    """All that decides a dataset's bytes, beside its rules and types.

    Args:
        episodes: How many games to play.
        max_steps: The most moves in one, or None to play each to its end.
        seed: What decides all random choices.
        sampler: A name in `samplers.SAMPLERS`.
        split_by: "state" to keep all the examples of a state in one split, or "example" to deal each target's apart.
        rename: Whether to give the game's symbols meaningless names.
        player: The name of who plays the episodes, or None for uniformly random play.
        hide_statics: The static relations to leave out, in lower case and in order.
        chance: Whether a role named `random` moves at random when a player plays the others.

    Raises:
        InputError: If a setting is unknown or out of range.
    """

    episodes: Count = 100
    max_steps: Count | None = None
    seed: NonNegative = 0
    sampler: str = "covering"
    split_by: str = "state"
    rename: bool = False
    player: str | None = None
    hide_statics: list[str] = field(default_factory=list)
    chance: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.split_by not in SPLIT_BY:
            raise unknown("way to split", self.split_by, SPLIT_BY)

    def recorded(self) -> dict[str, Any]:
        """Return the settings as the manifest has them."""
        usual = asdict(Settings())
        return {
            name: value
            for name, value in asdict(self).items()
            if name not in LATER_SETTINGS or value != usual[name]
        }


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


def sample_uniformly(
    game: Game, settings: Settings, random: np.random.Generator, played: Played | None = None
) -> Dealt:
    """Return the examples of a game's episodes and no others, dealt at random. This is the uniform sampler."""
    sample, unfinished = played or play_episodes(game.reasoner, settings.episodes, settings.max_steps, random)
    if settings.split_by == "example":
        splits = {
            target: cut(shuffled(len(sample.steps if target in MOVE_TARGETS else sample.states), random))
            for target in sorted(game.rulebook.targets, key=MOVE_TARGETS.__contains__)
        }
    else:
        origins = np.array([step.state for step in sample.steps], np.int64)
        splits = with_steps(cut(shuffled(len(sample.states), random)), origins, random)
    return Dealt(sample, splits, gaps=unfinished_gaps(unfinished, settings))


def unfinished_gaps(unfinished: Unfinished, settings: Settings) -> list[str]:
    """Return a sentence for each reason why some episodes that were played with these settings did not reach their
    end.
    """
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
    """Return the examples of each target and split, where a step goes to the split of its state.

    Args:
        states: The states of each split.
        origins: The state of each step, of shape (steps,).
        random: What shuffles the steps.
    """
    order = shuffled(len(origins), random)
    steps = {split: order[np.isin(origins[order], states[split])] for split in SPLITS}
    return {target: steps if target in MOVE_TARGETS else states for target in TARGETS}


def shuffled(size: int, random: np.random.Generator) -> Indices:
    """Return a permutation of shape (size,), made from plain draws so that it does not rest on how NumPy shuffles."""
    return np.argsort(random.random(size), kind="stable")


def cut(order: Indices) -> dict[str, Indices]:
    """Return the first two thirds of some examples as train, the next sixth as validate, and the rest as test."""
    train, validate = 2 * len(order) // 3, len(order) // 6
    return dict(zip(SPLITS, np.split(order, [train, train + validate]), strict=True))
