"""The script under which `limits.run` runs a command. It prints a status, an exit code and the CPU time as JSON.

On Linux it adopts the command's orphans, so none escapes by detaching. It holds a pipe from its caller, and stops
everything when that pipe closes: nothing outlives a caller that is killed. It needs POSIX, and imports nothing of
ours, so that it starts quickly.
"""

import contextlib
import ctypes
import json
import os
import resource
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil

_NOT_FOUND = (126, 127)  # how shells say that they could not start a program
_PR_SET_CHILD_SUBREAPER = 36
_FIRST_POLL_SECONDS, _POLL_SECONDS = 0.005, 0.1  # looks start close together, so a short command ends quickly


class _Ceilings(NamedTuple):
    """Seconds by the clock, bytes of resident memory, and bytes of output."""

    seconds: float
    memory: int
    output: int


def _supervise(command: list[str], limits: _Ceilings, folder: Path, cwd: str) -> tuple[str, int, float]:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    outputs = folder / "stdout", folder / "stderr"
    with outputs[0].open("wb") as stdout, outputs[1].open("wb") as stderr:
        try:
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, cwd=cwd)
        except OSError as error:
            stderr.write(f"{error}\n".encode())
            return "not_installed", _NOT_FOUND[-1], 0.0
        try:
            status = _watch(child, limits, [stdout.fileno(), stderr.fileno()])
        finally:
            _kill_descendants()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    if usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) > limits.memory:
        status = "out_of_memory"  # a peak that fell between two looks
    code = -signal.SIGKILL if child.returncode is None else child.returncode
    return status, code, usage.ru_utime + usage.ru_stime


def _watch(child: subprocess.Popen[bytes], limits: _Ceilings, outputs: list[int]) -> str:
    """Wait until the command ends or passes a limit."""
    start = time.monotonic()
    while (code := child.poll()) is None:
        elapsed = time.monotonic() - start
        if elapsed >= limits.seconds:
            return "timed_out"
        if _exceeds(limits.memory):
            return "out_of_memory"
        if sum(os.fstat(output).st_size for output in outputs) > limits.output:
            return "invalid_output"
        pause = min(_POLL_SECONDS, _FIRST_POLL_SECONDS + elapsed / 4, limits.seconds - elapsed)
        if select.select([sys.stdin], [], [], pause)[0]:
            sys.exit(1)  # the caller is gone
    return "not_installed" if code in _NOT_FOUND else "crashed" if code else "finished"


def _exceeds(memory: int) -> bool:
    """Whether the descendants hold more than this. Shared pages count once, which is slower to find out."""
    processes = psutil.Process().children(recursive=True)
    return all(sum(_held(process, exact) for process in processes) > memory for exact in (False, True))


def _held(process: psutil.Process, exact: bool) -> int:
    """A process's resident bytes. If `exact`, shared pages are divided where the system tells, as macOS does not."""
    try:
        memory = process.memory_full_info() if exact else process.memory_info()
    except psutil.Error:
        return _held(process, exact=False) if exact else 0
    return int(getattr(memory, "pss", memory.rss))


def _kill_descendants() -> None:
    """Kill and reap until none is left. Reaping is what adds their CPU time to ours."""
    with contextlib.suppress(ChildProcessError):
        while True:
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            time.sleep(0.001)
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


if __name__ == "__main__":
    _command, _limits, _folder, _cwd = json.loads(sys.argv[1])
    try:
        print(json.dumps(_supervise(_command, _Ceilings(*_limits), Path(_folder), _cwd)), flush=True)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)  # where orphans cannot be adopted, they are still in our group
