"""The columns that the splits of one task share, so that their matrices can be used together.

The splits of a task are the files whose names differ only in `train`, `validate` or `test`. They lie in one
folder, or in neighbouring folders that are named after the splits, as in a dataset.
"""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from iggp.dataset.layout import SPLITS
from iggp.runtime.errors import InputError

_SPLIT_IN_NAME = re.compile(rf"(?<![^\W_])({'|'.join(SPLITS)})(?=\.dat$)")


_FileVersion: TypeAlias = tuple[Path, int, int, int]
"""A file with its inode, size and time of change, which differ once it is written again."""


_latest: dict[frozenset[_FileVersion], frozenset[str]] = {}
"""The facts of the task that was read last. They spare each of its splits from reading the others again."""


def shared_facts(path: Path, own: Collection[str], facts_of: Callable[[Path], Iterable[str]]) -> list[str]:
    """Return the atoms that stand in a background of any split of a file's task, sorted.

    `own` holds those of the file itself, and `facts_of` reads those of another file. A split that cannot be
    read adds nothing here: its fault is reported to whoever asks for that split.
    """
    path = path.absolute()
    versions = frozenset(_versions(path))
    known = _latest.get(versions)
    if known is None:
        known = frozenset(own)
        for other in {file for file, *_ in versions} - {path}:
            with suppress(InputError, OSError):
                known = known.union(facts_of(other))
        if len(versions) > 1:
            _latest.clear()
            _latest[versions] = known
    return sorted(known.union(own))


def _versions(path: Path) -> Iterable[_FileVersion]:
    """The files of a task's splits that exist, the given one among them."""
    if not _SPLIT_IN_NAME.search(path.name):
        return
    for split in SPLITS:
        folders = {path.parent, path.parent.with_name(split)} if path.parent.name in SPLITS else {path.parent}
        for file in (folder / _SPLIT_IN_NAME.sub(split, path.name) for folder in folders):
            with suppress(OSError):
                if file.is_file():
                    status = file.stat()
                    yield file, status.st_ino, status.st_size, status.st_mtime_ns
