"""The games that a name can mean: a file, a built-in game at any size, a game of the published suite, or a fresh one.

>>> source("connect_four:columns=5,rows=4").name
'connect_four_5x4x4'
>>> game("tictactoe").roles
('cross', 'nought')
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

import gdl
from gdl import read_text
from iggp.catalogue import builtin, published
from iggp.catalogue.fresh import names as fresh
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.options import checks_options

_RULES_SUFFIXES = ".gdl", ".kif", ".txt", ".pl", ".hrf", ".lp"
_STARTS_SUFFIX = ".starts.json"

SUITES: dict[str, Callable[[], list[str]]] = {
    "builtin": builtin.names,
    "published": lambda: [published.PREFIX + game for game in published.manifest().games],
    fresh.GENERATOR: fresh.suite,
}
"""The function that lists each suite's games, by the suite's name."""


@dataclass(frozen=True)
class Source:
    """A game as text: all that it takes to play it, or to store it in a dataset."""

    name: str
    """Letters, digits, `_` and `-` only, so it is safe in a file name."""
    text: str = field(repr=False)
    starts: tuple[str, ...] = field(default=(), repr=False)
    """The `init` sentences of each start state, for a game that has several."""
    types: str | None = field(default=None, repr=False)
    """The text of its `.typ` file."""
    origin: str = "<text>"
    """Where the rules came from, for messages."""
    types_origin: str = "<types>"

    def rulebook(self) -> "gdl.Rulebook":
        """Return the rules, parsed and checked but not evaluated. Raises a `gdl.RulesError` for their first error."""
        return gdl.Rulebook(self.text, self.origin, starts=self.starts)

    def load(self, engine: "gdl.Engine" = "auto", *, chance: bool = True) -> "gdl.Game":
        """Return the game, ready to play on `engine`. Raises a `gdl.Error` if its rules or the engine's name are
        wrong.
        """
        return gdl.loads(self.text, name=self.origin, engine=engine, starts=self.starts, chance=chance)


@checks_options
def game(name: str | Path, engine: "gdl.Engine" = "auto", *, chance: bool = True) -> "gdl.Game":
    """Load a game, ready to play.

    Args:
        name: A path, a built-in game such as `hanoi:discs=4`, `published/<name>`, or a fresh game such as
            `fresh:level=3,seed=17`.
        engine: What plays it: `auto`, `circuit` or `interpreter`.
        chance: Whether a role named `random` moves at random, as in GDL-II. If not, it is a player like any other.

    Raises:
        InputError: If there is no such game or size, or a published game is not fetched.
        gdl.Error: If the rules are wrong, or past a limit.
    """
    return source(name).load(engine, chance=chance)


def loaded(given: "gdl.Game | str | Path") -> "gdl.Game":
    """Return a game as it is, or load the one that a name or a path stands for. The errors are those of `game`."""
    return given if isinstance(given, gdl.Game) else game(given)


def source(name: str | Path) -> Source:
    """Return a game's text, with its start states and any types.

    Args:
        name: As for `game`. A name of the catalogue comes before a file so named, which is then `./name`. A file's
            game is named after the file, and `NAME=GAME` gives any game another name.

    Raises:
        InputError: If there is no such game or size, or a published game is not fetched.
        gdl.RulesError: If the file is one of the published suite's damaged games.
    """
    if isinstance(name, str):
        if name.partition(":")[0] in builtin.names():
            sized_name, text, types = builtin.build(name)
            return Source(sized_name, text, types=types, origin=name, types_origin=f"types of {name}")
        if fresh.is_fresh(name):
            return _fresh_source(fresh.read_name(name))
        if name in suite("published"):
            return _published_source(name.removeprefix(published.PREFIX))
        if (named := re.fullmatch(r"(\w[\w-]*)=(.+)", name)) and not Path(name).exists():
            return replace(source(named[2]), name=named[1])
    path = Path(name)
    if path.is_dir() or not path.exists():
        raise _not_found(str(name))
    text = read_text(path)
    published.refuse_damaged(text, str(path))
    return _file_source(path, path.stem, text, _stored_starts(path))


def suite(name: str) -> list[str]:
    """Return the games of a suite, by the names that `source` takes.

    Args:
        name: `builtin`, `published`, `fresh`, or `fresh:seed=N` for a private suite like that one.

    Raises:
        InputError: If there is no such suite.
    """
    if fresh.is_fresh(name):
        return fresh.suite(name)
    if name not in SUITES:
        raise unknown("suite", name, SUITES)
    return SUITES[name]()


def dataset_source(folder: str | Path, name: str) -> Source:
    """Return the game `name` of a dataset's folder. The published repository's damaged games come repaired.

    Raises an `InputError` if the folder has no rules for it.
    """
    rules, *maps = _rule_files(Path(folder), name)
    starts = tuple(published.start_state(read_text(path)) for path in maps) or _stored_starts(rules)
    return _file_source(rules, name, published.repaired(read_text(rules)), starts)


def dataset_files(source: Source) -> dict[str, str]:
    """Return the text to write at each path of a dataset's folder, so that `dataset_source` gives `source` back."""
    files = {f"games/{source.name}.gdl": source.text}
    if source.starts:
        files[f"games/{source.name}{_STARTS_SUFFIX}"] = json.dumps(source.starts, indent=2) + "\n"
    if source.types is not None:
        files[f"types/{source.name}.typ"] = source.types
    return files


