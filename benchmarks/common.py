"""What the benchmarks share: the reference data, and measures of time and memory that count child processes."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import psutil

Result = TypeVar("Result")

PAPER_PROTOCOL = {"sampler": "uniform", "max_steps": 100}
"""The settings of `iggp.generate` that make datasets as the IGGP paper did."""

# A process inherits its parent's peak memory, so commands are started by this small one.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def reference() -> Path:
    return Path(
        os.environ.get("IGGP_REFERENCE_DATA") or sys.exit("set IGGP_REFERENCE_DATA to the reference data")
    )


def cpu_seconds() -> float:
    """The CPU time of this process and of its children, running or ended."""
    return _children_seconds() + time.process_time()


def _children_seconds() -> float:
    ended = os.times()
    running = sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))
    return ended.children_user + ended.children_system + running


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """What the work returns, and its CPU seconds."""
    before = cpu_seconds()
    result = work()
    own = time.process_time()  # looking for children takes milliseconds, which are not the work's
    return result, own + _children_seconds() - before


def fastest(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU seconds of several runs."""
    return min(timed(work)[1] for _ in range(repeats))


def best_rates(*works: Callable[[], float], rounds: int = 5, seconds: float = 0.2) -> list[float]:
    """The most that each work does in a CPU second, when it returns how much it did. They take turns."""
    rates = [0.0 * work() for work in works]
    for index, work in list(enumerate(works)) * rounds:
        done, started = 0.0, time.process_time()
        while time.process_time() - started < seconds:
            done += work()
        rates[index] = max(rates[index], done / (time.process_time() - started))
    return rates


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def python(*arguments: object, **environment: str) -> Cost:
    """Run Python anew. The time includes its children, and the memory is that of the largest process."""
    line = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment  # installing compiles it too
    done = subprocess.run(line, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"python {' '.join(map(str, arguments))} failed:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def split_into_sets(path: Path) -> list[set[str]]:
    """The plain way to read a .dat file: each section as a set of lines, with no parsing."""
    return [set(section.split("\n")) for section in path.read_text().split("---")]
