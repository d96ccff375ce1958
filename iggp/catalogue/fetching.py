"""Bring the published suite into the user's cache, from its repository or from a copy of it.

Nothing is ever extracted. A file is read only if the manifest lists it, and is stored, at the manifest's own
path, only if its hash is right. So a copy can put nothing else anywhere.
"""

import http.client
import io
import lzma
import tarfile
import tempfile
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from gdl import LimitError
from iggp.catalogue import published
from iggp.runtime import files
from iggp.runtime.errors import InputError
from iggp.runtime.jobs import Progress
from iggp.runtime.options import checks_options

# The suite has about 800 files and 270 MB, and its largest file about 16 MB.
MAX_FILE_BYTES = 64 << 20
MAX_TOTAL_BYTES = 2 << 30
MAX_MEMBERS = 100_000

_TIMEOUT_SECONDS = 60
_BROKEN_ARCHIVE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    OSError,
)


@dataclass(frozen=True)
class Fetched:
    """What a fetch found. Paths are those of the published repository."""

    folder: Path
    """The suite in the cache, as a dataset folder."""
    lacking: tuple[str, ...] = ()
    """The files that the copy did not have."""
    changed: tuple[str, ...] = ()
    """The files that the copy had with other content, and which were left out."""
    missing: tuple[str, ...] = ()
    """The files that the cache still does not hold."""


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None]


@checks_options
def fetch(
    copy: str | Path | None = None, *, url: str | None = None, progress: Progress | None = None
) -> Fetched:
    """Verify the published suite and store it in the cache, so that `published/<name>` names a game.

    Args:
        copy: A clone, or a zip or tar archive of one, which may lack files. Without it the pinned commit is
            downloaded, unless the cache is already complete.
        url: Where to download the archive from, in place of the suite's repository.
        progress: A function that is told how many bytes are downloaded, and then how many files are checked.

    Returns:
        The cache's folder, and the files that were lacking or changed.

    Raises:
        InputError: If the download fails, or the copy cannot be read or has no file of the suite.
        LimitError: If the copy has too many files or bytes.
    """
    manifest = published.manifest()
    if copy is not None:
        return _store(Path(copy), str(copy), progress)
    if all(map(published.is_fetched, manifest.hashes)):
        return Fetched(published.folder())
    url = url or f"{manifest.repository}/archive/{manifest.commit}.tar.gz"
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch) / "suite"
        _download(url, archive, progress)
        return _store(archive, url, progress)


def _download(url: str, archive: Path, progress: Progress | None) -> None:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response, archive.open("wb") as file:
            total = response.length
            while chunk := response.read(1 << 20):
                file.write(chunk)
                if max(total or 0, file.tell()) > MAX_TOTAL_BYTES:
                    raise LimitError(f"{url} is larger than the limit of {MAX_TOTAL_BYTES:,} bytes")
                if progress:
                    progress(file.tell(), total)
            if response.length:
                raise ConnectionError("the connection closed early")
    except (OSError, ValueError, http.client.HTTPException) as error:
        hint = "Try again, or give a copy to `iggp fetch --from CLONE_OR_ARCHIVE`"
        raise InputError(f"cannot download {url}: {error}. {hint}") from error


def _store(copy: Path, origin: str, progress: Progress | None) -> Fetched:
    """Put the right files of a copy in the cache."""
    hashes = published.manifest().hashes
    seen, verified = set(), set()
    for path, content in _suite_files(copy, origin):
        seen.add(path)
        if published.digest(content) == hashes[path]:
            files.write(files.inside(published.folder(), path), content.replace(b"\r\n", b"\n"))
            verified.add(path)
        if progress:
            progress(len(seen), len(hashes))
    if not verified:
        raise InputError(
            f"{origin} has no file of the published suite: expected a copy of "
            f"{published.manifest().repository}, with data/, games/ and types/"
        )
    lacking, changed = sorted(hashes.keys() - seen), sorted(seen - verified)
    missing = [path for path in sorted(lacking + changed) if not published.is_fetched(path)]
    return Fetched(published.folder(), tuple(lacking), tuple(changed), tuple(missing))


def _suite_files(copy: Path, origin: str) -> Iterator[tuple[str, bytes]]:
    """The manifest's path and the content of each file of the suite that a copy has."""
    if not copy.exists():
        raise InputError(f"{origin} does not exist: give a clone, or a zip or tar archive of one")
    if copy.is_dir():
        yield from _read(_folder_members(copy), origin)
        return
    try:
        yield from _read(_archive_members(copy), origin)
    except _BROKEN_ARCHIVE as error:
        raise InputError(f"cannot read {origin} as a zip or tar archive: {error}") from error


def _read(members: Iterator[_Member], origin: str) -> Iterator[tuple[str, bytes]]:
    total = 0
    for count, member in enumerate(members, 1):
        total += member.size
        if count > MAX_MEMBERS or total > MAX_TOTAL_BYTES:
            limit = f"{MAX_MEMBERS:,} files or {MAX_TOTAL_BYTES:,} bytes"
            raise LimitError(f"{origin} is past the limit of {limit}")
        if not (path := _suite_path(member.name)):
            continue
        if member.size > MAX_FILE_BYTES:
            raise LimitError(f"{origin}: {path} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        if file := member.open():
            with file:
                yield path, file.read(member.size)


def _suite_path(name: str) -> str | None:
    """The manifest's path that a member's name ends with, since archives put a folder on top."""
    parts = name.replace("\\", "/").split("/")
    endings = ("/".join(parts[-depth:]) for depth in (3, 2, 1))
    return next((path for path in endings if path in published.manifest().hashes), None)


def _folder_members(folder: Path) -> Iterator[_Member]:
    for path in published.manifest().hashes:
        if (file := folder / path).is_file():
            yield _Member(path, file.stat().st_size, partial(io.FileIO, file))


def _archive_members(path: Path) -> Iterator[_Member]:
    if not tarfile.is_tarfile(path):
        with zipfile.ZipFile(path) as zipped:
            for info in zipped.infolist():
                yield _Member(info.filename, info.file_size, partial(zipped.open, info))
        return
    with tarfile.open(path) as tar:
        for entry in tar:
            # A link is not followed: its file counts as lacking.
            yield _Member(entry.name if entry.isfile() else "", entry.size, partial(tar.extractfile, entry))
