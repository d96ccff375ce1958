"""Asks the clingo process to ground or solve a program, within limits.

Each thread has a process of its own, started on first use and kept until it is ended by a limit or grows old.
"""

import json
import os
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Sequence
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any, NamedTuple

from gdl.errors import LimitError

_RETIRE_AFTER = 5.0  # seconds of work: clingo never frees its table of symbols, so the process is replaced
_local = threading.local()


class SolverLimits(NamedTuple):
    """What one request to clingo may take. Memory is in bytes."""

    seconds: float = 30
    """CPU time."""
    memory: int = 1500 * 2**20
    size: int = 128 * 2**20
    """Bytes of ground program."""


def ground(program: str, limits: SolverLimits) -> bytes:
    """Return an ASP program ground, in clingo's intermediate format (aspif).

    Raises:
        LimitError: If it passes one of the limits.
        OSError: If the result cannot be written to the temporary folder.
    """
    with tempfile.TemporaryDirectory(prefix="gdl-") as folder:
        path = Path(folder, "ground.aspif")
        _server().ask(program, limits, str(path))
        if path.stat().st_size > limits.size:
            raise _too_large(limits)
        aspif = path.read_bytes()
    if not aspif.endswith((b"\n0\n", b"\n0\r\n")):  # clingo does not report a write that fails
        raise OSError(f"could not write the ground rules to {tempfile.gettempdir()}: is its disk full?")
    return aspif


def solve(program: str, limits: SolverLimits) -> list[list[str]]:
    """Return the shown atoms of up to two stable models of an ASP program, or raise a `LimitError` past the limits."""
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
    limits: SolverLimits,
) -> list[bool | list[bool]]:
    """Find an invariant among some guesses, and return what `server.induct` then finds for each goal.

    Args:
        aspif: The ground program of one step of a game.
        guesses: The claims that the invariant is made from.
        goals: The atoms to refute or to satisfy.
        shown: The atoms whose values are wanted where a goal is satisfied.
        conflicts: The most conflicts in one call of the solver.
        limits: What the whole request may take.

    Raises:
        LimitError: If it passes one of the limits.
    """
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
        self.process = Popen(command, stdin=PIPE, stdout=PIPE, env=environment)
        self.close = weakref.finalize(self, _stop, self.process, self.owner)

    def ask(self, program: str, limits: SolverLimits, path: str | None, **options: object) -> list[Any]:
        assert self.process.stdin and self.process.stdout
        started = time.monotonic()
        request = json.dumps({"program": program, "path": path, **options, **limits._asdict()})
        try:
            self.process.stdin.write(request.encode() + b"\n")
            self.process.stdin.flush()
            answer = self.process.stdout.readline()
            if not answer.endswith(b"\n"):
                raise _limit_error(self.process.wait(), limits)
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


def _stop(process: Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:  # a forked copy of the owner must leave it running
        process.kill()
        process.communicate()


def _too_large(limits: SolverLimits) -> LimitError:
    return LimitError(f"the ground rules pass the limit of {limits.size // 2**20} MB")


def _limit_error(status: int, limits: SolverLimits) -> LimitError:
    from gdl.ground.asp import server

    passed = {
        server.OUT_OF_TIME: f"evaluating the rules passes the limit of {limits.seconds:g} CPU seconds",
        server.OUT_OF_MEMORY: f"evaluating the rules passes the limit of {limits.memory // 2**20} MB of memory",
        server.TOO_LARGE: _too_large(limits).message,
    }
    return LimitError(passed.get(status, f"clingo was stopped with status {status}"))
