import sys

import pytest

from iggp.cli import main
from tests.ilp.conftest import eventually as eventually
from tests.ilp.conftest import survivors as survivors


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a command, and gives its exit status and its errors."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["iggp", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().err

    return run


@pytest.fixture
def snapshot():
    """Everything under a folder: a file's bytes, a link's target, or None for a folder."""

    def content(path):
        return path.readlink() if path.is_symlink() else path.read_bytes() if path.is_file() else None

    return lambda folder: {path.relative_to(folder).as_posix(): content(path) for path in folder.rglob("*")}
