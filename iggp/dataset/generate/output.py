"""The folder that `generate` writes to: each game whole, and nobody's files lost.

A game's files are made in a draft folder. Its earlier files go, the new ones move into place, and then its record
enters the manifest.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iggp.catalogue.lookup import Source, dataset_files
from iggp.dataset.formats.manifest import Record, manifest_text, read_manifest
from iggp.dataset.layout import MANIFEST, task_paths
from iggp.runtime.errors import InputError
from iggp.runtime.files import has_content
from iggp.runtime.folder import Layout, RunFolder, checksums_of, open_folder

_UNSAVED_SHARE = 1 / 32  # of the games, whose records may wait: so writing the manifest takes linear time


class DatasetWriter:
    """A dataset folder that this run alone may write to. Get one from `claim`."""

    def __init__(self, folder: RunFolder, overwrite: bool) -> None:
        self.folder, self.overwrite, self.records = folder.path, overwrite, read_manifest(folder.path)
        self._folder, self._unsaved = folder, 0
        self._spellings = {game.lower(): game for game in self.records}
        folder.check([MANIFEST])
        self.drafts = folder.scratch
        """Where to make a game's files, at the paths that they have in a dataset."""

    def has(self, game: str, origin: dict[str, object]) -> bool:
        """Return whether a game is already there, whole, as this run would make it.

        `origin` holds the values that its record must have. Raises `InputError` if anything else is in its way.
        """
        if (other := self._spellings.get(game.lower(), game)) != game:
            raise InputError(f"{self.folder} holds {other}, whose files some systems confuse with {game}'s")
        record = self.records.get(game)
        changed = {key for key, value in origin.items() if record and getattr(record, key) != value}
        present = list(filter(self._folder.owns, task_paths(game)))
        if record and present and changed - {"version"} and not self.overwrite:
            settings = ", ".join(f"{key} {value}" for key, value in record.settings.items())
            how, advice = f"with other settings ({settings})", "choose another folder, or pass --overwrite"
            if "settings" not in changed:
                how = "from other rules, types or matches"
                advice += ". If this is another game, give it another name, as in NAME=FILE"
            raise InputError(f"{self.folder / present[0]} was made {how}: {advice}")
        self._folder.check([*task_paths(game), *filter(self._folder.owns, _source_paths(game))])
        if not record or (changed and (self.overwrite or changed != {"version"})):
            return False
        return all(has_content(self.folder / path, sha) for path, sha in record.checksums.items())

    def add(self, game: str, record: Record, *, is_repeat: bool = False) -> None:
        """Move a game's drafts into place. Raises `InputError`, and moves none, if a file is in their way.

        With `is_repeat` the game is there already, and was made again to see whether its player has changed.
        """
        if is_repeat and record.checksums != self.records[game].checksums and not self.overwrite:
            advice = "choose another folder, or pass --overwrite"
            raise InputError(
                f"{self.folder} has {game} from a player of this name that moved otherwise: {advice}"
            )
        paths = [*task_paths(game), *_source_paths(game)]
        self._folder.check(path for path in paths if path not in record.checksums)
        drafts = {path: self.drafts / path for path in reversed(record.checksums)}  # rules and types first
        self._folder.write(drafts, remove=paths, checksums=record.checksums)
        self._unsaved += 1
        self.records[game] = record
        if self._unsaved >= len(self.records) * _UNSAVED_SHARE:
            self._save()

    def _save(self) -> None:
        if self._unsaved:
            self._folder.write({MANIFEST: manifest_text(self.records)})
            self._unsaved = 0


@contextmanager
def claim(folder: Path, overwrite: bool) -> Iterator[DatasetWriter]:
    """Lock a dataset's folder for one run, and yield its writer. With `overwrite`, games of other runs may be
    replaced.

    Raises `InputError` if the folder is in use, or has another tool's manifest.
    """
    with open_folder(_LAYOUT, folder, overwrite) as run_folder:
        output = DatasetWriter(run_folder, overwrite)
        try:
            yield output
        finally:
            output._save()


def _recognise(folder: Path) -> dict[str, str]:
    """The manifest, and the files that it lists."""
    records = read_manifest(folder).values()
    listed = {path: sha for record in records for path, sha in record.checksums.items()}
    return listed | checksums_of(folder, [folder / MANIFEST])


_LAYOUT = Layout("generate", _recognise, is_self_listing=True)


def _source_paths(game: str) -> list[str]:
    """The other files that a game of this name can have: its rules, start states and types."""
    return list(dataset_files(Source(game, "", starts=("",), types="")))
