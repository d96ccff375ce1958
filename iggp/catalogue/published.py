"""The published IGGP suite: which files it has, their hashes, and the repairs that make its games valid GDL.

All of that comes from `data/published.json`, which holds none of the suite's text. Its files are known by
their content, so a copy is recognised under any name and with either kind of line end.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from gdl import Position, RulesError
from iggp.catalogue.builtin import SHIPPED
from iggp.runtime.files import cache_folder

PREFIX = "published/"
HOW_TO_FETCH = "run `iggp fetch`, or `iggp fetch --from CLONE_OR_ARCHIVE` if you have a copy of the suite"


@dataclass(frozen=True)
class Repair:
    """What turns a damaged game into GDL. Its lines keep their numbers."""

    drop: str
    """The lines to blank, such as `3, 7-9`."""
    uncomment: bool = False
    """Whether the rules themselves are behind Prolog's `%%`."""
    add: Sequence[str] = ()
    """Sentences that were lost."""

    def dropped(self) -> set[int]:
        """Return the numbers of the lines to blank, counted from 1."""
        spans = [[int(end) for end in span.split("-")] for span in self.drop.split(",")]
        return {number for span in spans for number in range(span[0], span[-1] + 1)}

    def apply(self, text: str) -> str:
        """Return the repaired rules, given the damaged `text`."""
        dropped = self.dropped()
        lines = ["" if number in dropped else line for number, line in enumerate(text.splitlines(), 1)]
        if self.uncomment:
            lines = [re.sub(r"^(\s*)%% ?", r"\1", line) for line in lines]
        return "\n".join([*lines, *self.add, ""])


@dataclass(frozen=True)
class SuiteManifest:
    """The suite at its pinned commit. Paths are relative to the top of its repository."""

    repository: str
    commit: str
    games: dict[str, list[str]]
    """For each game, the path of its rules, then that of each start state if it has several."""
    repairs: dict[str, Repair]
    hashes: dict[str, str]
    """The `digest` of every file that the 50 games and their tasks need."""


@cache
def manifest() -> SuiteManifest:
    """Return the manifest that this package ships."""
    return msgspec.json.decode((SHIPPED / "data" / "published.json").read_bytes(), type=SuiteManifest)


def folder() -> Path:
    """Return where `iggp.fetch` keeps the suite. It is a dataset folder, with the published `.dat` files."""
    return cache_folder() / "published"


def digest(content: bytes) -> str:
    """Return git's hash of a file's `content`, taken with LF line ends."""
    content = content.replace(b"\r\n", b"\n")
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def is_fetched(path: str) -> bool:
    """Return whether the cache holds the suite's file at `path`, unchanged."""
    file = folder() / path
    return file.is_file() and digest(file.read_bytes()) == manifest().hashes[path]


def lacking(name: str) -> list[str]:
    """Return the paths of those rules and types of the game `name` that the cache does not hold unchanged."""
    return [path for path in [*manifest().games[name], f"types/{name}.typ"] if not is_fetched(path)]


def repaired(text: str) -> str:
    """Return the repaired rules if `text` is one of the damaged games, and otherwise the same text."""
    path = _damaged(text)
    return manifest().repairs[path].apply(text) if path else text


def refuse_damaged(text: str, origin: str) -> None:
    """Raise a `RulesError` if `text`, from the file `origin`, is one of the damaged games.

    The error gives the first bad line, and says how to get the game repaired.
    """
    if path := _damaged(text):
        repair = manifest().repairs[path]
        line = 1 if repair.uncomment else min(repair.dropped())
        name = PREFIX + Path(path).stem
        raise RulesError(
            f"line {line} is Prolog, not GDL: this file of the published IGGP suite has notes mixed into its "
            f"rules. Run `iggp fetch --from CLONE_OR_ARCHIVE`, then use the repaired game, {name}",
            Position(origin, line, 1, text.splitlines()[line - 1]),
        )


def start_state(text: str) -> str:
    """Return the `init` sentences in the `text` of a start state's file, without the line that imports the rules."""
    return re.sub(r"(?m)^import \S+", "", text)


def _damaged(text: str) -> str | None:
    found = digest(text.encode())
    return next((path for path in manifest().repairs if manifest().hashes[path] == found), None)
