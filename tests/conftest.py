import gc
import os
import sys
import time
import warnings
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

from iggp.cli import main

gc.set_threshold(100_000)  # as the command does, since each collection goes through all of Numba's objects

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_collect_file():
    """Look for no doctests here, since that would turn a test file which cannot be imported into a skip."""
    return [each for each in (yield) if type(each) is pytest.Module]


@pytest.fixture(scope="session")
def reference():
    """The folder of reference data: the published dataset, recorded playouts and so on."""
    folder = os.environ.get("IGGP_REFERENCE_DATA")
    if not folder:
        pytest.skip("IGGP_REFERENCE_DATA does not name the reference data")
    return Path(folder)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the `iggp` command in this process, and give its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["iggp", *map(str, arguments)])
        monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)
        with pytest.raises(SystemExit) as stopped:
            main()
        return (stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def eventually():
    """Wait until a condition holds, and say whether it did."""

    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.02)
        return bool(condition())

    return wait


@pytest.fixture
def survivors():
    """Which of the processes listed in a file are still running."""

    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return lambda path: [pid for pid in map(int, path.read_text().split()) if running(pid)]
