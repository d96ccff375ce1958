import subprocess
import sys

import pytest

from iggp.runtime import limits
from iggp.runtime.limits import Limits, Status

ROOMY = Limits(60, 1 << 30)
FAMILY = "sleep 300 & echo $! >> pids; (setsid sleep 300 & echo $! >> pids); echo $$ >> pids; touch ready"
DENIED = """
import psutil

def denied(process):
    raise psutil.AccessDenied(process.pid)

psutil.Process.memory_full_info = denied
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")


def shell(script, folder, allowed=ROOMY):
    return limits.run(["sh", "-c", script], allowed, folder)


@pytest.mark.parametrize(
    ("script", "status", "code"),
    [
        ("true", Status.FINISHED, 0),
        ("exit 3", Status.CRASHED, 3),
        ("kill -SEGV $$", Status.CRASHED, -11),
        ("./no-such-learner", Status.NOT_INSTALLED, 127),
    ],
)
def test_statuses(tmp_path, script, status, code):
    assert shell(script, tmp_path)[:2] == (status, code)


def test_a_missing_program_is_not_installed(tmp_path):
    ending = limits.run([str(tmp_path / "absent")], ROOMY, tmp_path)
    assert ending.status == Status.NOT_INSTALLED
    assert "absent" in ending.stderr


@linux
def test_a_timeout_keeps_the_output_and_ends_detached_children(tmp_path, survivors):
    ending = shell(f"trap '' TERM; echo best; {FAMILY}; sleep 300", tmp_path, Limits(1.5, 1 << 30))
    assert (ending.status, ending.stdout) == (Status.TIMED_OUT, "best\n")
    assert survivors(tmp_path / "pids") == []


@linux
def test_children_do_not_outlive_a_command_that_finishes(tmp_path, survivors):
    assert shell(FAMILY, tmp_path).status == Status.FINISHED
    assert survivors(tmp_path / "pids") == []


@pytest.mark.parametrize("like_macos", [False, True])
def test_memory_is_summed_over_children(tmp_path, monkeypatch, like_macos):
    if like_macos:
        (tmp_path / "sitecustomize.py").write_text(DENIED)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    hog = f"{sys.executable} -S -c 'import time; x = b\"x\" * (50 << 20); time.sleep(300)'"
    assert shell(f"{hog} & {hog} & {hog} & wait", tmp_path, Limits(60, 120 << 20)).status == "out_of_memory"


def test_cpu_time_includes_children(tmp_path):
    busy = f"{sys.executable} -S -c 'import time\nwhile time.process_time() < 0.2: pass'"
    assert shell(f"{busy}; {busy}", tmp_path).cpu_seconds >= 0.39


@linux
def test_nothing_outlives_a_caller_that_is_killed(tmp_path, survivors, eventually):
    call = f"run(['sh', '-c', {FAMILY + '; sleep 300'!r}], Limits(300, 1 << 30), Path('.'))"
    script = f"from iggp.runtime.limits import Limits, Path, run; {call}"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as caller:
        assert eventually((tmp_path / "ready").exists)
        assert len(survivors(tmp_path / "pids")) == 3
        caller.kill()
    assert eventually(lambda: not survivors(tmp_path / "pids"))
