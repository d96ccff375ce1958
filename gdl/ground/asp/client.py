"""Asks the clingo process to ground or solve a program, within limits.

Each thread has a process of its own, started on first use and kept until it is ended by a limit or grows old.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gdl.errors import LimitError

_RETIRE_AFTER = 5.0  # seconds of work: clingo never frees its table of symbols, so the process is replaced
_local = threading.local()


class Limits(NamedTuple):
    seconds: float = 30
    """CPU time."""
    memory: int = 1500 * 2**20
    size: int = 128 * 2**20
    """Bytes of ground program."""


def ground(program: str, limits: Limits) -> bytes:
    """The ground program, in clingo's intermediate format (aspif)."""
    with tempfile.TemporaryDirectory(prefix="gdl-") as folder:
        path = Path(folder, "ground.aspif")
        _server().ask(program, limits, str(path))
        if path.stat().st_size > limits.size:
            raise _too_large(limits)
        aspif = path.read_bytes()
    if not aspif.endswith((b"\n0\n", b"\n0\r\n")):  # clingo does not report a write that fails
        raise OSError(f"could not write the ground rules to {tempfile.gettempdir()}: is its disk full?")
    return aspif


def solve(program: str, limits: Limits) -> list[list[str]]:
    """The shown atoms of each of up to two stable models."""
    return [model.split() for model in _server().ask(program, limits, None)]


class Guess(NamedTuple):
    """A claim that may be part of an invariant, as two atoms of a ground program."""

    assumed: int
    broken: int
    is_frail: bool
    """Whether it is one of those that are all given up together, if they keep breaking one by one."""


def induct(
    aspif: str,
    guesses: Sequence[Guess],
    goals: Sequence[int],
    shown: Sequence[int],
    conflicts: int,
    limits: Limits,
) -> list[bool | list[bool]]:
    """What `server.induct` finds for each goal."""
    with tempfile.TemporaryDirectory(prefix="gdl-") as folder:
        (path := Path(folder, "step.aspif")).write_text(aspif, encoding="ascii")
        question = {"guesses": guesses, "goals": goals, "shown": shown, "conflicts": conflicts}
        return _server().ask(str(path), limits, None, question=question)


class _Server:
    def __init__(self) -> None:
        self.owner = os.getpid()
        self.busy = 0.0
        command = [sys.executable, "-P", str(Path(__file__).with_name("server.py"))]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self.close = weakref.finalize(self, _stop, self.process, self.owner)

    def ask(self, program: str, limits: Limits, path: str | None, **options: object) -> list[Any]:
        assert self.process.stdin and self.process.stdout
        started = time.monotonic()
        try:
            self.process.stdin.write(
                json.dumps({"program": program, "path": path, **options, **limits._asdict()}).encode() + b"\n"
            )
            self.process.stdin.flush()
            answer = self.process.stdout.readline()
            if not answer.endswith(b"\n"):
                raise _failure(self.process.wait(), limits)
        except BaseException:
            self.close()
            raise
        self.busy += time.monotonic() - started
        if self.busy > _RETIRE_AFTER:
            self.close()
        return json.loads(answer)  # type: ignore[no-any-return]


def _server() -> _Server:
    server: _Server | None = getattr(_local, "server", None)
    if server is None or server.owner != os.getpid() or not server.close.alive:
        server = _local.server = _Server()
    return server


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:  # a forked copy of the owner must leave it running
        process.kill()
        process.communicate()


def _too_large(limits: Limits) -> LimitError:
    return LimitError(f"the ground rules pass the limit of {limits.size // 2**20} MB")


def _failure(status: int, limits: Limits) -> LimitError:
    from gdl.ground.asp import server

    return {
        server.OUT_OF_TIME: LimitError(
            f"evaluating the rules passes the limit of {limits.seconds:g} CPU seconds"
        ),
        server.OUT_OF_MEMORY: LimitError(
            f"evaluating the rules passes the limit of {limits.memory // 2**20} MB of memory"
        ),
        server.TOO_LARGE: _too_large(limits),
    }.get(status, LimitError(f"clingo was stopped with status {status}"))
