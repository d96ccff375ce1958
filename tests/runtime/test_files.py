import errno
import os

import pytest

from iggp.runtime import files
from iggp.runtime.errors import InputError


def test_a_failing_write_names_the_file_and_keeps_the_old_one(tmp_path):
    path = tmp_path / "results.csv"
    files.write(path, "old")
    with pytest.raises(OSError, match=r"No space left: .*results\.csv'$"), files.atomic(path) as file:
        file.write(b"new")
        raise OSError(errno.ENOSPC, "No space left")
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_an_error_about_another_file_keeps_its_name(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"), files.atomic(tmp_path / "out"):
        (tmp_path / "absent").read_text()


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_only_a_file_is_replaced(tmp_path, make):
    make(tmp_path / "out")
    with pytest.raises(InputError, match="folder or a device"):
        files.write(tmp_path / "out", "text")
    assert not (tmp_path / "out").is_file()
