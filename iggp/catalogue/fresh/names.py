"""The names of fresh games and of their suites.

>>> read_name("fresh:level=3,seed=17").in_dataset
'fresh_3_17'
>>> level_of("fresh_3_17"), level_of("tictactoe")
(3, None)
"""

import re
from typing import NamedTuple

from iggp.catalogue.fresh.draws import Stream
from iggp.runtime.errors import InputError

GENERATOR = "fresh"
LEVELS = range(1, 6)
GAMES_A_LEVEL = 20

_DIGITS = 18  # of a seed, at most
_SETTING = re.compile(rf"\s*(\w+)\s*=\s*([0-9]{{1,{_DIGITS}}})\s*")


class FreshName(NamedTuple):
    """What decides a fresh game. It prints as the name that users write."""

    level: int
    seed: int

    def __str__(self) -> str:
        return f"{GENERATOR}:level={self.level},seed={self.seed}"

    @property
    def in_dataset(self) -> str:
        """The game's name in a dataset's folder."""
        return f"{GENERATOR}_{self.level}_{self.seed}"


def is_fresh(name: str) -> bool:
    """Return whether the name of a game or a suite is meant for this generator, even if it is malformed."""
    return name.partition(":")[0] == GENERATOR


def read_name(name: str) -> FreshName:
    """Return the level and seed of a name such as `fresh:level=3,seed=17`, or raise an `InputError`."""
    found = FreshName(*_settings(name, FreshName._fields, f"a fresh game is named like {FreshName(3, 17)}"))
    if found.level not in LEVELS:
        raise InputError(f"{name}: the level must be {LEVELS[0]} to {LEVELS[-1]}")
    return found


def level_of(game: str) -> int | None:
    """Return the level of a fresh game from its name in a dataset, such as `fresh_3_17`, or None for another game."""
    match = re.fullmatch(rf"{GENERATOR}_([{LEVELS[0]}-{LEVELS[-1]}])_[0-9]+", game)
    return int(match[1]) if match else None


def suite(name: str = GENERATOR) -> list[str]:
    """Return the games of the suite `fresh` or `fresh:seed=N`, by level. Raises an `InputError` if it is malformed.

    The fixed suite has the seeds 1 to 20 at each level. Another has long seeds that are drawn from `N`.
    """
    if name == GENERATOR:
        return [str(FreshName(level, 1 + index)) for level in LEVELS for index in range(GAMES_A_LEVEL)]
    [seed] = _settings(name, ("seed",), f"a fresh suite is named {GENERATOR}, or like {GENERATOR}:seed=7")
    stream = Stream(GENERATOR, "suite", seed)
    return [
        str(FreshName(level, stream.below(10**_DIGITS))) for level in LEVELS for _ in range(GAMES_A_LEVEL)
    ]


def _settings(name: str, keys: tuple[str, ...], advice: str) -> list[int]:
    """The value that a name gives to each key. It must give each once, and no other."""
    matches = [_SETTING.fullmatch(setting) for setting in name.partition(":")[2].split(",")]
    values = {match[1]: int(match[2]) for match in matches if match}
    if len(matches) != len(keys) or set(values) != set(keys):
        raise InputError(f"cannot read {name!r}: {advice}, with whole numbers of at most {_DIGITS} digits")
    return [values[key] for key in keys]
