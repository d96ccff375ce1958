"""How much more memory this process may take, and clear refusals of work that needs more."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

from gdl.errors import LimitError


class _CgroupFiles(NamedTuple):
    """Where one version of Linux's control groups keeps its figures."""

    mount: str
    limit: str
    usage: str
    reclaimable: str
    """The line of `memory.stat` for cached files, which count as used but are given up on demand."""


_CGROUPS = {  # by the controller's name in /proc/self/cgroup, which version 2 leaves empty
    "": _CgroupFiles("sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    "memory": _CgroupFiles(
        "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"
    ),
}


def free_bytes() -> int:
    """Return the least of the machine's free memory and, on Linux, the room under each cgroup and resource limit."""
    rooms = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        rooms += [*cgroup_rooms(Path("/")), *_rlimit_rooms()]
    return max(0, min(rooms))


def cgroup_rooms(root: Path) -> Iterator[int]:
    """Yield the bytes left in each cgroup that holds this process and has a limit. `root` holds `proc` and `sys`."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines():
            _, controllers, name = line.split(":", 2)
            group = PurePosixPath(name.lstrip("/"))
            for files in filter(None, map(_CGROUPS.get, controllers.split(","))):
                for ancestor in group, *group.parents:
                    with suppress(OSError, ValueError):  # a container hides it, or its limit is "max"
                        yield _cgroup_room(root / files.mount / ancestor, files)


def _cgroup_room(folder: Path, files: _CgroupFiles) -> int:
    room = int((folder / files.limit).read_text()) - int((folder / files.usage).read_text())
    with suppress(OSError):
        figures = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
        room += int(figures.get(files.reclaimable, 0))
    return room


def _rlimit_rooms() -> Iterator[int]:
    process = psutil.Process()
    used = process.memory_info()
    for resource, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
        limit, _ = process.rlimit(resource)
        if limit != psutil.RLIM_INFINITY:
            yield limit - taken


def require(needed: int, what: str) -> None:
    """Raise `LimitError` unless `needed` more bytes are free. `what` names the thing that needs them."""
    if needed > (free := free_bytes()):
        raise LimitError(
            f"{what} needs about {needed / 1e6:,.0f} MB more memory, but only {free / 1e6:,.0f} MB is free"
        )


@contextmanager
def refusing(what: str) -> Iterator[None]:
    """Turn a failed allocation into a `LimitError` that names `what`."""
    try:
        yield
    except MemoryError:
        raise LimitError(f"{what} needs more memory than is free") from None
