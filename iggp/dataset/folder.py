"""A dataset's folder: ours, or the published repository, which has the same layout."""

from functools import cached_property
from os import PathLike
from pathlib import Path

from gdl import TARGETS
from iggp.catalogue.lookup import Source, dataset_source
from iggp.dataset.formats.dat import read
from iggp.dataset.formats.manifest import NO_ENGINE, Record, checksum, read_manifest
from iggp.dataset.layout import MANIFEST, SPLITS, TaskFile, types_path
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.dataset.typing.typ import read_types
from iggp.runtime import files
from iggp.runtime.errors import InputError, unknown


class Dataset:
    """The task files in a folder, and the rules and types of their games.

    `files` lists the game, target and split of each `data/<split>/<game>_<target>_<split>.dat` that is there.
    Hidden files, such as the `._` twins that macOS puts in archives, are not tasks. A dataset serves as its path.
    Making one raises an `InputError` if the folder has no task file.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        named = {path: TaskFile.parse(path) for path in self.folder.glob("data/*/[!.]*.dat")}
        found = [file for path, file in named.items() if file and path == self.folder / file.path]
        if not found:
            raise InputError(f"{folder} is not a dataset: it has no data/<split>/<game>_<target>_<split>.dat")
        self.files = sorted(found, key=lambda file: (file.game, file.target, SPLITS.index(file.split)))

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Dataset({str(self.folder)!r})"

    @property
    def games(self) -> list[str]:
        """The names of the games that have a task file, in order."""
        return list(dict.fromkeys(file.game for file in self.files))

    @property
    def tasks(self) -> list[tuple[str, str]]:
        """Each game and target that has a file for at least one split."""
        return list(dict.fromkeys((file.game, file.target) for file in self.files))

    @cached_property
    def manifest(self) -> dict[str, Record]:
        """How each game was made. Empty for the published dataset."""
        return read_manifest(self.folder)

    def path(self, game: str, target: str, split: str) -> Path:
        """Return where a task file belongs, whether or not it is there.

        Args:
            game: One of `games`.
            target: `goal`, `legal`, `next`, `terminal` or `sees`.
            split: `train`, `validate` or `test`.

        Raises:
            InputError: If the game, the target or the split is unknown.
        """
        choices = ("game", game, self.games), ("target", target, list(TARGETS)), ("split", split, SPLITS)
        for kind, name, names in choices:
            if name not in names:
                raise unknown(kind, name, names)
        return self.folder / TaskFile(game, target, split).path

    def read(self, game: str, target: str, split: str) -> Task:
        """Return the examples of one task file. The arguments are those of `path`.

        Raises:
            InputError: If a name is unknown, or the file is malformed or has another size than the manifest says.
            FileNotFoundError: If the dataset lacks this file.
        """
        task = read(self.path(game, target, split))
        if record := self.manifest.get(game):
            expected = record.examples.get(target, {}).get(split)
            if len(task) != expected:
                raise InputError(
                    f"{task.path} has {len(task)} examples, but was made with {expected}: if it was cut short, "
                    f"copy or generate it again; if you meant that, delete {self.folder / MANIFEST}"
                )
        return task

    def has_rules(self, game: str) -> bool:
        """Return whether a game was made from rules. One that was made from recorded matches alone was not."""
        return game not in self.manifest or self.manifest[game].engine != NO_ENGINE

    def source(self, game: str) -> Source:
        """Return a game's rules, repaired if they are the published suite's. Raises `InputError` if they are
        missing.
        """
        if not self.has_rules(game):
            raise InputError(
                f"{self.folder} has no rules for {game}, which was made from recorded matches alone"
            )
        return dataset_source(self.folder, game)

    def types(self, game: str) -> Signature:
        """Return a game's types. Raises as `read_types` does."""
        return read_types(self.folder / types_path(game))

    def checksum(self) -> str:
        """Return one SHA-256 for the names and the contents of all the task files, as they are now."""
        return checksum(
            {file.path.as_posix(): files.checksum(self.folder / file.path) for file in self.files}
        )


def types_beside(path: str | PathLike[str]) -> Signature | None:
    """Return the types of the `.dat` file at `path`, from the dataset that it lies in, or None if there are none."""
    path = Path(path).resolve()
    file = TaskFile.parse(path)
    if not (file and path.is_file() and path.parts[-3:] == file.path.parts):
        return None
    types = path.parents[2] / types_path(file.game)
    return read_types(types) if types.is_file() else None
