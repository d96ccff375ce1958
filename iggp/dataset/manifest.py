"""`manifest.json`: how each game of a dataset was made, and the checksums of its files."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TypedDict

from iggp import files
from iggp.dataset.layout import MANIFEST
from iggp.errors import InputError

FORMAT = 2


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

    settings: dict[str, int | str | None]
    """The options that decide its bytes, with the seed among them."""
    inputs: str
    """The checksum of its rules, and of its types if they were given."""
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


def read_manifest(folder: Path) -> dict[str, Record]:
    """Each game's record. A folder with no manifest, such as the published one, has none."""
    path = folder / MANIFEST
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
        if content["format"] not in (1, FORMAT):
            raise InputError(f"{path} has format {content['format']}, and this version reads format {FORMAT}")
        records = {game: Record(**record) for game, record in content["games"].items()}
        for record in records.values():
            parts = record.settings, record.checksums, *record.examples.values()
            if not all(isinstance(part, dict) for part in parts):
                raise TypeError("settings, checksums and examples must be objects")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not the manifest of a dataset ({error!r})") from None
    return records


def write_manifest(folder: Path, records: Mapping[str, Record]) -> None:
    content = {"format": FORMAT, "games": {game: asdict(records[game]) for game in sorted(records)}}
    files.write(folder / MANIFEST, json.dumps(content, indent=2) + "\n")


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum(content: object) -> str:
    """The SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
