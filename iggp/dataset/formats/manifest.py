"""`manifest.json`: how each game of a dataset was made, and the checksums of its files."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TypedDict

from gdl import COMMON_TARGETS
from iggp.dataset.layout import MANIFEST
from iggp.runtime import files
from iggp.runtime.records import read_record, record_text

FORMAT = 3
NO_ENGINE = "none"
"""The engine of a game that has no rules."""
LATER_SETTINGS = "player", "hide_statics", "chance"
"""The settings that came with format 3. A record has one only if it is not at its default."""

_EARLIER_FORMAT = 2  # is written while it can say everything, so that such a dataset keeps its bytes


class Unfired(TypedDict):
    """A rule of a target that fires in no example."""

    target: str
    line: int
    rule: str
    status: str
    """`unreachable` if that is proved, `not found` by a search, or `not searched`."""
    proof: str


@dataclass(frozen=True)
class Record:
    """What the manifest says of one game."""

    settings: dict[str, bool | int | float | str | list[str] | None]
    """The options that decide its bytes, with the seed among them."""
    inputs: str
    """The checksum of its rules, and of its types and its matches if they were given."""
    engine: str
    version: str
    """The version of iggp that made it."""
    states: int
    examples: dict[str, dict[str, int]]
    """How many, by target and split."""
    checksums: dict[str, str]
    """The SHA-256 of each of its files, by path inside the dataset."""
    unfired: list[Unfired] | None = None
    """With the covering sampler, the rules for which it has no example."""
    gaps: list[str] = field(default_factory=list)
    """Plain sentences on what its data cannot show."""


@dataclass(frozen=True)
class _Manifest:
    format: int
    games: dict[str, Record]


def read_manifest(folder: Path) -> dict[str, Record]:
    """Return each game's record in a dataset's folder. A folder with no manifest, like the published one, has none.

    Raises `InputError` if the manifest is damaged, another tool's, or of a newer format.
    """
    path = folder / MANIFEST
    return read_record(path, _Manifest, "the manifest of a dataset", FORMAT).games if path.exists() else {}


def manifest_text(records: Mapping[str, Record]) -> str:
    """Return the content of `manifest.json` for these games' records."""
    is_plain = all(
        record.examples.keys() == COMMON_TARGETS.keys()
        and record.engine != NO_ENGINE
        and record.settings.keys().isdisjoint(LATER_SETTINGS)
        for record in records.values()
    )
    return record_text(
        _EARLIER_FORMAT if is_plain else FORMAT,
        {"games": {game: asdict(records[game]) for game in sorted(records)}},
    )


def checksum(content: object) -> str:
    """Return the SHA-256 of any `content` that JSON can hold."""
    return files.checksum(json.dumps(content, sort_keys=True))
