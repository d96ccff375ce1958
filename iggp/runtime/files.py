"""Files that appear whole or not at all, folders that one run has to itself, and the user's cache folder."""

import codecs
import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs

from iggp.runtime.errors import InputError

LOCK = ".iggp-lock"


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary file to write to, which takes the place of `path` only if the block ends without an error.

    Raises an `InputError` if `path` is a folder or a device.
    """
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device, so a file cannot take its place")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def write(path: Path, content: str | bytes) -> None:
    """Write `content` to `path` as `atomic` does. Text is UTF-8, with its line ends as given."""
    with atomic(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def checksum(content: str | bytes | Path) -> str:
    """Return the SHA-256 of a text in UTF-8, of some bytes, or of the file at a path."""
    if isinstance(content, str | bytes):
        return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def has_content(path: Path, sha: str) -> bool:
    """Return whether `path` is a file with this SHA-256, once any BOM and CRLF that an editor added are undone."""
    if not path.is_file() or path.is_symlink():
        return False
    if checksum(path) == sha:
        return True
    return checksum(path.read_bytes().removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")) == sha


def relative(name: str, origin: Path) -> str:
    """Return `name` if it is a path that stays inside a folder. Otherwise raise an `InputError` that names
    `origin`.
    """
    if {"", ".", ".."} & set(name.replace(os.sep, "/").split("/")) or Path(name).anchor or "\0" in name:
        raise InputError(f"{origin}: {name!r} is not a path inside the folder")
    return name


def inside(folder: Path, name: str) -> Path:
    """Return the path of `name` in `folder`. Raises `InputError` if `..`, a link or a file is on the way to it."""
    path = folder
    for part in Path(relative(name, folder)).parts:
        if path.is_file():
            raise InputError(f"{path} is a file, not a folder")
        if (path := path / part).is_symlink():
            advice = "choose another folder"
            raise InputError(f"{path} is a symbolic link, and iggp writes through none: {advice}")
    return path


@contextmanager
def locked(folder: Path, name: str = LOCK) -> Iterator[None]:
    """Keep other runs out of a folder, or raise `InputError` if one is there.

    The lock is the file `name`, and ends with the process, however it ends. The folder is made if need be, and
    removed again if it stays empty.
    """
    import filelock

    path = inside(folder, name)
    if path.exists() and (not path.is_file() or path.stat().st_size):
        raise InputError(f"{path} is in the way of a lock: move it, or choose another folder")
    new = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        message = f"another run is writing to {folder}: wait for it, or choose another folder"
        raise InputError(message) from None
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        lock.release()
        with suppress(OSError):
            for each in new:
                each.rmdir()


def cache_folder() -> Path:
    """Return the folder that `IGGP_CACHE` names, or else the platform's cache folder."""
    return Path(os.environ.get("IGGP_CACHE") or platformdirs.user_cache_path("iggp"))