def safe_name(name: str) -> str:
    """Return the name of a file or a folder as a game's name, with `_` for each character that it may not have."""
    return re.sub(r"^-|[^\w-]", "_", name)


def _fresh_source(name: fresh.FreshName) -> Source:
    from iggp.catalogue.fresh.making import make  # which loads the engine

    made = make(name)
    return Source(
        name.in_dataset, made.text, types=made.types, origin=str(name), types_origin=f"types of {name}"
    )


def _published_source(name: str) -> Source:
    if lacking := published.lacking(name):
        raise InputError(
            f"{published.PREFIX}{name} is not fetched ({published.folder() / lacking[0]} is missing or "
            f"changed): {published.HOW_TO_FETCH}"
        )
    return dataset_source(published.folder(), name)


def _file_source(path: Path, name: str, text: str, starts: tuple[str, ...]) -> Source:
    """The game in a file, with the types that are beside it or in `../types`."""
    for folder in path.parent, path.parent / ".." / "types":
        if (types := folder / f"{name}.typ").is_file():
            return Source(safe_name(name), text, starts, read_text(types), str(path), str(types.resolve()))
    return Source(safe_name(name), text, starts, origin=str(path))


def _rule_files(folder: Path, name: str) -> list[Path]:
    """The file of a game's rules in a dataset folder, then any files of its start states."""
    choices = [[folder / "games" / f"{name}{suffix}"] for suffix in _RULES_SUFFIXES]
    if paths := published.manifest().games.get(name):
        choices.insert(1, [folder / path for path in paths])  # After ours, and before a stray `sokoban.txt`.
    for files in choices:
        if files[0].is_file():
            return files
    raise InputError(f"{folder} has no rules for {name}: expected {choices[0][0]}")


def _stored_starts(rules: Path) -> tuple[str, ...]:
    path = rules.with_name(rules.stem + _STARTS_SUFFIX)
    try:
        return msgspec.json.decode(read_text(path), type=tuple[str, ...]) if path.is_file() else ()
    except msgspec.DecodeError as error:
        expected = "a JSON list of texts, with the `init` sentences of each start state"
        raise InputError(f"{path}: expected {expected} ({error})") from None


def _not_found(name: str) -> InputError:
    if name.startswith(published.PREFIX):
        return unknown("published game", name.removeprefix(published.PREFIX), published.manifest().games)
    problem = "is a folder, not a game" if Path(name).is_dir() else "is not a file or a built-in game"
    if name in published.manifest().games:
        return InputError(f"{name!r} {problem}: did you mean {published.PREFIX}{name}?")
    choices = ", ".join(builtin.names())
    return InputError(
        f"{name!r} {problem}: give a GDL file, {published.PREFIX}<name>, {fresh.FreshName(3, 17)}, or one of {choices}"
    )
