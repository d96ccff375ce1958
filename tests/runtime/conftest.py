import pytest


@pytest.fixture
def snapshot():
    """Everything under a folder: a file's bytes, a link's target, or None for a folder."""

    def content(path):
        return path.readlink() if path.is_symlink() else path.read_bytes() if path.is_file() else None

    return lambda folder: {path.relative_to(folder).as_posix(): content(path) for path in folder.rglob("*")}
