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
    """Run a command in `cwd`, or else in `folder`, and return how it ended. Its live output is in `folder`.

    On a system that is not supported, no command starts, and the status is `not_installed`.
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
    status, code, cpu_seconds = json.loads(report) if report else (Status.CRASHED, supervisor.returncode, 0.0)
    return Ending(Status(status), code, cpu_seconds, _printed(folder / "stdout"), _printed(folder / "stderr"))


def _printed(path: Path) -> str:
    with path.open("a+", encoding="utf-8-sig", errors="replace") as file:
        file.seek(0)
        return file.read(MAX_OUTPUT)
