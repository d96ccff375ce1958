import shutil

import pytest

from iggp.catalogue import published

RULES = """(role r)
(init off)
(legal r push)
(<= (next on) (does r push))
(<= terminal (true on))
(goal r 100)
"""
TYPES = "true, next :: fact -> bool.\non, off :: fact.\n"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IGGP_CACHE", str(tmp_path / "cache"))
    yield tmp_path / "cache"
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)  # The real suite is 250 MB.


@pytest.fixture
def suite_files(monkeypatch):
    """A small suite, which takes the published one's place: a damaged game, and one with two start states."""
    texts = {
        "games/switch.pl": RULES.replace("(legal r push)\n", "legal(r, push).\n"),
        "games/maze_core.txt": RULES.replace("(init off)\n", ""),
        "games/maze_map1.txt": "import maze_core\n(init off)\n",
        "games/maze_map2.txt": "import maze_core\n(init on)\n",
        "types/switch.typ": TYPES,
        "types/maze.typ": TYPES,
        "data/test/switch_goal_test.dat": "atoms:\n\n---\n\nstatics:\n\n---\n\n",
    }
    files = {path: text.encode() for path, text in texts.items()}
    manifest = published.SuiteManifest(
        repository="http://127.0.0.1:0",
        commit="abc123",
        games={"maze": [path for path in files if "games/maze" in path], "switch": ["games/switch.pl"]},
        repairs={"games/switch.pl": published.Repair("3", add=["(legal r push)"])},
        hashes={path: published.digest(content) for path, content in files.items()},
    )
    monkeypatch.setattr(published, "manifest", lambda: manifest)
    return files


@pytest.fixture
def write(tmp_path):
    """Write files into a new folder."""

    def write(files, name="clone"):
        for path, content in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `iggp`, and give its exit status, output and error output."""
    from iggp.cli import main

    def command(*arguments):
        monkeypatch.setattr("sys.argv", ["iggp", *map(str, arguments)])
        monkeypatch.setattr("warnings.formatwarning", None)  # `main` sets it, and this puts it back.
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command
