"""A folder that one run has to itself, and in which it replaces and deletes only what its command made.

NOTES = Layout("notes", recognise=lambda folder: {})

with open_folder(NOTES, "out") as folder:
    if folder.finished("greeting") is None:
        folder.write({"hello.txt": "Hello"}, job="greeting")
"""

import codecs
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

from iggp.runtime import files
from iggp.runtime.errors import InputError
from iggp.runtime.files import has_content
from iggp.runtime.journal import Journal

_TOKEN_BYTES = 8


@dataclass(frozen=True)
class Layout:
    """How one command uses its folder."""

    command: str
    recognise: Callable[[Path], dict[str, str]]
    """Finds the command's files by their content, with their checksums, in a folder that has no journal."""
    record: str | None = None
    """The file that the command writes first, if it needs a new or empty folder. None if it can share one."""
    is_self_listing: bool = False
    """Whether `recognise` reads stored checksums, so that a journal which says no more can go."""
    scratch: str = ".iggp-"
    """How the path of its scratch folder starts."""
    lock: str = files.LOCK


class RunFolder:
    """A folder as one command sees it. Get one from `open_folder`. A name is a path inside it, with `/`."""

    def __init__(self, layout: Layout, path: Path, overwrite: bool = False) -> None:
        self.path, self._layout, self._overwrite = path, layout, overwrite
        self._journal = journal = Journal(path, layout.command)
        if layout.record and not (path / layout.record).exists():
            if any(not entry.name.startswith(".") for entry in path.glob("*")):
                command = f"`iggp {layout.command}`"
                raise InputError(f"{path} holds files that are not from {command}: choose an empty folder")
        elif not any(has_content(path / name, sha) for name, sha in journal.checksums.items()):
            found = layout.recognise(path)
            journal.checksums = {files.relative(name, path): sha for name, sha in found.items()}

    def names(self) -> list[str]:
        """Return the names of the files that the command made, and that are still there."""
        return sorted(filter(self.owns, self._journal.checksums))

    def owns(self, name: str) -> bool:
        """Return whether the command made the file `name`, which may have been edited since."""
        path = self.path / name
        return name in self._journal.checksums and path.is_file() and not path.is_symlink()

    def finished(self, job: str) -> list[str] | None:
        """Return the names of the files that were written for `job` if all are as it left them, and otherwise None."""
        made = self._journal.jobs.get(job)
        is_whole = made is not None and all(has_content(self.path / name, sha) for name, sha in made.items())
        return list(made or ()) if is_whole else None

    def check(self, names: Iterable[str]) -> None:
        """Raise `InputError` unless each of these files is absent, or may be replaced."""
        for name in names:
            path = files.inside(self.path, name)
            if path.exists() and not self.owns(name):
                advice = "move it, or choose another folder"
                raise InputError(f"{path} is in the way, and was not made by this command: {advice}")
            if path.exists() and not self._overwrite and not has_content(path, self._journal.checksums[name]):
                raise InputError(f"{path} has been changed since it was made: move it away, or delete it")

    def write(
        self,
        contents: Mapping[str, str | bytes | Path],
        *,
        remove: Iterable[str] = (),
        job: str = "",
        checksums: Mapping[str, str] | None = None,
    ) -> None:
        """Delete and write some files as one step. A file that already has its content is left alone, and stays its
        owner's.

        Args:
            contents: The content of each name, in the order to write them. It is text, bytes, or the path of a
                draft in `scratch`, which is moved.
            remove: Names to delete first, if the command made them.
            job: A name by which `finished` finds these files.
            checksums: Those of the contents, if they are known already.

        Raises:
            InputError: If `check` refuses any file. Nothing is then changed.
        """
        checksums = checksums or {name: files.checksum(content) for name, content in contents.items()}
        due = {name for name, sha in checksums.items() if not has_content(files.inside(self.path, name), sha)}
        stale = [name for name in remove if self.owns(name) and (name in due or name not in contents)]
        self.check(sorted({*due, *stale}))
        own = {name: sha for name, sha in checksums.items() if name in due or self.owns(name)}
        self._journal.add(own, job)
        for name in stale:
            (self.path / name).unlink(missing_ok=True)
            self._prune(self.path / name)
        for name in filter(due.__contains__, contents):
            if isinstance(content := contents[name], Path):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                content.replace(self.path / name)
            else:
                files.write(self.path / name, content)

    @cached_property
    def scratch(self) -> Path:
        """The absolute path of a folder for drafts. It goes when this run ends or, after a kill, the next."""
        path = files.inside(self.path, self._scratch_name(secrets.token_hex(_TOKEN_BYTES)))
        path.mkdir(parents=True)
        return path.absolute()

    def _scratch_name(self, token: str) -> str:
        return f"{self._layout.scratch}{self._layout.command}-{token}"

    def _prune(self, gone: Path) -> None:
        """Remove the folders that a deletion has left empty."""
        with suppress(OSError):
            for parent in gone.relative_to(self.path).parents[:-1]:
                (self.path / parent).rmdir()

    def _close(self) -> None:
        for scratch in self.path.glob(self._scratch_name("[0-9a-f]" * 2 * _TOKEN_BYTES)):
            if scratch.parent == self.path or not scratch.parent.is_symlink():
                shutil.rmtree(scratch, ignore_errors=True)
                self._prune(scratch)
        if self._journal.is_open:
            self._journal.tidy()
            if self._layout.is_self_listing and self._layout.recognise(self.path) == self._journal.checksums:
                self._journal.path.unlink()


@contextmanager
def open_folder(layout: Layout, path: str | PathLike[str], overwrite: bool = False) -> Iterator[RunFolder]:
    """Lock a folder for one run of a command, and yield it. A run that writes nothing leaves nothing behind.

    Args:
        layout: How the command uses its folder.
        path: The folder, which is made if need be.
        overwrite: Whether the command's own files may be replaced even if they were edited.

    Raises:
        InputError: If the folder is in use, or cannot be this command's.
    """
    RunFolder(layout, Path(path), overwrite)  # someone else's folder is refused before it gets a lock file
    with files.locked(Path(path), layout.lock):
        folder = RunFolder(layout, Path(path), overwrite)
        try:
            yield folder
        finally:
            folder._close()


def drafts_in(folder: Path) -> dict[str, Path]:
    """Return every file under `folder` by its name, as `RunFolder.write` takes them."""
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def checksums_of(folder: Path, paths: Iterable[Path]) -> dict[str, str]:
    """Return the checksums of those `paths` that are files, by their names in `folder`, for `Layout.recognise`."""
    return {path.relative_to(folder).as_posix(): files.checksum(path) for path in paths if path.is_file()}


def starts_with(path: Path, start: bytes) -> bool:
    """Return whether `path` is a file that begins with `start`, after any BOM."""
    return path.is_file() and path.read_bytes().removeprefix(codecs.BOM_UTF8).startswith(start)
