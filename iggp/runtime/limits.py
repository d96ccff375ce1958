"""Run a command under limits of time and memory that cover every process that it starts.

The command runs under the script `supervisor.py`, which needs Linux or macOS. This module imports anywhere.
"""

import contextlib
import importlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import msgspec

MAX_OUTPUT = 256 << 20  # bytes that a command may print
UNSUPPORTED = "running learners under limits needs Linux or macOS: on Windows, use WSL"

_SUPERVISOR = Path(__file__).with_name("supervisor.py")


class Status(StrEnum):
    """How a job ended, from best to worst."""

    FINISHED = "finished"
    NO_PROGRAM = "no_program"
    TIMED_OUT = "timed_out"
    OUT_OF_MEMORY = "out_of_memory"
    INVALID_OUTPUT = "invalid_output"
    CRASHED = "crashed"
    UNAVAILABLE = "unavailable"
    NOT_INSTALLED = "not_installed"
    NO_DATA = "no_data"


class Limits(NamedTuple):
    """Seconds by the clock, and bytes of resident memory in all processes together."""

    seconds: float
    memory: int


class Ending(NamedTuple):
    """How a command ended, and what it printed. A negative `code` is the signal that ended it."""

    status: Status
    code: int
    cpu_seconds: float
    stdout: str
    stderr: str


def is_supported() -> bool:
    """Return whether this system has the process groups and the accounts of resources that `run` needs."""
    try:
        importlib.import_module("resource")
    except ImportError:
        return False
    return hasattr(os, "killpg")


def run(command: Sequence[str], limits: Limits, folder: Path, cwd: Path | None = None) -> Ending:
    """Run a command under limits, and return how it ended.

    On a system that is not supported, no command starts, and the status is `not_installed`.

    Args:
        command: The program and its arguments.
        limits: The most time and memory for it and all that it starts.
        folder: Where its output goes as it runs, in the files `stdout` and `stderr`.
        cwd: Its working folder. By default, `folder`.
    """
    if not is_supported():
        return Ending(Status.NOT_INSTALLED, 1, 0.0, "", UNSUPPORTED)
    order = json.dumps([command, [*limits, MAX_OUTPUT], str(folder.absolute()), str(cwd or folder)])
    pipe = subprocess.PIPE
    script = [sys.executable, "-P", str(_SUPERVISOR), order]
    with subprocess.Popen(script, stdin=pipe, stdout=pipe, start_new_session=True) as supervisor:
        assert supervisor.stdout
        report = supervisor.stdout.read()
        with contextlib.suppress(OSError):
            os.killpg(supervisor.pid, signal.SIGKILL)  # what is left if the supervisor itself was killed
    ended = Status.CRASHED, supervisor.returncode, 0.0
    if report:
        ended = msgspec.json.decode(report, type=tuple[Status, int, float])
    return Ending(*ended, _printed(folder / "stdout"), _printed(folder / "stderr"))


def _printed(path: Path) -> str:
    with path.open("a+", encoding="utf-8-sig", errors="replace") as file:
        file.seek(0)
        return file.read(MAX_OUTPUT)
