import pytest

import iggp


@pytest.mark.parametrize(
    "command",
    [
        "python -u 'my learner.py' {train} log",
        'DEPTH=3 nice python "$HOME/my learner.py" 2>log',
        "cat {train} | python ~/my\\ learner.py >> log",
        f"python -c '{'x' * 5000}' && sh './my learner.py'",
    ],
    ids=range(4),
)
def test_a_command_s_version_follows_its_script_and_not_its_log(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "my learner.py").write_text("old")
    learner = iggp.learner(f"shell:{command}")
    before = learner.version()
    (tmp_path / "log").write_text("chatter")
    assert learner.version() == before
    (tmp_path / "my learner.py").write_text("new")
    assert learner.version() != before
